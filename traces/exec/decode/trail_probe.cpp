#include "traces/exec/decode/trail_probe.h"

#include <algorithm>
#include <utility>

#include "traces/exec/decode/function_scope.h"
#include "traces/exec/decoder.h"
#include "traces/exec/simt/block.h"

namespace warpsim::exec {
namespace {

struct Probe {
  struct Shown {
    const ptx::Register* which;
    Row row;
  };

  std::shared_ptr<TrailWriter> writer;
  const ptx::Instruction* instruction = nullptr;
  Slot guard = kTrue;
  std::vector<Shown> shown{};
  bool writes = false;
  bool starts_segment = false;
  bool awaits = false;  // its results arrive only when its segment has ended
};

std::uint64_t lane_bits(const Warp& warp, const Row& row, unsigned lane) {
  if (row.width == Width::predicate) return warp.predicate(row.slot) >> lane & 1;
  return row.width == Width::narrow ? warp.row<std::uint32_t>(row.slot)[lane] : warp.row<std::uint64_t>(row.slot)[lane];
}

void read_registers(const Warp& warp, const Probe& probe, LaneMask lanes, WarpStep& step) {
  for (std::size_t index = 0; index < probe.shown.size(); ++index) {
    RegisterValues& values = step.registers[index];
    values.known |= lanes;
    for_each_bit(lanes, [&](unsigned lane) { values.bits[lane] = lane_bits(warp, probe.shown[index].row, lane); });
  }
}

}  // namespace

// A lane's results are read when it reaches its next instruction, since it may have to wait for them.
class TrailWriter {
 public:
  explicit TrailWriter(std::shared_ptr<WarpTrail> trail) : trail_(std::move(trail)) {}

  void reach(const WarpRunner& warp, const Probe& probe, LaneMask lanes) {
    if (warp.index != trail_->warp || warp.block->id() != position_in(warp.execution().shape().grid, trail_->block)) {
      return;
    }
    collect_results(warp, probe, lanes);
    if (probe.instruction->helper) return;
    if (trail_->executed++ < trail_->first || trail_->steps.size() >= trail_->most) return;
    WarpStep& step =
        trail_->steps.emplace_back(WarpStep{probe.instruction, lanes, lanes & warp.predicate(probe.guard)});
    for (const Probe::Shown& shown : probe.shown) step.registers.push_back({shown.which});
    if (probe.writes) {
      unread_.push_back({&probe, trail_->steps.size() - 1, step.passed});
    } else {
      read_registers(warp, probe, lanes, step);
    }
  }

 private:
  struct Unread {
    const Probe* probe;
    std::size_t step;
    LaneMask lanes;
  };

  void collect_results(const Warp& warp, const Probe& next, LaneMask lanes) {
    for (Unread& unread : unread_) {
      if (unread.probe->awaits && !next.starts_segment) continue;
      read_registers(warp, *unread.probe, unread.lanes & lanes, trail_->steps[unread.step]);
      unread.lanes &= ~lanes;
    }
    std::erase_if(unread_, [](const Unread& unread) { return unread.lanes == 0; });
  }

  std::shared_ptr<WarpTrail> trail_;
  std::vector<Unread> unread_;
};

std::shared_ptr<TrailWriter> make_trail_writer(std::shared_ptr<WarpTrail> trail) {
  return std::make_shared<TrailWriter>(std::move(trail));
}

Operation trail_probe(Decoder& decoder, const std::shared_ptr<TrailWriter>& writer) {
  FunctionScope& scope = decoder.scope();
  const ptx::Instruction& instruction = decoder.instruction();
  const ptx::RegisterUse use = ptx::register_use(instruction);
  Probe probe{.writer = writer,
              .instruction = &instruction,
              .guard = instruction.guard ? decoder.source(*instruction.guard, ptx::Type::pred) : kTrue,
              .writes = !use.writes.empty(),
              .starts_segment = &instruction == &scope.function().instructions[scope.segment().first],
              .awaits = scope.segment().awaits && instruction.opcode == "atom" &&
                        instruction.space() != ptx::StateSpace::shared};
  for (const std::uint32_t reg : probe.writes ? use.writes : use.reads) {
    // An atomic does not fetch a result that nothing uses.
    if (probe.awaits && std::ranges::count(scope.live_after_segment(), reg) == 0) continue;
    probe.shown.push_back({&scope.function().registers[reg], scope.row_of(reg)});
  }
  const Handler reach = [](Warp& warp, const Operation& op, LaneMask lanes) {
    op.kept<Probe>().writer->reach(runner_of(warp), op.kept<Probe>(), lanes);
  };
  return {.handler = reach, .extra = decoder.keep(std::move(probe))};
}

}  // namespace warpsim::exec
