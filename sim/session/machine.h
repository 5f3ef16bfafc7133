// Runs tasks on the GPUs and copy engines, each when those that it follows have ended.
#pragma once

#include <deque>
#include <span>

#include "models/device/copy_engines.h"
#include "sim/engine/workers.h"
#include "sim/session/admission.h"
#include "sim/session/kernel_catalog.h"
#include "sim/session/launch_order.h"
#include "sim/session/sampling/sampler.h"
#include "sim/session/session.h"
#include "sim/session/timed_gpu.h"

namespace warpsim {

class Machine {
 public:
  Machine(Config config, SessionOptions options);

  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const SessionOptions& options() const { return options_; }
  [[nodiscard]] const HostCosts& costs() const { return costs_; }
  [[nodiscard]] KernelCatalog& catalog() { return catalog_; }
  [[nodiscard]] Agenda& agenda() { return agenda_; }
  [[nodiscard]] const ActivityLog& activity() const { return activity_; }

  // Called with nothing under way, before a group of clients starts.
  void expect_clients(std::size_t count);
  void add(const TaskPtr& task, std::span<const TaskPtr> after);
  // Does the next thing there is to do. What a task throws becomes its tenant's failure.
  void step();
  [[nodiscard]] double next_step_ns() const;
  // Cancels the tenant's unfinished tasks.
  void fail(Tenant& tenant, std::exception_ptr failure);
  // Says so if the user chose launches to time, and there was none like that.
  void warn_of_empty_selection() const;
  void for_each_piece(std::uint64_t bytes, const Client::Piece& piece);

 private:
  struct Gpu {
    TimedGpu timed;
    Admission admission;
  };

  template <typename Work>
  void guarded(const TaskPtr& task, Work&& work);
  void fail_gpu(Tenant& tenant, unsigned gpu);
  void abandon_kernels(Gpu& gpu, const Tenant& tenant, const std::exception_ptr& failure);
  void follow(Task& follower, const Task& earlier) const;
  void release(const TaskPtr& task);
  void start(const TaskPtr& task);
  void end(Task& task, double end_ns);

  void start_kernel(const TaskPtr& task);
  std::uint64_t execute(const KernelCommand& kernel, std::uint64_t first, std::uint64_t end) const;
  [[nodiscard]] BlockProgress progress_of(const KernelCommand& kernel) const;
  void take_turn(const TaskPtr& task, const std::function<bool()>& turn);
  void start_children(const TaskPtr& parent, std::vector<ChildCommand> children);
  void start_sampled(const TaskPtr& task, const KernelCommand& kernel);
  void finish_timed(const TaskPtr& task, LaunchResult result);
  void advance(Gpu& gpu, double until_ns);
  void schedule_kernel_end(const TaskPtr& task, std::optional<LaunchResult> result, bool estimated);
  void start_copy(const TaskPtr& task, const CopyCommand& copy);
  TimeSpan book(const CopyCommand& copy, unsigned gpu);
  Placement log(const Task& task, ActivityLog::Kind kind, TimeSpan span);

  Config config_;
  SessionOptions options_;
  HostCosts costs_;
  double child_launch_ns_;
  Agenda agenda_;
  KernelCatalog catalog_;
  Sampler sampler_;
  CopyEngines copy_engines_;
  Workers movers_;  // of the bytes of copies
  std::deque<Gpu> gpus_;
  LaunchOrder order_;
  ActivityLog activity_;
  std::uint64_t launches_ = 0, selected_ = 0;
};

}  // namespace warpsim
