// Numbers launches as they are made, and reports them in that order whatever order they finish in.
#pragma once

#include <deque>
#include <optional>

#include "sim/session/listener.h"
#include "sim/session/task.h"

namespace warpsim {

class LaunchOrder {
 public:
  explicit LaunchOrder(SessionListener* listener) : listener_(listener) {}

  void number(const TaskPtr& kernel);
  void finished(LaunchReport report);
  // Reports all that no longer wait for an earlier launch. Cancelled ones leave a gap in the numbers.
  void flush();

 private:
  struct Slot {
    TaskPtr kernel;
    std::optional<LaunchReport> report;
  };

  SessionListener* listener_;
  std::deque<Slot> slots_;
  std::uint64_t first_ = 0;
};

}  // namespace warpsim
