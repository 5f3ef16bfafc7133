// Runs a launch for its values alone: one cluster after another, and several at once only while they wait for each
// other.
#include <algorithm>

#include "traces/exec/launch.h"
#include "traces/exec/simt/cluster.h"
#include "traces/exec/simt/spin_watch.h"

namespace warpsim::exec {
namespace {

// No card keeps more than this on an SM, so a launch that needs more blocks at once is a deadlock on any.
constexpr std::uint64_t kMostWarpsPerSm = 64;
constexpr std::uint64_t kMostBlocksPerSm = 32;
constexpr std::uint64_t kInstructionsPerReport = 1 << 20;

class FunctionalRun {
 public:
  FunctionalRun(Launch launch, const MachineView& machine, std::function<void(std::uint64_t)> progress,
                BlockRange blocks)
      : execution_(std::move(launch), false),
        progress_(std::move(progress)),
        cluster_size_(execution_.shape().cluster.count()),
        next_(blocks.first / cluster_size_),
        end_(std::min(blocks.end, execution_.shape().grid.count()) / cluster_size_) {
    execution_.begin(machine);
    const std::uint64_t per_sm = std::min(kMostWarpsPerSm / execution_.shape().warps_per_block(), kMostBlocksPerSm);
    most_resident_ =
        execution_.shape().cooperative ? end_ : std::max<std::uint64_t>(per_sm * machine.sm_count / cluster_size_, 1);
  }

  // False if it stopped at a stall that may yet end.
  bool run() {
    const std::array<Domain*, 1> domains{&domain_};
    while (next_ < end_ || !domain_.clusters().empty()) {
      const bool continued = continue_resident();
      if (start_more()) continue;
      const bool suspect = execution_.repetition_seen.exchange(false);
      if (continued && !(suspect && watch_.is_endless(domains))) continue;
      if (!continued || !watch_.may_be_released()) report_deadlock(domains);
      return false;
    }
    return true;
  }

  [[nodiscard]] FunctionalResult result() const { return {domain_.instructions}; }

 private:
  // False if no warp could move.
  bool continue_resident() {
    bool moved = false;
    for (std::size_t index = 0; index < domain_.clusters().size();) {
      Cluster& cluster = *domain_.clusters()[index];
      cluster.for_each_warp([&](const WarpRunner& warp) {
        if (warp.status != Status::yielded) return;
        warp.block->wake(warp.index);
        moved = true;
      });
      if (!advance(cluster)) ++index;
    }
    return moved;
  }

  // The resident set at most doubles in a round, so the first blocks of a grid barrier do not poll once for each block.
  bool start_more() {
    const std::uint64_t first = next_;
    const std::uint64_t limit = std::min<std::uint64_t>(2 * domain_.clusters().size() + 1, most_resident_);
    for (; next_ < end_ && domain_.clusters().size() < limit; ++next_) {
      Cluster& cluster = domain_.cluster(next_);
      for (Block& block : cluster.blocks) {
        block.start(static_cast<std::uint32_t>((next_ * cluster_size_ + block.rank()) % execution_.machine.sm_count));
      }
      advance(cluster);
    }
    return next_ != first;
  }

  // Whether the cluster finished.
  bool advance(Cluster& cluster) {
    cluster.advance();
    const bool finished = cluster.finished();
    if (finished) {
      domain_.retire(cluster);
      finished_blocks_ += cluster_size_;
      if (execution_.watching) execution_.changed = true;
    }
    if (progress_ && domain_.instructions >= next_report_) {
      next_report_ = domain_.instructions + kInstructionsPerReport;
      progress_(finished_blocks_);
    }
    return finished;
  }

  Execution execution_;
  Domain domain_{execution_};
  SpinWatch watch_{execution_};
  std::function<void(std::uint64_t)> progress_;
  std::uint64_t cluster_size_, next_, end_;
  std::uint64_t most_resident_ = 1;
  std::uint64_t finished_blocks_ = next_ * cluster_size_;
  std::uint64_t next_report_ = kInstructionsPerReport;
};

}  // namespace

FunctionalResult run_functional(Launch launch, const MachineView& machine,
                                const std::function<void(std::uint64_t)>& progress, BlockRange blocks) {
  FunctionalRun whole(std::move(launch), machine, progress, blocks);
  while (!whole.run()) continue;
  return whole.result();
}

std::function<bool()> start_functional(Launch launch, const MachineView& machine,
                                       std::function<void(std::uint64_t)> progress) {
  const auto turns = std::make_shared<FunctionalRun>(std::move(launch), machine, std::move(progress), BlockRange{});
  return [turns] { return turns->run(); };
}

}  // namespace warpsim::exec
