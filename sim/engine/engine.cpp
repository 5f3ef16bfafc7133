#include "sim/engine/engine.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "models/memory/parameters.h"
#include "sim/engine/dram_trace.h"
#include "sim/engine/gpu.h"
#include "sim/engine/running_launch.h"
#include "traces/base/error.h"
#include "traces/stream/kernel_name.h"

namespace warpsim {
namespace {

// clang-format off
const Param<unsigned> kStartCycles{{.key = "launch.start_cycles", .fallback = 2000, .min = 0, .max = 1e7,
    .unit = Unit::cycles, .doc = "From the front end taking a launch to its first block."}};
const Param<unsigned> kEndCycles{{.key = "launch.end_cycles", .fallback = 1500, .min = 0, .max = 1e7,
    .unit = Unit::cycles, .doc = "From a launch's last block to its end, which waits for its writes."}};
const Param<std::uint64_t> kHostCopyBytes{{.key = "l2.host_copy_bytes", .fallback = 6 << 20, .min = 0, .max = 1 << 30,
    .unit = Unit::bytes, .doc = "How much of the latest copies from the host stays in L2. A memset may fill all of it."}};
// clang-format on

// A replayed trace may hold a warp back for thousands of commits before it lets it go.
constexpr unsigned kQuietPeriodsForDeadlock = 8192;
constexpr std::size_t kWaitsShown = 16;
constexpr std::chrono::milliseconds kProgressInterval{30};

struct HostWrite {
  Address first;
  std::uint64_t bytes;
  bool from_host;
};

}  // namespace

class Engine::Impl {
 public:
  Impl(const Config& config, EngineOptions options)
      : config_(config), options_(std::move(options)), cycles_per_ns_(config[kSmClock] / 1000) {
    config_.check();
    build_gpu();
  }

  LaunchId submit(std::shared_ptr<KernelSource> source, const Submission& submission) {
    if (const LaunchVerdict verdict = judge_launch(gpu_->limits(), source->shape());
        verdict.problem != LaunchProblem::none) {
      throw InputError(verdict.message);
    }
    if (const std::string unit = missing_unit(config_, *source); !unit.empty()) {
      throw InputError(fmt::format("kernel {} needs {}, which {} lacks", short_kernel_name(source->shape().kernel),
                                   unit, config_.name));
    }
    auto launch = std::make_unique<RunningLaunch>(++last_id_, std::move(source), submission, gpu_->limits(),
                                                  gpu_->stats_layout());
    // A loader packs kernels one after another, so two that run together do not start in the same cache lines.
    constexpr Address kCodeStagger = 79 * 256;
    const std::size_t order = code_order_.try_emplace(launch->launch.code, code_order_.size()).first->second;
    launch->launch.code += order % 256 * kCodeStagger;
    launch->submission.start_ns = std::max(submission.start_ns, now_ns_);
    const auto start_of = [](const auto& one) { return one->submission.start_ns; };
    const auto place = std::ranges::upper_bound(queued_, start_of(launch), {}, start_of);
    queued_.insert(place, std::move(launch));
    return last_id_;
  }

  std::vector<LaunchResult> advance(double until_ns, std::uint64_t most_windows) {
    try {
      for (std::uint64_t windows = 0;; ++windows) {
        if (running_.empty() && !leave_idle(until_ns)) return {};
        if (std::vector<LaunchResult> results = collect_finished(); !results.empty()) return results;
        if ((now_ns_ >= until_ns || windows >= most_windows) && !just_left_idle_) return {};
        step(until_ns);
      }
    } catch (const RefusedAnswer& refused) {
      abandon_launches();
      throw InputError(
          fmt::format("{} = '{}': {}", refused.key, std::get<std::string>(config_.get(refused.key)), refused.what()));
    } catch (...) {
      abandon_launches();
      throw;
    }
  }

  void host_write(const HostWrite& write) {
    if (!options_.cold) host_writes_.push_back(write);
    if (host_writes_.size() >= kMostHostWrites) apply_host_writes();
  }

  [[nodiscard]] bool busy() const { return !running_.empty() || !queued_.empty(); }
  [[nodiscard]] double now_ns() const { return now_ns_; }

 private:
  static constexpr std::size_t kMostHostWrites = 1 << 16;

  void build_gpu() {
    gpu_ = std::make_unique<Gpu>(config_, options_.threads, options_.counts_by_unit);
    if (options_.on_dram_request) dram_trace_.emplace(gpu_->memory());
    for (const auto& [sm, observer] : options_.observers) {
      if (sm >= gpu_->limits().sm_count) {
        throw InputError(fmt::format("there is no SM {}; choose one from 0 to {}", sm, gpu_->limits().sm_count - 1));
      }
      gpu_->observe(sm, observer);
    }
  }

  // Blocks refer to their launches, so the models go first.
  void abandon_launches() {
    build_gpu();
    launches_.clear();
    starting_.clear();
    running_.clear();
    queued_.clear();
    ended_.clear();
  }

