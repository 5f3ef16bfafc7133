// One GPU's engine on the session's clock. It is built when first used, so idle GPUs cost nothing.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "sim/engine/engine.h"
#include "sim/session/task.h"

namespace warpsim {

class TimedGpu {
 public:
  struct Finished {
    TaskPtr task;
    LaunchResult result;  // with start_ns on the session's clock
  };

  TimedGpu(const Config& config, const EngineOptions& options) : config_(config), options_(options) {}

  // With `continues`, the source is a further part of the launch that has just finished.
  void submit(TaskPtr task, std::shared_ptr<KernelSource> source, double now_ns, bool continues = false);
  std::vector<Finished> advance(double until_ns);
  // Drops the launches that were under way, and returns them.
  std::vector<TaskPtr> abandon();
  // Tells the caches what a copy or memset has written.
  void written(const Tenant& tenant, const CopyCommand& copy);

  [[nodiscard]] bool busy() const { return !running_.empty(); }
  [[nodiscard]] bool runs_kernel_of(const Tenant& tenant) const;
  // These two only while busy.
  [[nodiscard]] const Task& any_task() const { return *running_.begin()->second; }
  [[nodiscard]] double now_ns() const { return engine_->now_ns() - skew_ns_; }

 private:
  Engine& engine();

  const Config& config_;
  const EngineOptions& options_;
  std::unique_ptr<Engine> engine_;
  // How far the engine's clock is ahead. It runs on through the part of a launch that a graph saves, and to the end of
  // a window.
  double skew_ns_ = 0;
  std::map<LaunchId, TaskPtr> running_;
};

}  // namespace warpsim
