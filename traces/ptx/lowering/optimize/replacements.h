// Values that turned out to equal something else.
#pragma once

#include "traces/ptx/lowering/code.h"

namespace warpsim::ptx::lowering {

class Replacements {
 public:
  explicit Replacements(Body& body) : body_(body), equals_(body.values.size()) {}

  void add(Value value, const Source& equal);
  [[nodiscard]] bool has(Value value) const { return value < equals_.size() && equals_[value].exists(); }

  // With `in_register`, a move of a literal is not looked through: the source must be a register anyway.
  [[nodiscard]] Source resolve(Source source, bool in_register = false) const;
  void apply(Instr& instr) const;
  void apply_everywhere() const;

 private:
  Body& body_;
  Words equals_;
};

}  // namespace warpsim::ptx::lowering
