// Joins two instructions into one that gives the same value, so that the interpreter has one operation less.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "traces/ptx/module.h"

namespace warpsim::exec {

class Fusion {
 public:
  explicit Fusion(const ptx::Function& function);

  // A multiply-add in place of the instruction at `index` and the next, if the first is an integer product or a shift
  // whose result only the second reads, and that one is a sum. The two must be in one segment.
  [[nodiscard]] std::optional<ptx::Instruction> at(std::uint32_t index) const;

 private:
  const ptx::Function& function_;
  std::vector<std::uint32_t> reads_;  // of each register
};

}  // namespace warpsim::exec
