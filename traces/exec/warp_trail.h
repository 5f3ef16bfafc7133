// What one warp of a launch executed, instruction by instruction, with its masks and register values.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "traces/ptx/module.h"

namespace warpsim::exec {

struct RegisterValues {
  const ptx::Register* which = nullptr;
  LaneMask known = 0;
  std::array<std::uint64_t, kWarpSize> bits{};  // those above the register's width mean nothing
};

struct WarpStep {
  const ptx::Instruction* instruction = nullptr;
  LaneMask active = 0;
  LaneMask passed = 0;                      // those of them whose guard held
  std::vector<RegisterValues> registers{};  // what it wrote; for one that writes no register, what it read
};

// Give one to a launch, in its options. Its pointers lead into the launch's module.
struct WarpTrail {
  std::uint64_t block = 0;  // x counts fastest
  unsigned warp = 0;
  std::uint64_t first = 0, most = 0;  // the steps to keep

  std::uint64_t executed = 0;  // all steps, kept or not
  std::vector<WarpStep> steps{};
};

}  // namespace warpsim::exec
