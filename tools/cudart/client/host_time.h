// Tells the program's own time from the time that it spends in calls.
#pragma once

#include <thread>

#include "sim/cuda/protocol/channel.h"

namespace warpsim::cudart {

// Times a stretch of the program's own work, from when it is made.
class Stretch {
 public:
  Stretch();
  [[nodiscard]] HostTime until(const Stretch& next) const;
  [[nodiscard]] std::int64_t cpu_until(const Stretch& next) const { return next.cpu_ns_ - cpu_ns_; }

 private:
  std::int64_t cpu_ns_, real_ns_ = 0;
  long sleeps_ = 0;
  std::thread::id thread_ = std::this_thread::get_id();
};

// While one exists, the program's clocks stand still. Only for the thread that has the runtime's mutex.
class StoppedClocks {
 public:
  StoppedClocks();
  StoppedClocks(const StoppedClocks&) = delete;
  StoppedClocks& operator=(const StoppedClocks&) = delete;
  ~StoppedClocks();
};

// The program's own work since this was last called.
HostTime take_own_time();
// All the simulated time that warpsim says it has waited so far.
void note_waited(std::int64_t total_ns);
// Calls a function of the program's, with its clocks running, and returns how long that took.
HostTime time_host_function(void (*function)(void*), void* argument);
bool are_clocks_stopped();
// In the child of a fork, whose calls start from nothing.
void forget_host_time();

}  // namespace warpsim::cudart
