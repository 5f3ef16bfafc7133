#include "sim/session/sampling/sampler.h"

#include <algorithm>
#include <cmath>

#include "models/memory/parameters.h"

namespace warpsim {
namespace {

// Two launches are alike if their cycles and their work agree this well.
constexpr double kTolerance = 0.02;
// Runs of skipped launches grow by this factor while the timed ones between them agree. They are even, so that
// buffers that swap roles are in the caches as the last timed launch left them.
constexpr unsigned kFirstRun = 8, kRunGrowth = 4, kLongestRun = 512;

double ratio(std::uint64_t first, std::uint64_t second) {
  return first == second ? 1 : static_cast<double>(first) / static_cast<double>(std::max<std::uint64_t>(second, 1));
}

bool alike(std::uint64_t first, std::uint64_t second) { return std::abs(ratio(first, second) - 1) <= kTolerance; }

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
  const auto& kernel = std::get<KernelCommand>(task.command);
  const std::uint64_t work = execute_(kernel, 0, kernel.shape.grid.count());
  // It is too late to time a launch that turns out to be different, but the next one can be.
  if (!alike(work, family.work)) family.to_skip = family.run_length = 0;
  const double factor = ratio(work, family.work);
  const auto fixed = static_cast<double>(estimate.fixed_cycles);
  stretch(estimate, factor, fixed + factor * (static_cast<double>(estimate.cycles) - fixed));
  return estimate;
}

std::shared_ptr<KernelSource> Sampler::metered(const KernelCommand& kernel, const GridSample& sample) {
  KernelCommand counted = kernel;
  // A trace cannot be executed, so its work stays unknown, and its launches are compared by their cycles alone.
  if (kernel.execute && kernel.visits) counted.visits = [&] { return counting_work(kernel.visits(), sample.meter()); };
  const std::shared_ptr<KernelSource> whole = catalog_.source(counted);
  return sample.is_cut() ? some_blocks(whole, sample.meter()) : whole;
}

std::shared_ptr<KernelSource> Sampler::source(const Task& task, const KernelCommand& kernel) {
  const LaunchShape shape = catalog_.resolve(kernel);
  GridSample::Facts facts{
      .blocks = shape.grid.count(), .l2_bytes = static_cast<double>(limits_.l2_bytes), .dram_peak_gbs = dram_peak_gbs_};
  // A trace may be readable only from start to end, so only executed launches are cut.
  if (kernel.execute && !shape.cooperative) {
    facts.wave =
        std::uint64_t{occupancy_of(limits_, shape).blocks_per_sm} * std::min(limits_.sm_count, task.tenant->sms);
    facts.wave -= facts.wave % shape.cluster.count();
  }
  return metered(kernel, samples_.insert_or_assign(task.launch, GridSample(facts)).first->second);
}

std::shared_ptr<KernelSource> Sampler::sequel(const Task& task, const LaunchResult& result) {
  GridSample& sample = samples_.at(task.launch);
  const auto& kernel = std::get<KernelCommand>(task.command);
  const auto execute = [&](std::uint64_t first, std::uint64_t end) { return execute_(kernel, first, end); };
  return sample.go_on(result, execute) ? metered(kernel, sample) : nullptr;
}

bool Sampler::complete(const Task& task, LaunchResult& result) {
  const GridSample sample = std::move(samples_.extract(task.launch).mapped());
  if (sample.is_cut()) {
    sample.extend(result);
    result.shape.grid = std::get<KernelCommand>(task.command).shape.grid;
  }
  const std::uint64_t work = sample.work();
  Family& family = family_of(task);
  const bool settled = family.model && alike(result.cycles, family.model->cycles) && alike(work, family.work);
  const unsigned run_length = settled ? std::clamp(family.run_length * kRunGrowth, kFirstRun, kLongestRun) : 0;
  family = {result, work, run_length, run_length};
  return sample.is_cut();
}

}  // namespace warpsim
