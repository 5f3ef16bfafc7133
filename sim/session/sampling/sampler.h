// --sample: times a few of many like launches, and the first waves of a large grid, and estimates the rest.
// Whatever is not timed is still executed, and its instruction count shows whether it was like the sample.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <tuple>

#include "sim/session/kernel_catalog.h"
#include "sim/session/sampling/grid_sample.h"
#include "sim/session/task.h"

namespace warpsim {

class Sampler {
 public:
  // Executes a launch's blocks from `first` up to `end`, and returns their work.
  using Execute = std::function<std::uint64_t(const KernelCommand&, std::uint64_t first, std::uint64_t end)>;
  Sampler(const Config& config, KernelCatalog& catalog, Execute execute);

  // If launches like this one have settled, executes it and returns an estimate.
  std::optional<LaunchResult> skip(const Task& task);
  // Otherwise: what to time.
  std::shared_ptr<KernelSource> source(const Task& task, const KernelCommand& kernel);
  // Given the result of that: more of the launch to time, or null once all of it has been executed.
  std::shared_ptr<KernelSource> sequel(const Task& task, const LaunchResult& result);
  // Learns from the last result. If it was only a part, extends the result and returns true.
  bool complete(const Task& task, LaunchResult& result);

 private:
  // Launches of one kernel in one shape.
  struct Family {
    std::optional<LaunchResult> model;  // the last that was timed
    std::uint64_t work = 0;
    unsigned run_length = 0;  // how many were skipped before it
    unsigned to_skip = 0;
  };
  using FamilyKey =
      std::tuple<unsigned, std::shared_ptr<const ptx::Program>, std::string, std::array<std::uint64_t, 8>>;

  std::shared_ptr<KernelSource> metered(const KernelCommand& kernel, const GridSample& sample);
  Family& family_of(const Task& task);

  DeviceLimits limits_;
  double dram_peak_gbs_;
  KernelCatalog& catalog_;
  Execute execute_;
  std::map<FamilyKey, Family> families_;
  std::map<std::uint64_t, GridSample> samples_;  // by launch
};

}  // namespace warpsim
