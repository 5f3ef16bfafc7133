#include "traces/formats/recording/roles.h"

#include <algorithm>
#include <set>

namespace warpsim::formats {
namespace {

using ptx::Instruction;
using ptx::StateSpace;

constexpr unsigned kLongestPollingLoop = 8;  // in segments

bool is_strong(const Instruction& access) {
  return access.has("volatile") || access.has("relaxed") || access.has("acquire") || access.has("release");
}

bool may_be_in(const Instruction& access, StateSpace space) {
  return access.space() == space || access.space() == StateSpace::generic;
}

// Whether a result of each instruction is ever read.
class UsedResults {
 public:
  explicit UsedResults(const ptx::Function& function) : read_(function.registers.size()) {
    for (const Instruction& instruction : function.instructions) {
      for (const std::uint32_t reg : register_use(instruction).reads) read_[reg] = true;
    }
  }
  bool operator()(const Instruction& instruction) const {
    return std::ranges::any_of(register_use(instruction).writes, [&](std::uint32_t reg) { return read_[reg]; });
  }

 private:
  std::vector<bool> read_;
};

// The atomics that programs spin on: those that try to take a lock, and those that change nothing.
bool is_atomic_poll(const Instruction& instruction, const UsedResults& used) {
  if (instruction.opcode != "atom" || !used(instruction)) return false;
  const ptx::Operand& value = instruction.operands[std::min<std::size_t>(2, instruction.operands.size() - 1)];
  const bool neutral = value.kind == ptx::Operand::Kind::integer && value.value == 0 &&
                       (instruction.has("add") || instruction.has("or"));
  return neutral || instruction.has("cas") || instruction.has("exch");
}

// A cas that writes what it compares with is only a way to read.
bool swaps_for_itself(const Instruction& swap) {
  if (!swap.has("cas") || swap.operands.size() < 4) return false;
  const ptx::Operand& expected = swap.operands[2];
  const ptx::Operand& value = swap.operands[3];
  return expected.kind == value.kind && expected.index == value.index && expected.value == value.value;
}

Effect effect_of(const Instruction& instruction) {
  const std::string_view opcode = instruction.opcode;
  if (opcode == "atom" || opcode == "red")
    return is_float(instruction.type()) ? Effect::rounding_update : Effect::update;
  if (opcode == "st") return is_strong(instruction) ? Effect::signal : Effect::write;
  if (opcode == "stmatrix" || (opcode == "wmma" && instruction.has("store"))) return Effect::write;
  const bool reads = opcode == "ld" || opcode == "wmma" || opcode == "cp";
  return reads && !instruction.has("nc") && !is_strong(instruction) ? Effect::read : Effect::none;
}

bool is_quiet(const Instruction& instruction) {
  const std::string_view opcode = instruction.opcode;
  if (opcode == "bar" || opcode == "barrier") return instruction.has("warp");
  if (opcode == "call" || opcode == "mbarrier" || opcode == "cp" || opcode == "exit" || opcode == "ret") return false;
  return effect_of(instruction) <= Effect::read;
}

std::span<const Instruction> instructions_of(const ptx::Program& program, const Run& run) {
  return std::span(program.functions[run.function]->instructions).subspan(run.first, run.end - run.first);
}

// Whether a short path of quiet instructions leads from the segment's first instruction back to it.
bool can_spin(const ptx::Program& program, std::uint32_t start) {
  std::set<std::uint32_t> frontier{start};
  for (unsigned length = 0; length < kLongestPollingLoop; ++length) {
    std::set<std::uint32_t> reached;
    for (const std::uint32_t index : frontier) {
      const ptx::Segment& segment = program.segments[index];
      const auto instructions = instructions_of(program, {segment.function, segment.first, segment.end});
      if (!std::ranges::all_of(instructions.subspan(index == start ? 1 : 0), is_quiet)) continue;
      reached.insert(segment.targets.begin(), segment.targets.end());
      if (segment.next != ptx::kNoSegment) reached.insert(segment.next);
    }
    if (reached.contains(start)) return true;
    frontier = std::move(reached);
  }
  return false;
}

Role role_of(const ptx::Program& program, const Run& run, const UsedResults& used) {
  Role role{.instructions = instructions_of(program, run)};
  const Instruction& first = role.instructions.front();
  const bool loads = first.opcode == "ld" && is_strong(first) && record_count(first) == 1;
  if (loads || is_atomic_poll(first, used)) {
    role.spins = can_spin(program, segment_holding(program, run.function, run.first));
    // A global load outside a loop may be a first try that the compiler peeled off.
    role.polls_global = (role.spins || loads) && may_be_in(first, StateSpace::global);
    role.swaps = role.polls_global && (first.has("cas") || first.has("exch"));
    role.may_lock = role.swaps && !swaps_for_itself(first);
    role.polls_shared = role.spins && may_be_in(first, StateSpace::shared);
  }
  for (const Instruction& instruction : role.instructions) {
    const bool is_poll = &instruction == &first && (role.polls_global || role.polls_shared);
    const Effect effect = is_poll ? Effect::none : effect_of(instruction);
    role.effects.insert(role.effects.end(), record_count(instruction), effect);
    role.signals |= effect >= Effect::signal;
    role.quiet &= is_poll || is_quiet(instruction);
  }
  return role;
}

bool reads_special(const Instruction& instruction, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(instruction.operands, [&](const ptx::Operand& operand) {
    return operand.kind == ptx::Operand::Kind::special &&
           std::ranges::any_of(prefixes, [&](std::string_view prefix) { return operand.name.starts_with(prefix); });
  });
}

}  // namespace

std::vector<Run> runs_of(const ptx::Program& program) {
  std::vector<Run> runs;
  runs.reserve(program.segments.size());
  for (const ptx::Segment& segment : program.segments) {
    runs.push_back({segment.function, segment.first, segment.end, segment.records});
  }
  return runs;
}

std::uint32_t segment_holding(const ptx::Program& program, std::uint32_t function, std::uint32_t instruction) {
  const auto after =
      std::ranges::upper_bound(program.segments, std::pair(function, instruction), {},
                               [](const ptx::Segment& segment) { return std::pair(segment.function, segment.first); });
  return static_cast<std::uint32_t>(after - program.segments.begin() - 1);
}

Roles roles_of(const ptx::Program& program, std::span<const Run> runs) {
  std::vector<UsedResults> used;
  used.reserve(program.functions.size());
  for (const ptx::Function* function : program.functions) used.emplace_back(*function);
  Roles roles;
  for (const Run& run : runs) {
    const Role& role = roles.of_run.emplace_back(role_of(program, run, used[run.function]));
    roles.polls_global |= role.polls_global;
    roles.polls_shared |= role.polls_shared;
  }
  return roles;
}

bool steered_by_poll(const Role& poll, std::span<const Visit> rest, const Roles& roles) {
  std::vector<std::uint32_t> derived = register_use(poll.instructions.front()).writes;
  const auto has_steered_branch = [&](const Role& role) {
    for (const Instruction& instruction : role.instructions) {
      const ptx::RegisterUse use = register_use(instruction);
      if (std::ranges::find_first_of(use.reads, derived) == use.reads.end()) continue;
      if (instruction.opcode == "bra") return true;
      derived.insert(derived.end(), use.writes.begin(), use.writes.end());
    }
    return false;
  };
  return has_steered_branch(poll) ||
         std::ranges::any_of(rest, [&](const Visit& visit) { return has_steered_branch(roles.of_run[visit.segment]); });
}

std::vector<std::string> timing_hazards(const ptx::Program& program, const Roles& roles) {
  std::set<std::string> hazards;
  if (roles.polls()) hazards.insert("reads what other warps write while it runs (a flag, a lock or a grid barrier)");
  for (const ptx::Function* function : program.functions) {
    const UsedResults used(*function);
    for (const Instruction& instruction : function->instructions) {
      if (reads_special(instruction, {"%clock", "%globaltimer"})) hazards.insert("reads the clock");
      if (reads_special(instruction, {"%smid", "%nsmid", "%warpid", "%nwarpid"})) hazards.insert("reads where it runs");
      if (instruction.opcode == "atom" && used(instruction))
        hazards.insert("uses what atomics return, which depends on their order");
    }
  }
  return {hazards.begin(), hazards.end()};
}

}  // namespace warpsim::formats
