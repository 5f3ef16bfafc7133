// What the driver and the GPU's front end add around kernels and copies, in nanoseconds.
#pragma once

#include "models/core/config.h"

namespace warpsim {

// Declares a parameter that is a time.
Param<double> nanoseconds(std::string_view key, double fallback, std::string_view doc);

struct HostCosts {
  explicit HostCosts(const Config& config);

  unsigned gpus;
  unsigned queue_depth;
  double launch_call_ns, copy_call_ns, graph_call_ns, stamp_call_ns, marker_call_ns;  // of the host's time
  double submit_ns, wake_ns;                                                          // from host to GPU, and back
  double stamp_ns, wait_ns, engine_switch_ns, graph_start_ns, graph_overlap_ns;
  unsigned concurrent_kernels;
  double time_slice_ns, context_switch_ns, idle_yield_ns;
};

}  // namespace warpsim
