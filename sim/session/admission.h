// Decides when each ready kernel may start on one GPU: the limit on concurrent kernels, and time slicing.
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "models/device/host.h"
#include "sim/session/agenda.h"
#include "sim/session/task.h"

namespace warpsim {

class Admission {
 public:
  using Start = std::function<void(const TaskPtr&)>;
  Admission(Agenda& agenda, const HostCosts& costs, Start start);

  void set_rules(bool time_sliced, unsigned concurrent_kernels);
  void offer(TaskPtr kernel);
  // Called once for each kernel that was started.
  void release();

 private:
  void admit();
  [[nodiscard]] bool may_start(const Task& kernel) const;
  [[nodiscard]] bool slice_is_over() const;
  [[nodiscard]] const Tenant* rival() const;
  void consider_switch();

  Agenda& agenda_;
  const HostCosts& costs_;
  Start start_;
  bool time_sliced_ = false;
  unsigned capacity_;
  unsigned running_ = 0;
  std::deque<TaskPtr> waiting_;

  const Tenant* owner_ = nullptr;
  bool switching_ = false;
  double slice_end_ns_ = 0;
  double yield_ns_ = 0;  // when an owner with nothing running gives way
  bool owner_has_run_ = false;
};

}  // namespace warpsim
