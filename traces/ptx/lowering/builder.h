// Adds instructions to the end of a list.
#pragma once

#include "traces/ptx/lowering/code.h"

namespace warpsim::ptx::lowering {

class Builder {
 public:
  explicit Builder(Body& body) : body_(body) {}

  // New instructions go to `code`, with the block, slot, guard and origin of `place`.
  void move_to(std::vector<Instr*>& code, const Instr& place);

  [[nodiscard]] Body& body() const { return body_; }
  [[nodiscard]] unsigned architecture() const { return body_.architecture; }

  Instr& emit(Form form, std::string_view opcode, Words sources, unsigned results = 1, File file = File::general);
  Instr& emit(Effect effect, std::string_view opcode, Words sources = {}, unsigned results = 0);
  Source op(Form form, std::string_view opcode, Words sources, std::uint32_t variant = 0);
  Source op(std::string_view opcode, Words sources) { return op(Form::other, opcode, std::move(sources)); }

  Source add(Source a, Source b) { return op(Form::add, "IADD3", {a, b}); }
  Source multiply(Source a, Source b, Source addend = kZero) { return op(Form::multiply, "IMAD", {a, b, addend}); }
  Source shift_left(Source a, Source count) { return op(Form::shift_left, "SHF.L.U32", {a, count}); }
  Source shift_right(Source a, Source count, bool is_signed);
  Source select(Source a, Source b, Source condition) { return op(Form::select, "SEL", {a, b, condition}); }
  Source logic(std::uint32_t table, Words inputs, File file = File::general);
  Source compare(std::string_view opcode, Words sources, std::uint32_t variant = 0);
  // From the low `bits` to all 32.
  Source extend(Source a, unsigned bits, bool is_signed);
  Words add_wide(const Words& x, const Words& y);
  Words multiply_wide(Source a, Source b, const Words& addend, bool is_signed);

  // Adds a sequence such as "MUFU.RCP t b; FMUL r a t" and returns r. Each step is an opcode, a result and sources.
  // The names a, b, c, ... start as `inputs`. A capital is a predicate, _ is no result and # is some immediate; t0 and
  // t1 are the words of t. A ! after a branch says that it is taken, and an @ before the last source that it is a
  // guard.
  Words expand(std::string_view sequence, const std::vector<Words>& inputs);

 protected:
  [[nodiscard]] Instr& place() { return place_; }
  [[nodiscard]] std::vector<Instr*>& code() const { return *code_; }
  void set_variant(std::uint32_t variant) { variant_ = variant; }

 private:
  Body& body_;
  std::vector<Instr*>* code_ = nullptr;
  Instr place_;
  std::uint32_t variant_ = 0;  // of instructions that the optimiser knows nothing about
};

}  // namespace warpsim::ptx::lowering
