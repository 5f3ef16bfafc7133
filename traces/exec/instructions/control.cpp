// Branches, calls, exits and the stack.
#include <fmt/core.h>

#include "traces/exec/decode/function_scope.h"
#include "traces/exec/instructions/move.h"
#include "traces/exec/instructions/system_calls.h"
#include "traces/exec/simt/warp_runner.h"

namespace warpsim::exec {
namespace {

using ptx::Type;

Operation decode_branch(Decoder& decoder) {
  decoder.take("uni");
  decoder.scope().leave(Exit::branch, decoder.scope().segment().targets.at(0));
  return {};
}

Operation decode_table_branch(Decoder& decoder) {
  decoder.take("uni");
  decoder.scope().leave(Exit::table, kNoStretch, decoder.source(0, Type::u32));
  return {};
}

Operation decode_return(Decoder& decoder) {
  decoder.take("uni");
  decoder.scope().leave(decoder.scope().function().is_kernel ? Exit::exit : Exit::ret);
  return {};
}

Operation decode_exit(Decoder& decoder) {
  decoder.scope().leave(Exit::exit);
  return {};
}

Operation decode_trap(Decoder& /*decoder*/) {
  return {[](Warp& warp, const Operation&, LaneMask lanes) {
    warp.fault(FaultKind::trap, lowest_bit(lanes), "the kernel executed a trap");
  }};
}

std::vector<FramePart> frame_parts(Decoder& decoder, const ptx::Operand& list) {
  std::vector<FramePart> parts;
  for (const ptx::Operand& variable : list.elements) {
    const Location location = locate(decoder, variable);
    if (location.space != ptx::StateSpace::local)
      decoder.refuse("arguments and results must be .param variables of the caller");
    parts.push_back({static_cast<std::uint32_t>(location.address), static_cast<std::uint32_t>(location.bytes)});
  }
  return parts;
}

Operation decode_call(Decoder& decoder) {
  decoder.take("uni");
  FunctionScope& scope = decoder.scope();
  KernelCode& code = scope.kernel().code;
  CallSite site{.arguments = frame_parts(decoder, decoder.operand(2)),
                .results = frame_parts(decoder, decoder.operand(0))};
  const ptx::Operand& callee = decoder.operand(1);
  Slot pointer;
  if (callee.kind == ptx::Operand::Kind::symbol) {
    const auto found = code.functions_by_address.find(scope.kernel().module.function_address(callee.name).value_or(0));
    if (found == code.functions_by_address.end()) return decode_system_call(decoder, callee.name, std::move(site));
    site.callee = found->second;
  } else {
    pointer = decoder.source(callee, Type::u64);
  }
  site.saved = {{code.frame, Width::narrow}, {code.stack_top, Width::narrow}};
  for (const std::uint32_t reg : scope.live_after_segment()) site.saved.push_back(scope.row_of(reg));
  site.resume = scope.segment().next;
  scope.leave(Exit::call, static_cast<std::uint32_t>(code.calls.size()), pointer);
  code.calls.push_back(std::move(site));
  return {};
}

// Slots: the result, the size, the top of the stack. `offset` is the alignment.
void allocate_on_stack(Warp& warp, const Operation& op, LaneMask lanes) {
  const WarpRunner& runner = runner_of(warp);
  for_each_bit(lanes, [&](unsigned lane) {
    std::uint32_t& top = warp.row<std::uint32_t>(op.slots[2])[lane];
    const auto address = round_up<Address>(top, op.offset);
    const Address bytes = warp.row<Address>(op.slots[1])[lane];
    if (bytes > runner.execution().stack_bytes || address + bytes > runner.execution().stack_bytes)
      stack_overflow(runner, lane);
    top = static_cast<std::uint32_t>(address + bytes);
    warp.row<Address>(op.slots[0])[lane] = address;
  });
}

Operation decode_alloca(Decoder& decoder) {
  constexpr std::int64_t kLeastAlignment = 8;
  const std::int64_t alignment = decoder.operand_count() > 2 ? decoder.immediate(decoder.operand(2)) : kLeastAlignment;
  return {
      .handler = allocate_on_stack,
      .offset = std::max(alignment, kLeastAlignment),
      .slots = {decoder.result(0, Type::u64), decoder.source(1, Type::u64), decoder.scope().kernel().code.stack_top}};
}

Row top_of_stack(Decoder& decoder) {
  const KernelCode& code = decoder.scope().kernel().code;
  if (!code.has_stack) decoder.refuse("the kernel never saves its stack");
  return {code.stack_top, Width::narrow};
}

Operation decode_stack_save(Decoder& decoder) {
  return conversion({decoder.result(0, Type::u64), Width::wide}, top_of_stack(decoder), Type::u32);
}

Operation decode_stack_restore(Decoder& decoder) {
  return conversion(top_of_stack(decoder), {decoder.source(0, Type::u64), Width::wide}, Type::u32);
}

constexpr std::string_view kControlGroup = "Control flow";
const InstructionSet kControlInstructions{
    {"bra", kControlGroup, ".uni", decode_branch},
    {"brx.idx", kControlGroup, ".uni", decode_table_branch},
    {"call", kControlGroup, ".uni; direct, recursive and through a pointer; vprintf, malloc, free and __assertfail",
     decode_call},
    {"ret", kControlGroup, ".uni", decode_return},
    {"exit", kControlGroup, "", decode_exit},
    {"trap", kControlGroup, "", decode_trap},
    {"brkpt", kControlGroup, "as trap", decode_trap},
    {"alloca", kControlGroup, ".u32 .u64", decode_alloca},
    {"stacksave", kControlGroup, ".u32 .u64", decode_stack_save},
    {"stackrestore", kControlGroup, ".u32 .u64", decode_stack_restore},
};

}  // namespace
}  // namespace warpsim::exec
