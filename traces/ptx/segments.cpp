#include "traces/ptx/segments.h"

#include <algorithm>

#include "traces/ptx/reconvergence.h"

namespace warpsim::ptx {
namespace {

bool reads_time(const Instruction& instruction) {
  return std::any_of(instruction.operands.begin(), instruction.operands.end(), [](const Operand& operand) {
    return operand.kind == Operand::Kind::special &&
           (operand.name.starts_with("%clock") || operand.name.starts_with("%globaltimer"));
  });
}

std::vector<std::uint32_t> branch_targets(const Instruction& instruction) {
  std::vector<std::uint32_t> targets;
  if (instruction.opcode == "bra") targets.push_back(instruction.operands.back().index);
  if (instruction.opcode == "brx") {
    for (const Operand& label : instruction.operands.back().elements) targets.push_back(label.index);
  }
  return targets;
}

class Cutter {
 public:
  explicit Cutter(const Function& function)
      : code_(function.instructions), is_target_(code_.size()), is_read_(function.registers.size()) {
    for (const Instruction& instruction : code_) {
      for (const std::uint32_t target : branch_targets(instruction)) is_target_[target] = true;
      for (const std::uint32_t reg : register_use(instruction).reads) is_read_[reg] = true;
    }
  }

  [[nodiscard]] Segment cut(std::uint32_t first) const {
    Segment segment;
    segment.first = segment.end = first;
    segment.timed = is_timed(code_[first]);
    std::vector<std::uint32_t> awaited;
    for (bool more = true; more;) {
      const Instruction& instruction = code_[segment.end++];
      segment.records += record_count(instruction);
      if (returns_global_value(instruction)) {
        const std::vector<std::uint32_t> results = register_use(instruction).writes;
        awaited.insert(awaited.end(), results.begin(), results.end());
      }
      more = !leaves_block(instruction) && instruction.opcode != "call" && !may_wait(instruction) &&
             segment.end < code_.size() && !is_target_[segment.end] && may_follow(code_[segment.end], awaited);
    }
    segment.awaits = !awaited.empty();
    return segment;
  }

 private:
  [[nodiscard]] bool returns_global_value(const Instruction& instruction) const {
    if (instruction.opcode != "atom") return false;
    if (instruction.space() != StateSpace::global && instruction.space() != StateSpace::generic) return false;
    const std::vector<std::uint32_t> results = register_use(instruction).writes;
    return std::any_of(results.begin(), results.end(), [&](std::uint32_t reg) { return is_read_[reg]; });
  }

  [[nodiscard]] bool is_timed(const Instruction& instruction) const {
    const std::string_view opcode = instruction.opcode;
    const bool releases = instruction.has("release") || instruction.has("acq_rel");
    if (opcode == "ld" || opcode == "st") {
      return instruction.space() != StateSpace::local && !instruction.has("async") &&
             (releases || instruction.has("volatile") || instruction.has("relaxed") || instruction.has("acquire"));
    }
    if (opcode == "atom" || opcode == "red") {
      if (instruction.has("spin")) return false;  // it stays with the load whose value it checks
      return releases || instruction.has("cas") || instruction.has("exch") || returns_global_value(instruction);
    }
    return reads_time(instruction);
  }

  // Branches, calls and waits stay out of a segment that awaits, so that its await is the last thing in it.
  [[nodiscard]] bool may_follow(const Instruction& instruction, const std::vector<std::uint32_t>& awaited) const {
    // A wait on an mbarrier holds its whole segment back, so the arrival that it waits for must not be in it.
    if (instruction.opcode == "mbarrier" && may_wait(instruction)) return false;
    if (awaited.empty()) return !is_timed(instruction);
    if (leaves_block(instruction) || instruction.opcode == "call" || may_wait(instruction)) return false;
    const RegisterUse use = register_use(instruction);
    const auto touches = [&](const std::vector<std::uint32_t>& registers) {
      return std::find_first_of(registers.begin(), registers.end(), awaited.begin(), awaited.end()) != registers.end();
    };
    return !touches(use.reads) && !touches(use.writes) && (!is_timed(instruction) || returns_global_value(instruction));
  }

  const std::vector<Instruction>& code_;
  std::vector<bool> is_target_, is_read_;
};

}  // namespace

bool leaves_block(const Instruction& instruction) {
  const std::string_view opcode = instruction.opcode;
  return opcode == "bra" || opcode == "brx" || opcode == "ret" || opcode == "exit" || opcode == "trap";
}

bool may_wait(const Instruction& instruction) {
  const std::string_view opcode = instruction.opcode;
  if (opcode == "mbarrier") return instruction.has("test_wait") || instruction.has("try_wait");
  if (opcode == "sass") return instruction.has("bsync") || instruction.has("separate") || instruction.has("yield");
  if (opcode == "wgmma") return instruction.has("fence") || instruction.has("commit_group");
  return opcode == "bar" || opcode == "barrier" || opcode == "membar" || opcode == "fence" || opcode == "nanosleep";
}

void append_segments(Program& program, std::uint32_t index) {
  const Function& function = *program.functions[index];
  const auto entry = static_cast<std::uint32_t>(program.segments.size());
  program.entry_segment.push_back(entry);
  const Cutter cutter(function);
  std::vector<std::uint32_t> segment_at(function.instructions.size() + 1, kNoSegment);
  for (std::uint32_t first = 0; first < function.instructions.size(); first = program.segments.back().end) {
    segment_at[first] = static_cast<std::uint32_t>(program.segments.size());
    program.segments.push_back(cutter.cut(first));
  }
  const std::span<Segment> segments = std::span(program.segments).subspan(entry);
  for (Segment& segment : segments) {
    const Instruction& last = function.instructions[segment.end - 1];
    segment.function = index;
    if (last.guard || !leaves_block(last)) segment.next = segment_at[segment.end];
    for (const std::uint32_t target : branch_targets(last)) segment.targets.push_back(segment_at[target]);
  }
  // Machine code says for itself where lanes meet.
  if (!function.machine) find_reconvergence(function, segments, entry);
}

}  // namespace warpsim::ptx
