#include "sim/session/timed_gpu.h"

#include <algorithm>

namespace warpsim {

Engine& TimedGpu::engine() {
  if (!engine_) engine_ = std::make_unique<Engine>(config_, options_);
  return *engine_;
}

void TimedGpu::submit(TaskPtr task, std::shared_ptr<KernelSource> source, double now_ns, bool continues) {
  if (!busy()) skew_ns_ = std::max(skew_ns_, engine().now_ns() - now_ns);
  const Tenant& tenant = *task->tenant;
  const LaunchId id =
      engine().submit(std::move(source), {.start_ns = now_ns + skew_ns_,
                                          .address_space = tenant.id,
                                          .priority = task->options.priority,
                                          .first_sm = tenant.first_sm,
                                          .sms = tenant.sms,
                                          .keeps_caches = continues,
                                          .used_before = std::get<KernelCommand>(task->command).used_before});
  running_.emplace(id, std::move(task));
}

std::vector<TimedGpu::Finished> TimedGpu::advance(double until_ns) {
  // A picosecond more, so that rounding between the two clocks cannot leave this one just short.
  constexpr double kMarginNs = 1e-3;
  // Between calls a client can attend to its program, which a kernel may be waiting for.
  constexpr std::uint64_t kMostWindows = 32;
  std::vector<Finished> finished;
  for (LaunchResult& result : engine_->advance(until_ns + skew_ns_ + kMarginNs, kMostWindows)) {
    result.start_ns -= skew_ns_;
    TaskPtr task = std::move(running_.extract(result.id).mapped());
    finished.push_back({std::move(task), std::move(result)});
  }
  return finished;
}

std::vector<TaskPtr> TimedGpu::abandon() {
  std::vector<TaskPtr> tasks;
  tasks.reserve(running_.size());
  for (auto& [id, task] : running_) tasks.push_back(std::move(task));
  running_.clear();
  engine_.reset();
  return tasks;
}

bool TimedGpu::runs_kernel_of(const Tenant& tenant) const {
  return std::ranges::any_of(running_, [&](const auto& entry) { return entry.second->tenant == &tenant; });
}

void TimedGpu::written(const Tenant& tenant, const CopyCommand& copy) {
  const bool local = copy.kind == CopyKind::fill || copy.kind == CopyKind::device_to_device;
  engine().host_write(tenant.id, copy.destination, copy.bytes, local ? WriteOrigin::device : WriteOrigin::host);
}

}  // namespace warpsim
