#include "traces/exec/instructions/runtime_calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "traces/exec/decode/function_scope.h"
#include "traces/exec/device_runtime.h"
#include "traces/exec/instructions/call_frame.h"
#include "traces/exec/memory/device_heap.h"
#include "traces/exec/simt/cluster.h"

namespace warpsim::exec {
namespace {

// One thread in one call.
struct RuntimeCaller {
  WarpRunner& warp;
  unsigned lane;
  CallFrame frame;

  [[nodiscard]] const Launch& parent() const { return warp.execution().launch; }
  [[nodiscard]] DeviceRuntime& runtime() const { return *parent().options.runtime; }
  [[nodiscard]] DeviceHeap& heap() const { return warp.execution().memory.heap(parent().options.heap_bytes); }
  [[nodiscard]] DeviceThread thread() const {
    return {warp.block->cluster().index() * parent().shape.cluster.count() + warp.block->rank(),
            warp.index * kWarpSize + lane};
  }
  [[nodiscard]] DeviceStream stream(std::size_t argument) const { return {frame.argument(argument), thread()}; }
  // To where the first argument points.
  template <typename T>
  void put(T value) const {
    warp.write(ptx::StateSpace::generic, frame.argument(0), lane, &value, sizeof value);
  }
  // The three arguments from `first` on are the grid, the block and the shared memory.
  [[nodiscard]] Launch child(std::size_t first) const {
    return child_of(parent(), frame.argument(0),
                    {.grid = frame.argument<Dim3>(first),
                     .block = frame.argument<Dim3>(first + 1),
                     .dynamic_shared_bytes = frame.argument<std::uint32_t>(first + 2)});
  }
};

// Each gives the call's result, or throws DeviceCallFailure.
using RuntimeWork = std::uint64_t (*)(const RuntimeCaller& caller);

std::uint64_t device_buffer_for_kernel(const RuntimeCaller& caller) {
  return caller.runtime().prepare(caller.child(1));
}

std::uint64_t device_plain_buffer(const RuntimeCaller& caller) {
  return caller.runtime().new_buffer(caller.frame.argument(1));
}

std::uint64_t device_launch_prepared(const RuntimeCaller& caller) {
  const Address buffer = caller.frame.argument(0);
  caller.runtime().launch(caller.runtime().take_prepared(buffer), buffer, caller.stream(1));
  return 0;
}

std::uint64_t device_launch(const RuntimeCaller& caller) {
  caller.runtime().launch(caller.child(2), caller.frame.argument(1), caller.stream(5));
  return 0;
}

std::uint64_t device_create_handle(const RuntimeCaller& caller) {
  caller.put(caller.runtime().create_handle());
  return 0;
}

std::uint64_t device_destroy_handle(const RuntimeCaller& caller) {
  caller.runtime().destroy_handle(caller.frame.argument(0));
  return 0;
}

std::uint64_t device_record_event(const RuntimeCaller& caller) {
  caller.runtime().record(caller.frame.argument(0), caller.stream(1));
  return 0;
}

std::uint64_t device_wait_event(const RuntimeCaller& caller) {
  caller.runtime().wait(caller.frame.argument(1), caller.stream(0));
  return 0;
}

std::uint64_t device_memcpy(const RuntimeCaller& caller) {
  const CallFrame& frame = caller.frame;
  caller.runtime().copy({.to = frame.argument(0), .from = frame.argument(1), .bytes = frame.argument(2)},
                        caller.stream(4));
  return 0;
}

std::uint64_t device_memset(const RuntimeCaller& caller) {
  const CallFrame& frame = caller.frame;
  caller.runtime().copy({.to = frame.argument(0), .bytes = frame.argument(2), .value = frame.argument<std::byte>(1)},
                        caller.stream(3));
  return 0;
}

std::uint64_t device_malloc(const RuntimeCaller& caller) {
  const Address address = caller.heap().allocate(caller.frame.argument(1));
  if (address == 0) throw DeviceCallFailure{DeviceError::memory_allocation};
  caller.put(address);
  return 0;
}

std::uint64_t device_free(const RuntimeCaller& caller) {
  const Address address = caller.frame.argument(0);
  if (address != 0 && !caller.heap().free(address)) throw DeviceCallFailure{DeviceError::invalid_value};
  return 0;
}

std::uint64_t device_own_number(const RuntimeCaller& caller) {
  caller.put(caller.parent().options.gpu);
  return 0;
}

std::uint64_t device_peek_error(const RuntimeCaller& caller) {
  return static_cast<std::uint64_t>(caller.runtime().last_error(caller.thread()));
}

std::uint64_t device_take_error(const RuntimeCaller& caller) {
  const std::uint64_t code = device_peek_error(caller);
  caller.runtime().set_last_error(caller.thread(), DeviceError::success);
  return code;
}

template <bool AsName>
std::uint64_t device_error_text(const RuntimeCaller& caller) {
  return caller.runtime().describe(caller.frame.argument<DeviceError>(0), AsName);
}

// All domains share the runtime, so in a timed run it is used between windows while the warp waits.
template <RuntimeWork Work, bool GivesPointer = false>
void call_runtime(Warp& warp, const Operation& op, LaneMask lanes) {
  WarpRunner& runner = runner_of(warp);
  if (!runner.execution().launch.options.runtime)
    warp.fault(FaultKind::illegal_instruction, lowest_bit(lanes),
               "a kernel that runs by itself cannot call the CUDA runtime");
  runner.domain->defer([&runner, &op, lanes] {
    runner.current = &op;
    for_each_bit(lanes, [&](unsigned lane) {
      const RuntimeCaller caller{runner, lane, CallFrame(runner, op, lane)};
      try {
        caller.frame.give(Work(caller));
      } catch (const DeviceCallFailure& failure) {
        const TextSink& warn = caller.parent().options.warn;
        if (warn && !failure.reason.empty())
          warn(fmt::format("in kernel {}: {}", runner.execution().kernel_name(), failure.reason));
        caller.runtime().set_last_error(caller.thread(), failure.code);
        caller.frame.give(GivesPointer ? 0 : static_cast<std::uint64_t>(failure.code));
      }
    });
  });
  if (runner.stream != nullptr) runner.await_commit();
}

struct RuntimeCall {
  std::string_view name;
  std::size_t arguments = 0;
  Handler handler = nullptr;
};

constexpr auto kRuntimeCalls = std::to_array<RuntimeCall>({
    {"GetParameterBufferV2", 4, call_runtime<device_buffer_for_kernel, true>},
    {"LaunchDeviceV2", 2, call_runtime<device_launch_prepared>},
    {"GetParameterBuffer", 2, call_runtime<device_plain_buffer, true>},
    {"LaunchDevice", 6, call_runtime<device_launch>},
    {"StreamCreateWithFlags", 2, call_runtime<device_create_handle>},
    {"StreamDestroy", 1, call_runtime<device_destroy_handle>},
    {"StreamWaitEvent", 3, call_runtime<device_wait_event>},
    {"EventCreateWithFlags", 2, call_runtime<device_create_handle>},
    {"EventDestroy", 1, call_runtime<device_destroy_handle>},
    {"EventRecord", 2, call_runtime<device_record_event>},
    {"EventRecordWithFlags", 3, call_runtime<device_record_event>},
    {"MemcpyAsync", 5, call_runtime<device_memcpy>},
    {"MemsetAsync", 4, call_runtime<device_memset>},
    {"Malloc", 2, call_runtime<device_malloc>},
    {"Free", 1, call_runtime<device_free>},
    {"GetDevice", 1, call_runtime<device_own_number>},
    {"GetLastError", 0, call_runtime<device_take_error>},
    {"PeekAtLastError", 0, call_runtime<device_peek_error>},
    {"GetErrorName", 1, call_runtime<device_error_text<true>, true>},
    {"GetErrorString", 1, call_runtime<device_error_text<false>, true>},
});

}  // namespace

std::optional<Operation> decode_runtime_call(Decoder& decoder, std::string_view name, const CallSite& site) {
  if (!name.starts_with(kDeviceRuntimePrefix)) return std::nullopt;
  name.remove_prefix(kDeviceRuntimePrefix.size());
  // With per-thread default streams, a block's one stream still keeps every order that is promised.
  name = name.substr(0, name.find("_ptsz"));
  const auto* call = std::ranges::find(kRuntimeCalls, name, &RuntimeCall::name);
  if (call == kRuntimeCalls.end()) return std::nullopt;
  if (site.arguments.size() != call->arguments)
    decoder.refuse(fmt::format("cuda{} takes {} arguments", name, call->arguments));
  decoder.scope().pause();
  return Operation{call->handler, decoder.keep(CallSite(site))};
}

}  // namespace warpsim::exec
