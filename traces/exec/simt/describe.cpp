// What faults and deadlock reports say about a warp.
#include <fmt/format.h>

#include "traces/exec/instructions/mbarrier.h"
#include "traces/exec/simt/cluster.h"

namespace warpsim::exec {

void Warp::fault(FaultKind kind, unsigned lane, std::string_view what) const {
  const WarpRunner& runner = runner_of(*this);
  const Execution& execution = runner.execution();
  runner.domain->flush_output();
  throw KernelFault(kind, fmt::format("{}\n  in kernel {}, {}\n  at {}", what, execution.kernel_name(),
                                      runner.describe_thread(lane), execution.describe_place(current->place)));
}

std::string WarpRunner::describe_thread(unsigned lane) const {
  const Dim3 thread = position_in(execution().shape().block, index * kWarpSize + lane);
  return fmt::format("block {}, thread {}", to_string(block->id()), to_string(thread));
}

std::string WarpRunner::describe_parked(const Path& path) const {
  const Stretch& stretch = stretch_of(path);
  const Operation& op = operation_of(path);
  const std::string whom = stretch.gather == Gather::phase
                               ? describe_mbarrier(*this, op, path.lanes & predicate(op.guard))
                               : fmt::format("lanes {:#010x} of the same warp", path.needed & live() & ~path.lanes);
  const std::uint32_t place = stretch.gather == Gather::whole_warp ? stretch.place : op.place;
  return fmt::format("lanes {:#010x} wait at {} for {}", path.lanes, execution().describe_place(place), whom);
}

std::string WarpRunner::describe_wait() const {
  if (status == Status::barrier || status == Status::cluster_barrier) {
    return fmt::format(
        "waits at {} for {}", execution().describe_place(waiting_place_),
        status == Status::barrier ? block->describe_barrier(index) : block->cluster().describe_barrier());
  }
  if (repetition.repeating() && last_poll_ != nullptr && last_poll_->gather == Gather::phase) return timed_out_wait_;
  std::vector<std::string> parts;
  LaneMask at_joins = live();
  const auto describe = [&](const Path& path) {
    at_joins &= ~path.lanes;
    if (path.state == Path::State::parked) return parts.push_back(describe_parked(path));
    const bool spins =
        repetition.repeating() && (&path == &paths_.current || execution().launch.options.independent_threads);
    parts.push_back(fmt::format("lanes {:#010x} {} at {}{}", path.lanes, spins ? "spin" : "are",
                                execution().describe_place(telling_place(stretch_of(path))),
                                spins ? " for a change that no thread makes" : ""));
  };
  if (paths_.running()) describe(paths_.current);
  for (const Path& path : paths_.others) describe(path);
  if (at_joins != 0) {
    parts.push_back(fmt::format(
        "lanes {:#010x} wait to reconverge with them{}", at_joins,
        execution().launch.options.independent_threads ? "" : " (this GPU has no independent thread scheduling)"));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

// What a loop polls says more than wherever the warp happens to be in it.
std::uint32_t WarpRunner::telling_place(const Stretch& stretch) const {
  const Stretch& shown = repetition.repeating() && last_poll_ != nullptr ? *last_poll_ : stretch;
  return shown.timed && shown.first != shown.end ? execution().code.operations[shown.first].place : shown.place;
}

}  // namespace warpsim::exec
