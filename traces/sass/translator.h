// What the rule for a machine instruction works with, and the table that finds it.
//
// A rule takes the instruction's modifiers, then its operands from left to right, and emits PTX of the same meaning.
// Whatever it leaves untaken makes the instruction untranslatable, so that nothing is ignored in silence.
#pragma once

#include <fmt/core.h>

#include <array>
#include <initializer_list>
#include <optional>

#include "traces/sass/constant_banks.h"
#include "traces/sass/operand.h"
#include "traces/sass/surroundings.h"
#include "traces/sass/translation.h"

namespace warpsim::sass {

inline constexpr std::string_view kSink = "_";  // in place of RZ and PT as results
inline constexpr unsigned kMostTemporaries = 32;

// What the instructions of one section share.
struct SectionScope {
  const Cubin& cubin;
  ConstantBanks& banks;
  std::uint32_t section;
  CodeSection code;
  Surroundings surroundings{code};

  [[nodiscard]] CodeAddress start() const { return static_cast<CodeAddress>(cubin.section(section).offset); }
};

class Translator {
 public:
  using Names = std::initializer_list<std::string_view>;

  Translator(const SectionScope& scope, const Instruction& instruction, Translation& result);
  void read_operands() { operands_ = parse_operands(instruction_.operands()); }
  // Checks that everything was taken.
  void finish();

  [[nodiscard]] const SectionScope& scope() const { return scope_; }
  [[nodiscard]] const Instruction& instruction() const { return instruction_; }
  [[nodiscard]] std::string_view stem() const { return stem_; }
  [[nodiscard]] Op& op() { return result_.op; }
  [[nodiscard]] Flow& flow() { return result_.flow; }
  template <typename Detail = std::uint8_t>
  void time_as(OpClass kind, Detail detail = {}) {
    op().kind = kind;
    op().detail = static_cast<std::uint8_t>(detail);
  }

  // Modifiers. `take_one_of` gives the first of the instruction's that is in the list, in lower case, or `fallback`.
  bool take(std::string_view modifier);
  Text take_one_of(Names modifiers, std::string_view fallback = "");
  Text take_required(Names modifiers);
  std::string_view take_first();
  void allow(Names modifiers);
  // `ptx` if the modifier is there, and otherwise "".
  Text pass_on(std::string_view modifier, std::string_view ptx) { return Text(take(modifier) ? ptx : ""); }

  // Operands.
  [[nodiscard]] bool has_more() const { return position_ < operands_.size(); }
  [[nodiscard]] bool next_is(Operand::Kind kind) const { return has_more() && operands_[position_].kind == kind; }
  [[nodiscard]] std::size_t operands_left() const { return operands_.size() - position_; }
  [[nodiscard]] const Operand& peek() const { return operands_.at(position_); }
  Operand next();
  Operand next(Operand::Kind kind);
  void ignore_rest() { position_ = operands_.size(); }

  // Sources, as PTX spells them. They refuse signs and suffixes, so a rule first removes those that it deals with.
  Text word(const Operand& operand);
  Text wide(const Operand& operand);
  std::vector<Text> words(const Operand& first, unsigned count);  // consecutive registers
  Text predicate(const Operand& operand);
  Text word() { return word(next()); }
  Text predicate() { return predicate(next()); }
  std::int64_t immediate() { return next(Operand::Kind::integer).value; }

  Text result(const Operand& operand);
  Text wide_result(const Operand& operand);
  std::vector<Text> results(const Operand& first, unsigned count);
  // It may be written before the sources have been read.
  Text predicate_result(const Operand& operand);
  Text result() { return result(next()); }
  Text predicate_result() { return predicate_result(next()); }
  Text optional_predicate_result() { return next_is(Operand::Kind::predicate) ? predicate_result() : Text(kSink); }

  // Registers that hold for this instruction only.
  Text temporary() { return new_temporary(""); }
  Text wide_temporary() { return new_temporary("d"); }
  Text predicate_temporary() { return new_temporary("p"); }

  // Adds a PTX instruction, under the guard.
  template <typename... Values>
  void emit(fmt::format_string<Values...> format, Values&&... values) {
    add_line(result_.guard, fmt::format(format, std::forward<Values>(values)...));
  }
  void emit_unguarded(Text line) { add_line("", std::move(line)); }
  // The same for one that computes a 32-bit value, which it names. `operands` are the sources.
  Text compute(std::string_view mnemonic, std::initializer_list<std::string_view> operands);
  // What follows runs only in lanes in which this predicate holds too.
  void restrict_to(const Text& condition);
  // What follows runs in all active lanes. Gives the predicate that guarded it.
  Text take_guard();
  // What follows runs in one lane, as uniform instructions do their work once for the warp.
  void restrict_to_one_lane();
  // What follows runs in all active lanes if the guard holds in "any" or in "all" of them.
  void widen_to_all_lanes(std::string_view vote);

  [[nodiscard]] CodeAddress code_address(const Operand& label) const;

 private:
  Text new_temporary(std::string_view kind);
  void guard_by(std::string_view mnemonic, std::string_view more_operands = "");
  void add_line(std::string_view guard, Text line);
  Text bank_word(const Operand& operand, std::string_view type, unsigned bytes);
  Text address_half(const Operand& operand);
  [[nodiscard]] const ElfFile::Relocation* relocation() const;
  void note_source(const Operand& first, unsigned count);
  void note_result(const Operand& first, unsigned count);

  const SectionScope& scope_;
  const Instruction& instruction_;
  Translation& result_;
  std::string_view stem_;
  std::vector<std::string_view> modifiers_;  // not yet taken
  std::vector<Operand> operands_;
  std::size_t position_ = 0, sources_ = 0;
  unsigned temporaries_ = 0;
  Text guard_predicate_;  // "1" if there is none
  std::vector<Text> last_lines_;
};

// "{a, b, c}"
Text vector_of(const std::vector<Text>& elements);
// A register that the instruction does not spell out, such as the one after an operand.
Operand register_after(Operand first, unsigned distance);

struct Rule {
  std::string_view stems;  // with spaces between them
  void (*translate)(Translator& translator) = nullptr;
};

// A file adds its rules with `const Rules kSums{{"IADD3 UIADD3", translate_sum}, ...};`.
struct Rules {
  Rules(std::initializer_list<Rule> rules) noexcept;
};

// An instruction that cannot be translated gets a `refusal`, and stops the warp that reaches it.
Translation translate(const SectionScope& scope, const Instruction& instruction);
// What calling a function that the driver provides, such as vprintf, does.
Translation translate_driver_function(const SectionScope& scope, std::uint32_t symbol);
std::vector<std::string_view> supported_opcodes();

}  // namespace warpsim::sass
