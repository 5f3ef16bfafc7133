#include "traces/exec/decode/function_scope.h"

#include <fmt/core.h>

#include <algorithm>

#include "traces/exec/decode/table.h"
#include "traces/exec/decode/trail_probe.h"
#include "traces/exec/instructions/move.h"
#include "traces/exec/warp.h"

namespace warpsim::exec {
namespace {

// Tensor instructions work on the registers of the whole warp at once.
bool needs_whole_warp(const ptx::Instruction& instruction) {
  return instruction.has("aligned") && instruction.opcode != "bar" && instruction.opcode != "barrier";
}

}  // namespace

FunctionScope::FunctionScope(const KernelScope& kernel, std::uint32_t function)
    : kernel_(kernel),
      index_(function),
      function_(*kernel.program.functions[function]),
      fusion_(function_),
      fixed_(function_.registers.size()) {
  find_fixed_values();
  std::vector<bool> rowless(fixed_.size());
  for (std::size_t reg = 0; reg < fixed_.size(); ++reg) rowless[reg] = fixed_[reg].has_value();
  packing_ = pack_registers(kernel.program, function, rowless);
}

// A register that is written once, with a value that is the same whenever it is read, needs no row and no operation.
void FunctionScope::find_fixed_values() {
  std::vector<std::uint32_t> writes(fixed_.size());
  for (const ptx::Instruction& instruction : function_.instructions) {
    for (const std::uint32_t reg : ptx::register_use(instruction).writes) ++writes[reg];
  }
  for (const ptx::Instruction& instruction : function_.instructions) {
    if (instruction.guard || instruction.operands.size() != 2) continue;
    const ptx::Operand& result = instruction.operands[0];
    const ptx::Operand& source = instruction.operands[1];
    if (result.kind != ptx::Operand::Kind::reg || writes[result.index] != 1) continue;
    if (source.kind == ptx::Operand::Kind::reg && !fixed_[source.index]) continue;
    Decoder decoder(*this, instruction);
    fixed_[result.index] = fixed_value(decoder);
  }
}

bool FunctionScope::only_sets_fixed_values(const ptx::Instruction& instruction) const {
  if (instruction.operands.empty() || instruction.operands[0].kind != ptx::Operand::Kind::reg) return false;
  return fixed_[instruction.operands[0].index] && !ptx::register_use(instruction).writes.empty();
}

Row FunctionScope::row_of(std::uint32_t reg) const {
  const Width width = width_of(function_.registers[reg].type);
  if (const std::optional<Slot>& fixed = fixed_[reg]) return {*fixed, width};
  return {{first_rows_[static_cast<unsigned>(width)].bits + packing_.row[reg] * row_bytes(width)}, width};
}

std::optional<Location> FunctionScope::locate(std::string_view name) const {
  return kernel_.variables.find(index_, name);
}

void FunctionScope::leave(Exit exit, std::uint32_t target, Slot selector) {
  closing_ = {.target = target, .condition = guard_, .selector = selector, .exit = exit};
}

void FunctionScope::decode(const std::array<Slot, kWidthCount>& first_rows) {
  first_rows_ = first_rows;
  const SegmentRange range = segments_of(kernel_.program, index_);
  const IdleRegisters idle(kernel_.program, index_);
  for (segment_ = range.first; segment_ < range.end; ++segment_) {
    decode_segment();
    if (stretch().exit == Exit::branch && branches_back(kernel_.program, segment_)) close_loop(idle);
  }
}

void FunctionScope::close_loop(const IdleRegisters& idle) {
  KernelCode& code = kernel_.code;
  code.stretches[stretch().target].starts_loop = true;
  stretch().loop = static_cast<std::uint32_t>(code.loop_states.size());
  std::vector<Row>& state = code.loop_states.emplace_back();
  for (const std::uint32_t reg : live_after_segment()) {
    if (!idle.contains(segment().first, reg)) state.push_back(row_of(reg));
  }
}

void FunctionScope::decode_segment() {
  KernelCode& code = kernel_.code;
  const ptx::Segment& source = segment();
  const auto start = static_cast<std::uint32_t>(code.operations.size());
  const std::size_t first_continuation = code.stretches.size();
  stretch_ = segment_;
  stretch() = {.first = start, .end = start, .segment = segment_};
  for (std::uint32_t index = source.first; index < source.end; ++index)
    stretch().instructions += function_.instructions[index].helper ? 0 : 1;
  stretch().starts_segment = true;
  stretch().timed = source.timed;
  closing_ = {.exit = source.awaits ? Exit::pause : Exit::next};
  for (std::uint32_t index = source.first; index < source.end; ++index) {
    const bool may_fuse = index + 1 < source.end && !kernel_.trail;
    const std::optional<ptx::Instruction> fused = may_fuse ? fusion_.at(index) : std::nullopt;
    if (fused) ++index;
    decode_instruction(fused ? *fused : function_.instructions[index]);
    kernel_.code.places.back() = &function_.instructions[index];
  }

  // Lanes that gathered in the middle can join only where their visits are complete, and before they branch.
  std::uint32_t meeting = source.next;
  if (stretch_ != segment_ && closing_.exit > Exit::pause) {
    continue_in_new_stretch();
    meeting = stretch_;
  }
  for (std::size_t index = first_continuation; index < code.stretches.size(); ++index) {
    code.stretches[index].meeting = meeting;
  }
  Stretch& last = stretch();
  last.next = source.next;
  last.reconvergence = source.reconvergence;
  last.target = closing_.target;
  last.condition = closing_.condition;
  last.selector = closing_.selector;
  last.exit = closing_.exit;
}

void FunctionScope::decode_instruction(const ptx::Instruction& instruction) {
  kernel_.code.places.push_back(&instruction);
  stretch().place = static_cast<std::uint32_t>(kernel_.code.places.size() - 1);
  if (kernel_.trail) {
    Decoder probed(*this, instruction);
    guard_ = kTrue;
    emit(trail_probe(probed, kernel_.trail), 0);
  }
  if (only_sets_fixed_values(instruction)) return;
  kernel_.rows.release_scratch();
  before_.clear();
  after_.clear();
  gather_ = Gather::none;
  pauses_ = false;
  Decoder decoder(*this, instruction);
  guard_ = instruction.guard ? decoder.source(*instruction.guard, ptx::Type::pred) : kTrue;
  const Operation operation = function_.machine ? decode_or_refuse_later(decoder) : decode_with_table(decoder);

  if (needs_whole_warp(instruction)) kernel_.code.stretches[segment_].gather = Gather::whole_warp;
  for (const Operation& helper : before_) emit(helper, 0);
  if (gather_ != Gather::none) {
    continue_in_new_stretch();
    stretch().gather = gather_;
  }
  if (operation.handler != nullptr) emit(operation, ptx::record_count(instruction));
  if (pauses_ && after_.empty()) {
    closing_.exit = Exit::pause;
  } else if (pauses_) {
    stretch().exit = Exit::pause;
    continue_in_new_stretch();
  }
  for (const Operation& helper : after_) emit(helper, 0);
}

// A library's kernel often has paths that a launch never takes, so machine code is refused only where it is reached.
Operation FunctionScope::decode_or_refuse_later(Decoder& decoder) {
  try {
    return decode_with_table(decoder);
  } catch (const InputError& refusal) {
    before_.clear();
    after_.clear();
    kernel_.code.refusals.emplace_back(&decoder.instruction(), refusal.what());
    const Handler refuse = [](Warp& warp, const Operation& op, LaneMask lanes) {
      warp.fault(FaultKind::illegal_instruction, lowest_bit(lanes), op.kept<std::string>());
    };
    return {refuse,
            decoder.keep(fmt::format("warpsim cannot execute `{}`: {} (if the kernel has PTX, --code ptx runs that)",
                                     decoder.instruction().text, refusal.what()))};
  }
}

void FunctionScope::emit(Operation operation, unsigned records) {
  operation.guard = guard_;
  operation.place = stretch().place;
  kernel_.code.operations.push_back(operation);
  kernel_.code.record_counts.push_back(static_cast<std::uint8_t>(records));
  ++stretch().end;
}

void FunctionScope::continue_in_new_stretch() {
  const Stretch continuation{
      .first = stretch().end, .end = stretch().end, .segment = segment_, .place = stretch().place};
  const auto index = static_cast<std::uint32_t>(kernel_.code.stretches.size());
  stretch().next = index;
  stretch_ = index;
  kernel_.code.stretches.push_back(continuation);
}

}  // namespace warpsim::exec
