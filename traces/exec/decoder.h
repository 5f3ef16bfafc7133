// What an instruction's decoder works with, and the table that finds it.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "traces/exec/operation.h"
#include "traces/ptx/module.h"

namespace warpsim::exec {

class FunctionScope;

// Decodes one instruction. Every method refuses, with the file and line, an operand of the wrong kind or width.
class Decoder {
 public:
  Decoder(FunctionScope& scope, const ptx::Instruction& instruction);

  [[nodiscard]] const ptx::Instruction& instruction() const { return instruction_; }
  [[nodiscard]] ptx::Type type(std::size_t index = 0) const;
  [[nodiscard]] const ptx::Operand& operand(std::size_t index) const;
  [[nodiscard]] std::size_t operand_count() const { return instruction_.operands.size(); }

  // Each modifier must be taken by one of these, or the instruction is refused: none is ignored in silence.
  bool take(std::string_view modifier);
  std::optional<unsigned> take_one_of(std::initializer_list<std::string_view> modifiers);  // its index in the list
  std::optional<std::string_view> take_starting(std::string_view prefix);                  // the whole modifier
  void allow(std::initializer_list<std::string_view> modifiers);  // those that do not change the values
  ptx::StateSpace take_space();
  unsigned take_vector_length();

  // A register, immediate, special register or symbol, as a row of `type`'s width or as a predicate. Immediates are
  // converted to `type`. A source register may be wider than `type`: the slot then holds its low part.
  Slot source(const ptx::Operand& operand, ptx::Type type);
  // A register or the sink. It may be wider than `type`: the handler's row is then extended as `type` says.
  Slot result(const ptx::Operand& operand, ptx::Type type);
  Slot source(std::size_t index, ptx::Type type) { return source(operand(index), type); }
  Slot result(std::size_t index, ptx::Type type) { return result(operand(index), type); }
  // The elements of a {vector} or a|b pair; any other operand gives one slot.
  std::vector<Slot> sources(const ptx::Operand& operand, ptx::Type type);
  std::vector<Slot> results(const ptx::Operand& operand, ptx::Type type);
  Slot constant(std::uint64_t bits, ptx::Type type);
  Slot sink(ptx::Type type);  // a place for a result that nobody reads
  // A variable's name counts as its address in `space`, so as its generic address if `space` is generic.
  AddressOperand address(const ptx::Operand& operand, ptx::StateSpace space);
  [[nodiscard]] std::int64_t immediate(const ptx::Operand& operand) const;
  [[nodiscard]] ptx::Type register_type(const ptx::Operand& operand) const;  // none if it is not a register

  // Keeps a value for as long as the kernel lives, for Operation::extra.
  template <typename T>
  const T* keep(T value) {
    auto kept = std::make_shared<const T>(std::move(value));
    keep_alive(kept);
    return kept.get();
  }

  // Throws InputError: "FILE:LINE: cannot execute `TEXT`: `why`". In machine code, the message is only `why`.
  [[noreturn]] void refuse(std::string_view why) const;

  // For the instructions that reach into the kernel: calls, branches, variables.
  [[nodiscard]] FunctionScope& scope() const { return scope_; }
  void check_all_modifiers_taken() const;

 private:
  void keep_alive(std::shared_ptr<const void> value);

  FunctionScope& scope_;
  const ptx::Instruction& instruction_;
  std::vector<bool> taken_;
};

// One row of the table of instructions, which drives both decoding and the documented list.
struct InstructionKind {
  // The opcode, with any leading modifiers that set it apart: "add", "cp.async.bulk". The longest match wins, and
  // its modifiers count as taken.
  std::string_view mnemonic;
  std::string_view group;  // a heading of the list, such as "Integer arithmetic"
  std::string_view forms;  // the modifiers and types that are supported, for people
  Operation (*decode)(Decoder& decoder) = nullptr;
};

// The group of the instructions that only translated machine code may use. The list leaves them out.
inline constexpr std::string_view kMachineGroup = "Machine code";

// A file adds its rows with `const InstructionSet kSums{{"add", "Arithmetic", ".s32 ...", decode_add}, ...};`.
struct InstructionSet {
  InstructionSet(std::initializer_list<InstructionKind> kinds) noexcept;
};

std::vector<InstructionKind> supported_instructions();  // by group, then by mnemonic

}  // namespace warpsim::exec
