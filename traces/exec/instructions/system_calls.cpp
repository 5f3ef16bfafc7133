#include "traces/exec/instructions/system_calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "traces/exec/decode/function_scope.h"
#include "traces/exec/instructions/device_printf.h"
#include "traces/exec/memory/device_heap.h"
#include "traces/exec/simt/warp_runner.h"

namespace warpsim::exec {
namespace {

// One lane's view of a call.
class Call {
 public:
  Call(Warp& warp, const Operation& op, unsigned lane) : site_(&op.kept<CallSite>()) {
    const WarpRunner& runner = runner_of(warp);
    const KernelCode& code = runner.execution().code;
    frame_ = runner.stack_of(lane) + (code.has_stack ? warp.row<std::uint32_t>(code.frame)[lane] : 0);
  }

  [[nodiscard]] std::uint64_t argument(std::size_t index) const {
    std::uint64_t value = 0;
    std::memcpy(&value, frame_ + site_->arguments[index].offset,
                std::min<std::size_t>(site_->arguments[index].bytes, sizeof value));
    return value;
  }

  void give(std::uint64_t value) const {
    if (site_->results.empty()) return;
    std::memcpy(frame_ + site_->results[0].offset, &value,
                std::min<std::size_t>(site_->results[0].bytes, sizeof value));
  }

 private:
  const CallSite* site_;
  std::byte* frame_ = nullptr;
};

void call_printf(Warp& warp, const Operation& op, LaneMask lanes) {
  for_each_bit(lanes, [&](unsigned lane) {
    const Call call(warp, op, lane);
    if (call.argument(0) == 0) return call.give(~std::uint64_t{0});
    const Printed printed = format_for_lane(warp, lane, call.argument(0), call.argument(1));
    runner_of(warp).domain->print(printed.text);
    call.give(printed.arguments);
  });
}

void call_assert_fail(Warp& warp, const Operation& op, LaneMask lanes) {
  const unsigned lane = lowest_bit(lanes);
  const Call call(warp, op, lane);
  const auto text = [&](std::size_t index) { return read_string(warp, lane, call.argument(index)); };
  warp.fault(FaultKind::assertion, lane,
             fmt::format("{}:{}: {}: Assertion `{}` failed.", text(1), call.argument(2), text(3), text(0)));
}

// All domains share the heap, so in a timed run it is used between windows while the warp waits.
template <typename Action>
void use_heap(Warp& warp, const Operation& op, LaneMask lanes, Action action) {
  WarpRunner& runner = runner_of(warp);
  runner.domain->defer([&runner, &op, lanes, action] {
    Execution& execution = runner.execution();
    DeviceHeap& heap = execution.memory.heap(execution.launch.options.heap_bytes);
    runner.current = &op;
    for_each_bit(lanes, [&](unsigned lane) { action(runner, lane, heap, Call(runner, op, lane)); });
  });
  if (runner.stream != nullptr) runner.await_commit();
}

void call_malloc(Warp& warp, const Operation& op, LaneMask lanes) {
  use_heap(warp, op, lanes, [](const Warp&, unsigned, DeviceHeap& heap, const Call& call) {
    call.give(heap.allocate(call.argument(0)));
  });
}

void call_free(Warp& warp, const Operation& op, LaneMask lanes) {
  use_heap(warp, op, lanes, [](const Warp& caller, unsigned lane, DeviceHeap& heap, const Call& call) {
    if (call.argument(0) == 0 || heap.free(call.argument(0))) return;
    caller.fault(FaultKind::illegal_address, lane,
                 fmt::format("free of {:#x}, which malloc did not give or is already free", call.argument(0)));
  });
}

void call_missing(Warp& warp, const Operation& op, LaneMask lanes) {
  warp.fault(FaultKind::illegal_instruction, lowest_bit(lanes),
             fmt::format("call to '{}', which has no body in this module (separate compilation and launches from a "
                         "kernel are not supported)",
                         op.kept<std::string>()));
}

struct SystemCall {
  std::string_view name;
  std::size_t arguments = 0;
  Handler handler = nullptr;
};

constexpr auto kSystemCalls = std::to_array<SystemCall>({
    {"vprintf", 2, call_printf},
    {"malloc", 1, call_malloc},
    {"free", 1, call_free},
    {"__assertfail", 5, call_assert_fail},
});

}  // namespace

Operation decode_system_call(Decoder& decoder, std::string_view name, CallSite site) {
  const auto* call = std::ranges::find(kSystemCalls, name, &SystemCall::name);
  if (call == kSystemCalls.end()) return {call_missing, decoder.keep(std::string(name))};
  if (site.arguments.size() != call->arguments)
    decoder.refuse(fmt::format("{} takes {} arguments", name, call->arguments));
  decoder.scope().pause();
  return {call->handler, decoder.keep(std::move(site))};
}

}  // namespace warpsim::exec
