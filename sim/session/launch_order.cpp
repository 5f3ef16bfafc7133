#include "sim/session/launch_order.h"

namespace warpsim {

void LaunchOrder::number(const TaskPtr& kernel) {
  kernel->launch = first_ + slots_.size();
  slots_.push_back({kernel, std::nullopt});
}

void LaunchOrder::finished(LaunchReport report) {
  Slot& slot = slots_.at(report.launch - first_);
  slot.report = std::move(report);
  flush();
}

void LaunchOrder::flush() {
  while (!slots_.empty() && (slots_.front().report || slots_.front().kernel->cancelled())) {
    const std::optional<LaunchReport> report = std::move(slots_.front().report);
    slots_.pop_front();
    ++first_;
    if (report && listener_ != nullptr) listener_->on_launch(*report);
  }
}

}  // namespace warpsim
