// Simulated time leaves out the host's own computing, so that results repeat. What a program sees of time must have
// it in. So each simulated moment also says how much later it is on the program's clocks, and for its events.
#pragma once

#include <algorithm>

namespace warpsim {

struct HostLag {
  double clock_ns = 0;  // from all of the host's work
  double event_ns = 0;  // only from its longer stretches, so that timings of the GPU's work repeat exactly

  HostLag& operator+=(const HostLag& more) {
    clock_ns += more.clock_ns;
    event_ns += more.event_ns;
    return *this;
  }
};

// Makes a moment no earlier than another, in simulated time and in both of the program's.
inline void delay_until(double& time_ns, HostLag& lag, double other_ns, const HostLag& other_lag) {
  const double later_ns = std::max(time_ns, other_ns);
  const auto larger = [&](double own, double other) {
    return std::max(own - (later_ns - time_ns), other - (later_ns - other_ns));
  };
  lag = {larger(lag.clock_ns, other_lag.clock_ns), larger(lag.event_ns, other_lag.event_ns)};
  time_ns = later_ns;
}

}  // namespace warpsim
