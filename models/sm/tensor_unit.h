// The tensor cores of one sub-core.
#pragma once

#include <array>

#include "models/core/config.h"
#include "models/core/counters.h"
#include "models/core/port.h"
#include "models/sm/decode/planned_op.h"

namespace warpsim {

// Multiply-adds per cycle per SM at the peak; 0 if the GPU cannot multiply that type.
double tensor_rate(const Config& config, TensorType type);
bool has_async_tensor(const Config& config);

class TensorUnit {
 public:
  struct Slot {
    Cycle next_issue;  // when the unit takes another instruction
    Cycle done;
  };

  explicit TensorUnit(const Config& config);
  Slot start(const PlannedOp& op, Cycle now, Counters& counters);

 private:
  std::array<double, kTensorTypeCount> ticks_per_fma_{};
  double warp_share_;
  Cycle latency_, async_latency_;
  Port port_;
};

}  // namespace warpsim
