#include "traces/exec/instructions/system_calls.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "traces/exec/decode/function_scope.h"
#include "traces/exec/instructions/call_frame.h"
#include "traces/exec/instructions/device_printf.h"
#include "traces/exec/instructions/runtime_calls.h"
#include "traces/exec/memory/device_heap.h"
#include "traces/exec/simt/warp_runner.h"

namespace warpsim::exec {
namespace {

void call_printf(Warp& warp, const Operation& op, LaneMask lanes) {
  for_each_bit(lanes, [&](unsigned lane) {
    const CallFrame call(warp, op, lane);
    if (call.argument(0) == 0) return call.give(~std::uint64_t{0});
    const Printed printed = format_for_lane(warp, lane, call.argument(0), call.argument(1));
    runner_of(warp).domain->print(printed.text);
    call.give(printed.arguments);
  });
}

void call_assert_fail(Warp& warp, const Operation& op, LaneMask lanes) {
  const unsigned lane = lowest_bit(lanes);
  const CallFrame call(warp, op, lane);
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
    for_each_bit(lanes, [&](unsigned lane) { action(runner, lane, heap, CallFrame(runner, op, lane)); });
  });
  if (runner.stream != nullptr) runner.await_commit();
}

void call_malloc(Warp& warp, const Operation& op, LaneMask lanes) {
  use_heap(warp, op, lanes, [](const Warp&, unsigned, DeviceHeap& heap, const CallFrame& call) {
    call.give(heap.allocate(call.argument(0)));
  });
}

void call_free(Warp& warp, const Operation& op, LaneMask lanes) {
  use_heap(warp, op, lanes, [](const Warp& caller, unsigned lane, DeviceHeap& heap, const CallFrame& call) {
    if (call.argument(0) == 0 || heap.free(call.argument(0))) return;
    caller.fault(FaultKind::illegal_address, lane,
                 fmt::format("free of {:#x}, which malloc did not give or is already free", call.argument(0)));
  });
}

void call_missing(Warp& warp, const Operation& op, LaneMask lanes) {
  warp.fault(FaultKind::illegal_instruction, lowest_bit(lanes),
             fmt::format("call to '{}', which has no body in this module and which warpsim does not provide",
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
  if (const std::optional<Operation> call = decode_runtime_call(decoder, name, site)) return *call;
  const auto* call = std::ranges::find(kSystemCalls, name, &SystemCall::name);
  if (call == kSystemCalls.end()) return {call_missing, decoder.keep(std::string(name))};
  if (site.arguments.size() != call->arguments)
    decoder.refuse(fmt::format("{} takes {} arguments", name, call->arguments));
  decoder.scope().pause();
  return {call->handler, decoder.keep(std::move(site))};
}

}  // namespace warpsim::exec
