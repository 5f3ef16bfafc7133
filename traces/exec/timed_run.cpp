// Runs a launch ahead of the timing model, as its warps' streams are pulled.
#include <algorithm>
#include <atomic>

#include "traces/exec/launch.h"
#include "traces/exec/simt/cluster.h"
#include "traces/exec/simt/spin_watch.h"

namespace warpsim::exec {
namespace {

constexpr std::uint64_t kWindowsPerLook = 16;

class TimedRun final : public ptx::VisitSource, public std::enable_shared_from_this<TimedRun> {
 public:
  explicit TimedRun(Launch launch) : execution_(std::move(launch), true) { TimedRun::begin({}); }
  TimedRun(const TimedRun&) = delete;
  TimedRun& operator=(const TimedRun&) = delete;
  ~TimedRun() override { set_busy(false); }

  [[nodiscard]] const LaunchShape& shape() const override { return execution_.shape(); }
  [[nodiscard]] const std::shared_ptr<const ptx::Program>& program() const override {
    return execution_.kernel->program;
  }

  void begin(const MachineView& machine) override {
    execution_.begin(machine);
    domains_.resize(machine.sm_count);
    pending_ = std::vector<std::atomic<std::uint64_t>>(divide_up(machine.sm_count, 64U));
  }

  std::unique_ptr<ptx::BlockVisits> start_block(const BlockPlace& place) override;

  [[nodiscard]] std::size_t uncommitted() const override {
    std::size_t entries = 0;
    for_each_pending([&](const Domain& domain) { entries += domain.log.size(); });
    return entries;
  }

  void commit(unsigned shard, unsigned shards) override {
    for_each_pending([&](const Domain& domain) {
      if (domain.log.commit(shard, shards) && execution_.watching) execution_.changed = true;
    });
  }

  void end_window(bool issuing) override {
    for_each_pending([](Domain& domain) { domain.end_window(); });
    for (std::atomic<std::uint64_t>& word : pending_) word.store(0, std::memory_order_relaxed);
    set_busy(started_.load(std::memory_order_relaxed) && !spinning_);
    issuing_ |= issuing;
    if (++execution_.window % kWindowsPerLook != 0) return;
    if (std::exchange(issuing_, false)) execution_.changed = true;
    if (execution_.repetition_seen.exchange(false) || spinning_) look_for_spin();
  }

  void finish() override { set_busy(false); }

  // Called on the domain's thread, after it has run warps.
  void note_work(std::uint32_t domain) {
    std::atomic<std::uint64_t>& word = pending_[domain / 64];
    const std::uint64_t bit = std::uint64_t{1} << domain % 64;
    if (domains_[domain]->has_pending_work() && (word.load(std::memory_order_relaxed) & bit) == 0) {
      word.fetch_or(bit, std::memory_order_relaxed);
    }
  }

 private:
  template <typename Visit>
  void for_each_pending(Visit&& visit) const {
    for (std::size_t word = 0; word < pending_.size(); ++word) {
      for_each_bit(pending_[word].load(std::memory_order_relaxed),
                   [&](unsigned bit) { visit(*domains_[word * 64 + bit]); });
    }
  }

  void set_busy(bool busy) {
    if (std::exchange(busy_, busy) != busy) execution_.memory.busy_launches() += busy ? 1 : -1;
  }

  // Another launch may still write what this one waits for, so the verdict stands only if it is reached again when
  // the others have finished or are stuck too.
  void look_for_spin() {
    std::vector<Domain*> domains;
    for (const auto& domain : domains_) {
      if (domain != nullptr) domains.push_back(domain.get());
    }
    spinning_ = watch_.is_endless(domains);
    if (!spinning_) return;
    set_busy(false);
    const bool alone = execution_.memory.busy_launches() == 0;
    if (alone && was_alone_) {
      if (!watch_.may_be_released()) report_deadlock(domains);
      return;
    }
    was_alone_ = alone;
    if (alone) execution_.watching = false;
  }

