// What the driver and the GPU's front end add around kernels and copies, in nanoseconds.
#pragma once

#include "models/core/config.h"

namespace warpsim {

struct HostCosts {
  explicit HostCosts(const Config& config);

  unsigned gpus;
  unsigned queue_depth;
  double launch_call_ns, copy_call_ns, event_call_ns;  // of the host's time
  double submit_ns, wake_ns;                           // from host to GPU, and back
  double kernel_gap_ns, graph_gap_ns, graph_start_ns, event_ns, launch_overlap_ns;
  unsigned concurrent_kernels;
  double time_slice_ns, context_switch_ns, idle_yield_ns;
};

}  // namespace warpsim
