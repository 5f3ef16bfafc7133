// Where the assembler would put a function's variables and parameters.
#pragma once

#include <string_view>
#include <unordered_map>

#include "traces/ptx/lowering/code.h"

namespace warpsim::ptx::lowering {

struct Symbol {
  StateSpace space = StateSpace::global;
  // In its space. For a global variable, that of the constant which holds its address; for a kernel's parameter or a
  // constant variable, among the constant operands.
  std::uint32_t offset = 0;
  bool is_passed = false;  // a parameter or result of a call, which travels in registers
};

class Symbols {
 public:
  explicit Symbols(const Body& body);

  // Functions and unknown names count as global variables.
  [[nodiscard]] Symbol find(std::string_view name) const;

 private:
  void add(const Variable& variable, bool of_kernel);

  std::unordered_map<std::string_view, Symbol> symbols_;
  std::uint32_t shared_bytes_ = 0, local_bytes_ = 0;
  std::uint32_t parameters_ = kParameterConstants, constants_ = kUserConstants, addresses_ = kAddressConstants + 8;
};

}  // namespace warpsim::ptx::lowering
