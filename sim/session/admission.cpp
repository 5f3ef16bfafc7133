#include "sim/session/admission.h"

#include <algorithm>

namespace warpsim {

Admission::Admission(Agenda& agenda, const HostCosts& costs, Start start)
    : agenda_(agenda), costs_(costs), start_(std::move(start)), capacity_(costs.concurrent_kernels) {}

void Admission::set_rules(bool time_sliced, unsigned concurrent_kernels) {
  time_sliced_ = time_sliced;
  capacity_ = concurrent_kernels;
  owner_ = nullptr;
}

void Admission::offer(TaskPtr kernel) {
  if (owner_ == nullptr) {
    owner_ = kernel->tenant;
    slice_end_ns_ = agenda_.now_ns() + costs_.time_slice_ns;
  }
  waiting_.push_back(std::move(kernel));
  admit();
}

void Admission::release() {
  --running_;
  yield_ns_ = agenda_.now_ns() + costs_.idle_yield_ns;
  admit();
}

void Admission::admit() {
  std::erase_if(waiting_, [](const TaskPtr& kernel) { return kernel->cancelled(); });
  while (running_ < capacity_) {
    auto best = waiting_.end();
    for (auto it = waiting_.begin(); it != waiting_.end(); ++it) {
      if (may_start(**it) && (best == waiting_.end() || (*it)->options.priority < (*best)->options.priority)) best = it;
    }
    if (best == waiting_.end()) break;
    const TaskPtr kernel = *best;
    waiting_.erase(best);
    ++running_;
    owner_has_run_ = true;
    start_(kernel);
  }
  if (time_sliced_) consider_switch();
}

bool Admission::may_start(const Task& kernel) const {
  if (!time_sliced_) return true;
  return !switching_ && kernel.tenant == owner_ && !(slice_is_over() && rival() != nullptr);
}

// However short the slice, each turn starts at least one kernel.
bool Admission::slice_is_over() const { return owner_has_run_ && agenda_.now_ns() >= slice_end_ns_; }

// The other client that has waited longest.
const Tenant* Admission::rival() const {
  const auto found = std::ranges::find_if(waiting_, [&](const TaskPtr& kernel) { return kernel->tenant != owner_; });
  return found == waiting_.end() ? nullptr : (*found)->tenant;
}

void Admission::consider_switch() {
  const Tenant* next = rival();
  if (switching_ || running_ > 0 || next == nullptr) return;
  if (!slice_is_over() && agenda_.now_ns() < yield_ns_) {
    agenda_.at(yield_ns_, [this] { admit(); });
    return;
  }
  owner_ = next;
  owner_has_run_ = false;
  switching_ = true;
  agenda_.at(agenda_.now_ns() + costs_.context_switch_ns, [this] {
    switching_ = false;
    slice_end_ns_ = agenda_.now_ns() + costs_.time_slice_ns;
    admit();
  });
}

}  // namespace warpsim
