#include "traces/exec/decode/liveness.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <queue>
#include <utility>

#include "traces/exec/decode/loops.h"

namespace warpsim::exec {
namespace {

constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

// The instructions, in text order, between which a register may hold a value that is still needed.
struct Interval {
  std::uint32_t first = kNone, last = 0;

  void cover(std::uint32_t instruction) {
    first = std::min(first, instruction);
    last = std::max(last, instruction);
  }
};

// Follows each register back from its reads to its writes, which takes time in proportion to the live ranges.
class Liveness {
 public:
  Liveness(const ptx::Program& program, std::uint32_t function)
      : program_(program),
        function_(*program.functions[function]),
        range_(segments_of(program, function)),
        intervals_(function_.registers.size()),
        read_first_in_(intervals_.size()),
        killed_in_(intervals_.size()),
        predecessors_(range_.end - range_.first),
        marks_(predecessors_.size()) {
    for (std::uint32_t segment = 0; segment < predecessors_.size(); ++segment) scan(segment);
  }

  Interval trace(std::uint32_t reg, RegisterPacking& packing) {
    Interval interval = intervals_[reg];
    for (const std::uint32_t segment : killed_in_[reg]) marks_[segment].killed = reg;
    std::vector<std::uint32_t> live_in = std::move(read_first_in_[reg]);
    while (!live_in.empty()) {
      const std::uint32_t segment = live_in.back();
      live_in.pop_back();
      interval.cover(at(segment).first);
      for (const std::uint32_t before : predecessors_[segment]) {
        if (std::exchange(marks_[before].live_out, reg) == reg) continue;
        interval.cover(at(before).end - 1);
        if (is_asked_about(before)) packing.live_after[range_.first + before].push_back(reg);
        if (marks_[before].killed != reg) live_in.push_back(before);
      }
    }
    return interval;
  }

 private:
  struct Marks {
    std::uint32_t killed = kNone, live_out = kNone;  // the register being traced, if it is so in this segment
  };

  [[nodiscard]] const ptx::Segment& at(std::uint32_t segment) const {
    return program_.segments[range_.first + segment];
  }

  [[nodiscard]] bool is_asked_about(std::uint32_t segment) const {
    return at(segment).awaits || function_.instructions[at(segment).end - 1].opcode == "call" ||
           branches_back(program_, range_.first + segment);
  }

  void scan(std::uint32_t segment) {
    const ptx::Segment& code = at(segment);
    if (code.next != ptx::kNoSegment) predecessors_[code.next - range_.first].push_back(segment);
    for (const std::uint32_t target : code.targets) predecessors_[target - range_.first].push_back(segment);
    const auto noted = [&](const std::vector<std::uint32_t>& list) { return !list.empty() && list.back() == segment; };
    for (std::uint32_t index = code.first; index < code.end; ++index) {
      const ptx::Instruction& instruction = function_.instructions[index];
      const ptx::RegisterUse use = ptx::register_use(instruction);
      for (const std::uint32_t reg : use.reads) {
        intervals_[reg].cover(index);
        if (!noted(killed_in_[reg]) && !noted(read_first_in_[reg])) read_first_in_[reg].push_back(segment);
      }
      for (const std::uint32_t reg : use.writes) {
        intervals_[reg].cover(index);
        if (!instruction.guard && !noted(killed_in_[reg])) killed_in_[reg].push_back(segment);
      }
    }
  }

  const ptx::Program& program_;
  const ptx::Function& function_;
  SegmentRange range_;
  std::vector<Interval> intervals_;
  std::vector<std::vector<std::uint32_t>> read_first_in_, killed_in_;  // segments, by register
  std::vector<std::vector<std::uint32_t>> predecessors_;
  std::vector<Marks> marks_;
};

// Linear scan over the rows of one width. The row that was freed last is used first, as it is the likeliest in cache.
class RowScan {
 public:
  std::uint32_t take(Interval interval) {
    for (; !busy_.empty() && busy_.top().first < interval.first; busy_.pop()) free_.push_back(busy_.top().second);
    if (free_.empty()) free_.push_back(count_++);
    const std::uint32_t row = free_.back();
    free_.pop_back();
    busy_.emplace(interval.last, row);
    return row;
  }
  [[nodiscard]] std::uint32_t count() const { return count_; }

 private:
  using Busy = std::pair<std::uint32_t, std::uint32_t>;  // until which instruction, and which row
  std::priority_queue<Busy, std::vector<Busy>, std::greater<>> busy_;
  std::vector<std::uint32_t> free_;
  std::uint32_t count_ = 0;
};

}  // namespace

SegmentRange segments_of(const ptx::Program& program, std::uint32_t function) {
  const bool is_last = function + 1 == program.functions.size();
  return {program.entry_segment[function],
          is_last ? static_cast<std::uint32_t>(program.segments.size()) : program.entry_segment[function + 1]};
}

RegisterPacking pack_registers(const ptx::Program& program, std::uint32_t function, const std::vector<bool>& rowless) {
  const std::vector<ptx::Register>& registers = program.functions[function]->registers;
  RegisterPacking packing;
  packing.row.resize(registers.size());
  Liveness liveness(program, function);
  std::vector<std::pair<Interval, std::uint32_t>> intervals;
  for (std::uint32_t reg = 0; reg < registers.size(); ++reg) {
    if (!rowless[reg]) intervals.emplace_back(liveness.trace(reg, packing), reg);
  }
  std::ranges::stable_sort(intervals, {}, [](const auto& entry) { return entry.first.first; });
  // Vector handlers also compute the inactive lanes. An integer left in one would be a subnormal, which takes the host
  // a hundred cycles, so floating-point registers get rows of their own.
  for (const bool floating : {false, true}) {
    const std::array<std::uint32_t, kWidthCount> taken = packing.rows;
    std::array<RowScan, kWidthCount> scans;
    for (const auto& [interval, reg] : intervals) {
      if (ptx::is_float(registers[reg].type) != floating) continue;
      const auto width = static_cast<unsigned>(width_of(registers[reg].type));
      packing.row[reg] = taken[width] + scans[width].take(interval);
      packing.rows[width] = taken[width] + scans[width].count();
    }
  }
  return packing;
}

}  // namespace warpsim::exec