  [[nodiscard]] double ns_at(Cycle cycle) const {
    return base_ns_ + static_cast<double>(cycle - base_cycle_) / cycles_per_ns_;
  }
  [[nodiscard]] Cycle cycle_at(double ns) const {
    return base_cycle_ + to_cycles(std::min((ns - base_ns_) * cycles_per_ns_, static_cast<double>(kNever) / 2));
  }

  // Cycles are not counted while the GPU is idle, so a launch takes the same number whenever it starts.
  bool leave_idle(double until_ns) {
    if (queued_.empty() || queued_.front()->submission.start_ns > until_ns) {
      if (std::isfinite(until_ns)) now_ns_ = std::max(now_ns_, until_ns);
      return false;
    }
    now_ns_ = base_ns_ = queued_.front()->submission.start_ns;
    base_cycle_ = now_;
    just_left_idle_ = true;
    if (options_.cold && !queued_.front()->submission.keeps_caches) gpu_->empty_caches();
    begin_launches();
    return true;
  }

  void begin_launches() {
    while (!queued_.empty() && cycle_at(queued_.front()->submission.start_ns) <= now_) {
      apply_host_writes();
      RunningLaunch& launch = *running_.emplace_back(std::move(queued_.front()));
      queued_.erase(queued_.begin());
      const Cycle begun = cycle_at(launch.submission.start_ns);
      launch.begin(begun, begun + config_[kStartCycles]);
      gpu_->memory().begin_launch(launch.launch.shape.persistence);
      for (const AddressRange& range : launch.submission.used_before)
        gpu_->memory().preload_translations(launch.launch.space | (range.first & kAddressMask), range.bytes);
      launch.launch.source->begin({gpu_->limits().sm_count, gpu_->limits().clock_mhz});
      starting_.push_back(&launch);
    }
  }

  // Only the latest writes can still be in L2, so the others are not simulated.
  void apply_host_writes() {
    std::uint64_t room = config_[kL2Size];
    std::uint64_t copy_room = config_[kHostCopyBytes];
    for (std::size_t index = host_writes_.size(); index-- > 0;) {
      HostWrite& write = host_writes_[index];
      const std::uint64_t kept = std::min(write.bytes, write.from_host ? std::min(room, copy_room) : room);
      write = {write.first + write.bytes - kept, kept, write.from_host};
      room -= kept;
      copy_room -= write.from_host ? kept : 0;
    }
    for (const HostWrite& write : host_writes_) {
      if (write.bytes != 0) gpu_->memory().preload(write.first, write.bytes);
    }
    host_writes_.clear();
  }

  void step(double until_ns) {
    just_left_idle_ = false;
    begin_launches();
    hand_to_dispatcher();
    const Cycle end = std::min(now_ + gpu_->commit_period(), std::max(next_stop(until_ns), now_ + 1));
    if (!launches_.empty() || gpu_->next_cycle() < end) {
      for (const BlockEnd& block : gpu_->run(now_, end, launches_)) finish_block(block);
      if (options_.parallel_seconds != nullptr) *options_.parallel_seconds += gpu_->workers().take_shared_seconds();
      if (dram_trace_) dram_trace_->report(options_.on_dram_request);
      now_ = end;
      for (const auto& launch : running_) settle(*launch);
      std::erase_if(ended_, [](const auto& launch) { return !launch->has_requests(); });
      watch();
    }
    skip_idle_cycles(until_ns);
    now_ns_ = ns_at(now_);
  }

  // The next cycle at which a launch begins, gets its first block or ends, or at which the caller wants to go on.
  [[nodiscard]] Cycle next_stop(double until_ns) const {
    Cycle next = std::isfinite(until_ns) ? cycle_at(until_ns) + 1 : kNever;
    for (const RunningLaunch* launch : starting_) next = std::min(next, launch->last_activity());
    for (const auto& launch : running_) next = std::min(next, launch->ends);
    return queued_.empty() ? next : std::min(next, cycle_at(queued_.front()->submission.start_ns));
  }

  void hand_to_dispatcher() {
    std::erase_if(starting_, [&](RunningLaunch* launch) {
      if (launch->last_activity() > now_) return false;
      const Submission& submission = launch->submission;
      const unsigned count = gpu_->limits().sm_count;
      const unsigned first_sm = std::min(submission.first_sm, count - 1);
      gpu_->dispatcher().add({&launch->launch, launch->occupancy, submission.priority, first_sm,
                              first_sm + std::clamp(submission.sms, 1U, count - first_sm)},
                             now_);
      launches_.push_back(&launch->launch);
      return true;
    });
  }

  void finish_block(const BlockEnd& end) {
    RunningLaunch& launch = **std::ranges::find(running_, end.launch, [](const auto& one) { return &one->launch; });
    launch.finish_block(end.cycle);
    if (launch.has_blocks_left()) return;
    std::erase(launches_, &launch.launch);
    gpu_->forget(launch.launch);
    launch.launch.source->finish();
  }

  // A launch's end is known once its last block has finished and its last write has been answered.
  void settle(RunningLaunch& launch) {
    if (launch.has_blocks_left()) return launch.sample_if_due(now_, gpu_->timings());
    if (launch.ends == kNever && !launch.has_sm_requests()) launch.ends = launch.last_activity() + config_[kEndCycles];
  }

