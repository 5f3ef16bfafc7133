#include "traces/ptx/lowering/finish/budget.h"

#include <algorithm>
#include <array>

namespace warpsim::ptx::lowering {
namespace {

constexpr std::uint64_t kRegistersPerSm = 65536;
constexpr unsigned kFewestRegisters = 16, kRegisterGranule = 8;

// The largest counts that still let an SM hold 64, 48, 40, ... warps.
constexpr auto kOccupancySteps = std::to_array<unsigned>({32, 40, 48, 56, 64, 72, 80, 96, 128, 168, kMostRegisters});

}  // namespace

unsigned register_cap(const Function& kernel, const LoweringTarget& target) {
  if (target.registers != 0) return std::clamp(target.registers, kFewestRegisters, kMostRegisters);
  std::uint64_t cap = kernel.max_registers.value_or(kMostRegisters);
  if (const std::optional<Dim3>& block = kernel.required_threads ? kernel.required_threads : kernel.max_threads) {
    const std::uint64_t threads =
        round_up<std::uint64_t>(std::clamp<std::uint64_t>(block->count(), 1, 1024), kWarpSize);
    const std::uint64_t share = kRegistersPerSm / (threads * std::max(1U, kernel.min_blocks_per_sm.value_or(1)));
    cap = std::min(cap, share / kRegisterGranule * kRegisterGranule);
  }
  return static_cast<unsigned>(std::clamp<std::uint64_t>(cap, kFewestRegisters, kMostRegisters));
}

unsigned register_budget(const Function& kernel, const LoweringTarget& target, unsigned needed) {
  const unsigned cap = register_cap(kernel, target);
  // A count below the first step is what the assembler happened to need, not a limit that it worked under.
  if (target.registers != 0) return std::max(cap, kOccupancySteps.front());
  if (kernel.min_blocks_per_sm || kernel.max_registers) return cap;
  const unsigned wanted = needed <= kOccupancySteps.front() ? needed : needed + needed / 8;
  return std::min(cap, *std::lower_bound(kOccupancySteps.begin(), kOccupancySteps.end() - 1, wanted));
}

}  // namespace warpsim::ptx::lowering
