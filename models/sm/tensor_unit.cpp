#include "models/sm/tensor_unit.h"

#include "models/sm/parameters.h"

namespace warpsim {
namespace {

Param<double> rate(std::string_view key, double fallback, std::string_view doc) {
  return Param<double>({.key = key, .fallback = fallback, .min = 0, .max = 1e6, .unit = Unit::per_cycle, .doc = doc});
}

// clang-format off
const std::array<Param<double>, kTensorTypeCount> kRates{
    rate("tensor.fp16_fma", 512, "FP16 multiply-adds with FP16 sums per SM; 0 if there is no such unit."),
    rate("tensor.fp16_fp32_fma", 512, "FP16 multiply-adds with FP32 sums per SM; 0 if there is no such unit."),
    rate("tensor.bf16_fma", 0, "BF16 multiply-adds per SM; 0 if there is no such unit."),
    rate("tensor.tf32_fma", 0, "TF32 multiply-adds per SM; 0 if there is no such unit."),
    rate("tensor.fp64_fma", 0, "FP64 multiply-adds per SM; 0 if there is no such unit."),
    rate("tensor.int8_fma", 0, "8-bit integer multiply-adds per SM; 0 if there is no such unit."),
    rate("tensor.fp8_fma", 0, "FP8 multiply-adds per SM; 0 if there is no such unit.")};
const Param<unsigned> kLatency{{.key = "tensor.latency", .fallback = 18, .min = 0, .max = 10000, .unit = Unit::cycles,
    .doc = "From a warp's matrix instruction leaving the pipe's entry to its result."}};
const Param<double> kWarpShare{{.key = "tensor.mma_share", .fallback = 1, .min = 0.01, .max = 1,
    .doc = "Share of the peak rate that warp-level instructions (mma, wmma) can reach."}};
const Param<bool> kAsync{{.key = "tensor.warpgroup", .doc = "Whether asynchronous warpgroup instructions (wgmma) exist."}};
const Param<unsigned> kAsyncLatency{{.key = "tensor.warpgroup_latency", .fallback = 60, .min = 0, .max = 10000,
    .unit = Unit::cycles, .doc = "From the last of a warpgroup instruction's work to the end of a wait for it."}};
// clang-format on

const Counter kFmas{{"tensor.fmas", "multiply-adds", "Multiply-adds on the tensor cores."}};
const Counter kBusy{{"tensor.busy", "1/1024 cycles", "Time that the sub-cores' tensor units were busy."}};

}  // namespace

double tensor_rate(const Config& config, TensorType type) { return config[kRates[static_cast<unsigned>(type)]]; }

bool has_async_tensor(const Config& config) { return config[kAsync]; }

TensorUnit::TensorUnit(const Config& config)
    : warp_share_(config[kWarpShare]), latency_(config[kLatency]), async_latency_(config[kAsyncLatency]) {
  for (unsigned type = 0; type < kTensorTypeCount; ++type) {
    ticks_per_fma_[type] =
        static_cast<double>(kTicksPerCycle * config[kSubCores]) / std::max(config[kRates[type]], 1.0);
  }
}

TensorUnit::Slot TensorUnit::start(const PlannedOp& op, Cycle now, Counters& counters) {
  const bool async = op.kind == OpClass::tensor_async;
  const bool full_rate = async || op.detail == static_cast<unsigned>(TensorType::fp64);
  const auto length = static_cast<Ticks>(op.amount * ticks_per_fma_[op.detail] / (full_rate ? 1 : warp_share_));
  counters[kFmas] += op.amount;
  counters[kBusy] += length;
  const Cycle start = port_.reserve(now, length);
  // One asynchronous instruction can wait behind the one that is running.
  if (async) return {start, port_.free_at() + async_latency_};
  return {port_.free_at(), port_.free_at() + latency_};
}

}  // namespace warpsim