  void skip_idle_cycles(double until_ns) {
    Cycle next = gpu_->next_cycle();
    // What was just committed can release a polling warp.
    if (!launches_.empty() && gpu_->quiet_periods() < 2 && gpu_->polling()) next = now_;
    if (std::min(next, next_stop(std::numeric_limits<double>::infinity())) == kNever) {
      if (!gpu_->polling() || gpu_->quiet_periods() > kQuietPeriodsForDeadlock) report_deadlock();
      next = now_;
    }
    now_ = std::max(now_, std::min(next, next_stop(until_ns)));
  }

  std::vector<LaunchResult> collect_finished() {
    std::vector<LaunchResult> results;
    std::erase_if(running_, [&](std::unique_ptr<RunningLaunch>& launch) {
      if (launch->ends > now_) return false;
      LaunchResult& result = results.emplace_back(launch->result(gpu_->timings()));
      result.fixed_cycles = Cycle{config_[kStartCycles]} + config_[kEndCycles];
      result.start_ns = ns_at(launch->begun);
      result.time_ns = static_cast<double>(result.cycles) / cycles_per_ns_;
      launch->launch.source.reset();
      if (launch->has_requests()) ended_.push_back(std::move(launch));
      return true;
    });
    if (!results.empty() && running_.empty()) {
      now_ns_ = 0;
      for (const LaunchResult& result : results) now_ns_ = std::max(now_ns_, result.start_ns + result.time_ns);
    }
    return results;
  }

  // Enforces the budget and reports progress.
  void watch() {
    const RunningLaunch& oldest = *running_.front();
    const Cycle cycles = std::min(now_, oldest.ends) - oldest.begun;
    if (options_.max_cycles != 0 && cycles > options_.max_cycles) {
      throw KernelFault(FaultKind::budget,
                        fmt::format("kernel {} was stopped at the limit of {} cycles, with {} of {} blocks finished",
                                    short_kernel_name(oldest.launch.shape.kernel), options_.max_cycles,
                                    oldest.blocks_done, oldest.launch.shape.grid.count()));
    }
    if (!options_.on_progress) return;
    const auto now = std::chrono::steady_clock::now();
    if (now - last_progress_ < kProgressInterval) return;
    last_progress_ = now;
    EngineProgress progress{.cycles = cycles};
    for (const auto& launch : running_) {
      progress.blocks_done += launch->blocks_done;
      progress.blocks_total += launch->launch.shape.grid.count();
    }
    options_.on_progress(progress);
  }

  [[noreturn]] void report_deadlock() const {
    std::vector<std::string> waits = gpu_->describe_waits();
    if (waits.size() > kWaitsShown) {
      waits[kWaitsShown] = fmt::format("and {} more warps", waits.size() - kWaitsShown);
      waits.resize(kWaitsShown + 1);
    }
    if (gpu_->dispatcher().has_declined())
      waits.emplace_back("the policy named by launch.block_scheduler starts no more blocks");
    if (waits.empty()) waits.emplace_back("no GPC within the launch's share of the SMs can hold one of its clusters");
    throw KernelFault(FaultKind::deadlock, fmt::format("deadlock: no warp can go on.\n  {}", fmt::join(waits, "\n  ")));
  }

  Config config_;
  EngineOptions options_;
  double cycles_per_ns_, now_ns_ = 0, base_ns_ = 0;
  Cycle now_ = 0, base_cycle_ = 0;
  bool just_left_idle_ = false;
  LaunchId last_id_ = 0;
  std::vector<std::unique_ptr<RunningLaunch>> queued_, running_;
  std::vector<std::unique_ptr<RunningLaunch>> ended_;  // whose write-backs are still on their way to DRAM
  std::map<Address, std::size_t> code_order_;          // of each kernel's first launch
  std::vector<RunningLaunch*> starting_;               // in the front end
  std::vector<Launch*> launches_;                      // with blocks to finish
  std::vector<HostWrite> host_writes_;
  std::chrono::steady_clock::time_point last_progress_ = std::chrono::steady_clock::now();
  std::optional<DramTrace> dram_trace_;
  std::unique_ptr<Gpu> gpu_;
};

Engine::Engine(const Config& config, EngineOptions options)
    : impl_(std::make_unique<Impl>(config, std::move(options))) {}
Engine::~Engine() = default;

LaunchId Engine::submit(std::shared_ptr<KernelSource> source, const Submission& submission) {
  return impl_->submit(std::move(source), submission);
}

std::vector<LaunchResult> Engine::advance(double until_ns, std::uint64_t most_windows) {
  return impl_->advance(until_ns, most_windows);
}
bool Engine::busy() const { return impl_->busy(); }
double Engine::now_ns() const { return impl_->now_ns(); }

void Engine::host_write(std::uint32_t address_space, Address address, std::uint64_t bytes, WriteOrigin origin) {
  const Address space = Address{address_space % kAddressSpaces} << kAddressSpaceShift;
  impl_->host_write({space | (address & kAddressMask), bytes, origin == WriteOrigin::host});
}

}  // namespace warpsim
