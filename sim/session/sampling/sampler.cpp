#include "sim/session/sampling/sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/memory/parameters.h"

namespace warpsim {
namespace {

// Two launches are alike if their cycles and their work agree this well.
constexpr double kTolerance = 0.02;
// Runs of skipped launches grow by this factor while the timed ones between them agree. They are even, so that
// buffers that swap roles are in the caches as the last timed launch left them.
constexpr unsigned kFirstRun = 8, kRunGrowth = 4, kLongestRun = 512;

// The share of a grid's waves that is timed, within bounds: enough to fill the caches and reach a steady rate.
constexpr std::uint64_t kWaveShare = 24, kFewestWaves = 12, kMostWaves = 64;
// L2 absorbs writes until it is full. So a launch that moves at least this share of DRAM's peak rate is timed until it
// has moved this many times the size of L2.
constexpr double kMemoryBound = 0.5, kCacheFills = 1.5;

double ratio(std::uint64_t first, std::uint64_t second) {
  return first == second ? 1 : static_cast<double>(first) / static_cast<double>(std::max<std::uint64_t>(second, 1));
}

bool alike(std::uint64_t first, std::uint64_t second) { return std::abs(ratio(first, second) - 1) <= kTolerance; }

void scale(std::uint64_t& count, double factor) {
  count = static_cast<std::uint64_t>(std::round(static_cast<double>(count) * factor));
}

// Makes the result that of `factor` times the work, done in `cycles`.
void stretch(LaunchResult& result, double factor, double cycles) {
  const double longer = cycles / static_cast<double>(result.cycles);
  scale(result.cycles, longer);
  result.time_ns *= longer;
  for (std::uint64_t& count : result.counters.values()) scale(count, factor);
  for (CounterSample& sample : result.samples) {
    scale(sample.cycle, longer);
    for (std::uint64_t& count : sample.counters.values()) scale(count, factor);
  }
  for (SiteStats& site : result.site_stats) {
    for (std::uint64_t* count :
         {&site.issued, &site.lanes, &site.requests, &site.sectors, &site.ideal_sectors, &site.bank_conflicts}) {
      scale(*count, factor);
    }
    for (std::uint64_t& count : site.stall_cycles) scale(count, factor);
  }
}

// Whole waves are left out, so that the sample ends with the same partial wave as the grid. 0 to time all of it.
std::uint64_t blocks_to_time(const LaunchShape& shape, std::uint64_t wave) {
  if (shape.cooperative || wave == 0) return 0;
  const std::uint64_t waves = shape.grid.count() / wave;
  const std::uint64_t timed = std::clamp(waves / kWaveShare, kFewestWaves, kMostWaves);
  return waves < 2 * timed ? 0 : timed * wave + shape.grid.count() % wave;
}

// From the starts of the last wave and of one a little before it, so that neither filling nor draining counts.
double cycles_per_wave(std::span<const Cycle> starts, std::uint64_t wave) {
  const auto sum = [](std::span<const Cycle> cycles) {
    return std::accumulate(cycles.begin(), cycles.end(), Cycle{0});
  };
  const std::uint64_t apart = kFewestWaves / 2;
  const Cycle late = sum(starts.last(wave));
  const Cycle early = sum(starts.last((apart + 1) * wave).first(wave));
  return static_cast<double>(late - std::min(late, early)) / static_cast<double>(wave * apart);
}

}  // namespace

Sampler::Sampler(const Config& config, KernelCatalog& catalog, Execute execute)
    : limits_(config), dram_peak_gbs_(config[kDramBandwidth]), catalog_(catalog), execute_(std::move(execute)) {}

Sampler::Family& Sampler::family_of(const Task& task) {
  const auto& kernel = std::get<KernelCommand>(task.command);
  const LaunchShape& shape = kernel.shape;
  return families_[{task.tenant->id,
                    kernel.program,
                    shape.kernel,
                    {shape.grid.x, shape.grid.y, shape.grid.z, shape.block.x, shape.block.y, shape.block.z,
                     shape.cluster.count(), shape.dynamic_shared_bytes}}];
}

std::optional<LaunchResult> Sampler::skip(const Task& task) {
  Family& family = family_of(task);
  if (family.to_skip == 0 || !family.model) return std::nullopt;
  --family.to_skip;
  LaunchResult estimate = *family.model;
  const std::uint64_t work = execute_(std::get<KernelCommand>(task.command), 0);
  // It is too late to time a launch that turns out to be different, but the next one can be.
  if (!alike(work, family.work)) family.to_skip = family.run_length = 0;
  const double factor = ratio(work, family.work);
  const auto fixed = static_cast<double>(estimate.fixed_cycles);
  stretch(estimate, factor, fixed + factor * (static_cast<double>(estimate.cycles) - fixed));
  return estimate;
}

std::shared_ptr<KernelSource> Sampler::metered(const KernelCommand& kernel, const Trial& trial) {
  KernelCommand counted = kernel;
  // A trace cannot be executed, so its work stays unknown, and its launches are compared by their cycles alone.
  if (kernel.execute && kernel.visits) counted.visits = [&] { return counting_work(kernel.visits(), trial.meter); };
  return catalog_.source(counted);
}

std::shared_ptr<KernelSource> Sampler::source(const Task& task, const KernelCommand& kernel) {
  Trial& trial = trials_[task.launch] = {.meter = std::make_shared<Meter>()};
  std::shared_ptr<KernelSource> whole = metered(kernel, trial);
  const LaunchShape& shape = whole->shape();
  trial.wave = std::uint64_t{occupancy_of(limits_, shape).blocks_per_sm} * std::min(limits_.sm_count, task.tenant->sms);
  trial.wave -= trial.wave % shape.cluster.count();
  // A trace may be readable only from start to end, so only executed launches are cut short.
  if (kernel.execute) trial.meter->block_starts.resize(blocks_to_time(shape, trial.wave));
  return trial.meter->block_starts.empty() ? whole : some_blocks(whole, trial.meter);
}

std::shared_ptr<KernelSource> Sampler::sequel(const Task& task, const LaunchResult& result) {
  Trial& trial = trials_.at(task.launch);
  const std::uint64_t timed = trial.meter->block_starts.size();
  if (timed == 0 || trial.opening) return nullptr;
  constexpr std::uint64_t kBytesPerSector = 32;
  const auto bytes = static_cast<double>(result.counters.named("dram.read_bytes") +
                                         result.counters.named("l2.write_sectors") * kBytesPerSector);
  const double enough = kCacheFills * static_cast<double>(limits_.l2_bytes);
  if (bytes >= enough || bytes < kMemoryBound * dram_peak_gbs_ * result.time_ns) return nullptr;

  const auto& kernel = std::get<KernelCommand>(task.command);
  const auto wanted = static_cast<std::uint64_t>(enough / bytes * ratio(timed, trial.wave));
  const std::uint64_t waves =
      std::min(std::max(wanted, kFewestWaves), (kernel.shape.grid.count() - timed) / trial.wave);
  trial = {std::make_shared<Meter>(), trial.wave, result, trial.meter->work.load()};
  trial.meter->first_block = timed;
  trial.meter->block_starts.resize(waves * trial.wave);
  return some_blocks(metered(kernel, trial), trial.meter);
}

// Returns the work of the whole launch.
std::uint64_t Sampler::extend(const KernelCommand& kernel, const Trial& trial, LaunchResult& result) const {
  const std::vector<Cycle>& starts = trial.meter->block_starts;
  const std::uint64_t timed_work = trial.meter->work;
  const std::uint64_t next_block = trial.meter->first_block + starts.size();
  const std::uint64_t other_work = next_block < kernel.shape.grid.count() ? execute_(kernel, next_block) : 0;
  const std::uint64_t work = trial.opening_work + timed_work + other_work;
  // The rest counts for as many blocks of the sample's kind as its work amounts to.
  const double other_waves = ratio(other_work, timed_work) * ratio(starts.size(), trial.wave);
  Cycle timed_cycles = result.cycles;
  if (trial.opening) {
    timed_cycles += trial.opening->cycles - trial.opening->fixed_cycles;
    result.start_ns = trial.opening->start_ns;
  }
  stretch(result, ratio(work, timed_work),
          static_cast<double>(timed_cycles) + other_waves * cycles_per_wave(starts, trial.wave));
  result.shape.grid = kernel.shape.grid;
  return work;
}

bool Sampler::complete(const Task& task, LaunchResult& result) {
  const Trial trial = std::move(trials_.extract(task.launch).mapped());
  const bool partial = !trial.meter->block_starts.empty();
  const std::uint64_t work =
      partial ? extend(std::get<KernelCommand>(task.command), trial, result) : trial.meter->work.load();

  Family& family = family_of(task);
  const bool settled = family.model && alike(result.cycles, family.model->cycles) && alike(work, family.work);
  const unsigned run_length = settled ? std::clamp(family.run_length * kRunGrowth, kFirstRun, kLongestRun) : 0;
  family = {result, work, run_length, run_length};
  return partial;
}

}  // namespace warpsim