  Execution execution_;
  std::vector<std::unique_ptr<Domain>> domains_;     // each is made by its first block
  std::vector<std::atomic<std::uint64_t>> pending_;  // a bit for each domain with work for the window's end
  SpinWatch watch_{execution_};
  std::atomic<bool> started_ = false;
  bool busy_ = false, issuing_ = false, spinning_ = false, was_alone_ = false;
};

class ExecutedBlock final : public ptx::BlockVisits {
 public:
  ExecutedBlock(std::shared_ptr<TimedRun> run, Block& block, std::uint32_t domain)
      : run_(std::move(run)), block_(block), domain_(domain) {
    ++block.cluster().readers;
  }
  ExecutedBlock(const ExecutedBlock&) = delete;
  ExecutedBlock& operator=(const ExecutedBlock&) = delete;
  ~ExecutedBlock() override {
    Cluster& cluster = block_.cluster();
    if (--cluster.readers == 0) cluster.domain().retire(cluster);
  }

  ptx::Supply pull(unsigned index, std::optional<Cycle> reached, ptx::WarpChunk& chunk) override {
    WarpRunner& warp = block_.warps[index];
    if (warp.buffer.visits.empty() && may_go_on(warp, reached)) {
      if (warp.status == Status::full) prefetch_registers(warp);
      // The buffers that the caller has just read are still in the host's cache.
      if (chunk.visits.empty()) std::swap(chunk, warp.buffer);
      if (reached) warp.permit(*reached);
      block_.wake(index);
      warp.domain->forget_freed_memory();
      block_.cluster().advance();
      run_->note_work(domain_);
    }
    if (!warp.buffer.visits.empty()) {
      chunk.take(warp.buffer);
      warp.buffer.return_room();
      return ptx::Supply::more;
    }
    warp.buffer.return_room();
    if (warp.status != Status::finished) return ptx::Supply::held;
    warp.drained = true;
    return ptx::Supply::finished;
  }

  [[nodiscard]] std::string describe_wait(unsigned warp) const override { return block_.warps[warp].describe_wait(); }

 private:
  // Those of a warp that has paused have left the host's cache, and would come back one at a time.
  static void prefetch_registers(const WarpRunner& warp) {
    constexpr std::size_t kHostLine = 64, kMostBytes = 16 << 10;
    const std::size_t bytes = std::min<std::size_t>(warp.execution().code.register_bytes, kMostBytes);
    for (std::size_t offset = 0; offset < bytes; offset += kHostLine) {
      __builtin_prefetch(warp.bases[0] + offset, 1, 2);
      asm volatile("");  // or GCC drops the loop
    }
  }

  static bool may_go_on(const WarpRunner& warp, std::optional<Cycle> reached) {
    if (warp.status == Status::timed) return reached.has_value();
    if (warp.status == Status::commit) return warp.awaited_window != warp.execution().window;
    return warp.status == Status::ready || warp.status == Status::full;
  }

  std::shared_ptr<TimedRun> run_;
  Block& block_;
  std::uint32_t domain_;
};

std::unique_ptr<ptx::BlockVisits> TimedRun::start_block(const BlockPlace& place) {
  std::unique_ptr<Domain>& domain = domains_.at(place.domain);
  if (domain == nullptr) {
    domain = std::make_unique<Domain>(execution_);
    started_.store(true, std::memory_order_relaxed);
  }
  if (execution_.watching) execution_.changed = true;
  const std::uint64_t size = shape().cluster.count();
  Block& block = domain->cluster(place.index / size).blocks[place.index % size];
  block.start(place.sm);
  return std::make_unique<ExecutedBlock>(shared_from_this(), block, place.domain);
}

}  // namespace

std::shared_ptr<ptx::VisitSource> make_visit_source(Launch launch) {
  return std::make_shared<TimedRun>(std::move(launch));
}

}  // namespace warpsim::exec
