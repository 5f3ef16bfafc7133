// Translates one PTX instruction at a time. The rules for each family of instructions are in the files beside this one.
#pragma once

#include <map>
#include <unordered_map>

#include "traces/ptx/lowering/builder.h"
#include "traces/ptx/lowering/select/registers.h"
#include "traces/ptx/lowering/select/symbols.h"

namespace warpsim::ptx::lowering {

class Selector;
using Rule = void (*)(Selector&);
using Rules = std::unordered_map<std::string_view, Rule>;  // by PTX opcode

void add_integer_rules(Rules& rules);
void add_bit_rules(Rules& rules);
void add_float_rules(Rules& rules);
void add_comparison_rules(Rules& rules);
void add_conversion_rules(Rules& rules);
void add_move_rules(Rules& rules);
void add_memory_rules(Rules& rules);
void add_warp_rules(Rules& rules);
void add_async_rules(Rules& rules);
void add_tensor_rules(Rules& rules);
void add_call_rules(Rules& rules);

// An address, as the first operand of an access.
struct Location {
  Words base;
  Access access;
};

// Operands that an instruction lacks read as zero and are written nowhere: it is the executor that refuses it.
class Selector : public Builder {
 public:
  explicit Selector(Body& body);
  void select_all();

  [[nodiscard]] const Instruction& in() const { return *instruction_; }
  [[nodiscard]] bool has(std::string_view modifier) const { return in().has(modifier); }
  [[nodiscard]] Type type(std::size_t index = 0) const;
  [[nodiscard]] bool is_wide() const { return bits_of(type()) == 64; }
  [[nodiscard]] const Operand& operand(std::size_t index) const;
  [[nodiscard]] const Symbols& symbols() const { return symbols_; }

  // A vector's elements follow each other; those narrower than a word each have their own.
  Words read(const Operand& operand, Type type);
  Words words(std::size_t index, Type type) { return read(operand(index), type); }
  Words words(std::size_t index) { return words(index, type()); }
  Source word(std::size_t index) { return words(index, bits_of(type()) <= 32 ? type() : Type::b32).front(); }
  Source predicate(std::size_t index) { return words(index, Type::pred).front(); }
  // With its upper bits made right, if the type is narrower than a word.
  Source extended(std::size_t index) { return extend(word(index), bits_of(type()), is_signed(type())); }
  // All operands after the first, each joined.
  Words inputs();
  // The words of the registers that the operand names.
  [[nodiscard]] unsigned words_in(const Operand& operand) const;
  Location locate(std::size_t index, StateSpace space, unsigned bytes);

  void write(const Operand& operand, const Words& words);
  void result(const Words& words) { write(operand(0), words); }
  void result(Source word) { result(Words{word}); }
  [[nodiscard]] bool is_used(const Operand& operand) const;

  // An instruction that takes the next of this PTX instruction's records.
  Instr& with_record(Instr& instr, unsigned count = 1);
  Instr& access(Effect effect, std::string_view opcode, const Location& location, const Words& data, unsigned results);

  Source system_register(std::string_view name, bool per_block = false);
  Source stack_pointer() { return stack_pointer_; }
  Source& carry() { return carry_; }
  // The words of a parameter or result that travels in registers, by their index.
  std::map<std::int64_t, Source>& passed(std::string_view name) { return passed_[name]; }

 private:
  void select_block(Node block);
  void select_slot(Node block, std::uint16_t slot);
  void select_instruction(const Instruction& instruction);
  void end_part(std::size_t first, bool waits);
  void close_block(Node node);
  Words special_register(std::string_view name);
  Words address_of(const Symbol& symbol);

  Registers registers_;
  Symbols symbols_;
  const Instruction* instruction_ = nullptr;
  unsigned next_record_ = 0;
  Words conditions_;  // of the branches that close the block's slots
  Source stack_pointer_, carry_;
  std::unordered_map<std::string_view, std::map<std::int64_t, Source>> passed_;
};

std::string upper_case(std::string_view text);
// Two 16-bit values in one word.
Source pack_halves(Selector& s, Source low, Source high);

}  // namespace warpsim::ptx::lowering
