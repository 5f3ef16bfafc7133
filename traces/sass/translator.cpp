#include "traces/sass/translator.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "traces/base/text_file.h"
#include "traces/isa/opcodes.h"

namespace warpsim::sass {
namespace {

using Kind = Operand::Kind;

unsigned index_of(const Operand& reg) { return (reg.uniform ? kFirstUniform : 0) + reg.number; }

Reg timing_register(const Operand& operand) {
  if (operand.kind == Kind::predicate)
    return operand.uniform ? uniform_predicate_reg(operand.number) : predicate_reg(operand.number);
  return operand.uniform ? uniform_reg(operand.number) : general_reg(operand.number);
}

Text predicate_name(const Operand& operand) {
  return fmt::format("%{}P{}", operand.uniform ? "U" : "", operand.number);
}

void require_plain(const Operand& operand) {
  if (operand.negated || operand.inverted || operand.absolute)
    throw Untranslatable("an operand's sign is not supported");
  if (!operand.suffixes.empty())
    throw Untranslatable(fmt::format("an operand's .{} is not supported", operand.suffixes.front()));
}

void require_registers(const Operand& first, unsigned count) {
  require_plain(first);
  if (first.kind != Kind::reg) throw Untranslatable("a register is expected");
  if (!first.is_fixed() && first.number + count > (first.uniform ? 63 : Operand::kZero))
    throw Untranslatable("its registers run past the last");
}

void require_pair(const Operand& first) {
  require_registers(first, 2);
  if (!first.is_fixed() && first.number % 2 != 0) throw Untranslatable("a pair must start at an even register");
}

}  // namespace

Text register_name(unsigned index) {
  return index < kFirstUniform ? fmt::format("%R{}", index) : fmt::format("%UR{}", index - kFirstUniform);
}

Text pair_name(unsigned first) {
  return first < kFirstUniform ? fmt::format("%RD{}", first) : fmt::format("%URD{}", first - kFirstUniform);
}

Text label_of(CodeAddress address) { return fmt::format("$L{:x}", address); }
Text vector_of(const std::vector<Text>& elements) { return fmt::format("{{{}}}", fmt::join(elements, ", ")); }

Operand register_after(Operand first, unsigned distance) {
  if (first.number != Operand::kZero) first.number = std::min(first.number + distance, Operand::kZero - 1);
  return {.kind = Kind::reg, .uniform = first.uniform, .number = first.number};
}

Translator::Translator(const SectionScope& scope, const Instruction& instruction, Translation& result)
    : scope_(scope),
      instruction_(instruction),
      result_(result),
      stem_(isa::stem_of(instruction.opcode())),
      modifiers_(split(instruction.opcode().substr(std::min(stem_.size() + 1, instruction.opcode().size())), '.')),
      guard_predicate_("1") {
  if (!instruction.guard().empty()) {
    const Operand guard = parse_operand(instruction.guard());
    guard_predicate_ = predicate(guard);
    op().sources = {};
    sources_ = 0;
    if (!guard.is_fixed()) op().guard = timing_register(guard);
    if (!guard.is_fixed()) result_.guard = fmt::format("@{} ", guard_predicate_);
  }
}

void Translator::finish() {
  if (!modifiers_.empty()) throw Untranslatable(fmt::format(".{} is not supported here", modifiers_.front()));
  if (has_more()) throw Untranslatable("it has more operands than expected");
  for (Text& line : last_lines_) add_line(result_.guard, std::move(line));
}

bool Translator::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

Text Translator::take_one_of(Names modifiers, std::string_view fallback) {
  const auto found = std::ranges::find_first_of(modifiers_, modifiers);
  if (found == modifiers_.end()) return Text(fallback);
  Text taken = lower_case(*found);
  modifiers_.erase(found);
  return taken;
}

Text Translator::take_required(Names modifiers) {
  Text taken = take_one_of(modifiers);
  if (taken.empty()) throw Untranslatable(fmt::format("it needs one of .{}", fmt::join(modifiers, " .")));
  return taken;
}

std::string_view Translator::take_first() {
  if (modifiers_.empty()) throw Untranslatable("it lacks a modifier");
  const std::string_view first = modifiers_.front();
  modifiers_.erase(modifiers_.begin());
  return first;
}

void Translator::allow(Names modifiers) {
  for (const std::string_view modifier : modifiers) take(modifier);
}

Operand Translator::next() {
  if (!has_more()) throw Untranslatable("it has too few operands");
  return operands_[position_++];
}

Operand Translator::next(Kind kind) {
  if (!next_is(kind)) throw Untranslatable(fmt::format("operand {} is not of the expected kind", position_ + 1));
  return next();
}

void Translator::note_source(const Operand& first, unsigned count) {
  if (sources_ == op().sources.size()) return;
  op().extra_width[sources_] = static_cast<std::uint8_t>(count - 1);
  op().sources[sources_] = timing_register(first);
  if (first.reuse) op().reused |= static_cast<std::uint8_t>(1U << sources_);
  ++sources_;
}

void Translator::note_result(const Operand& first, unsigned count) {
  if (op().result != kNoReg) return;
  op().result = timing_register(first);
  op().result_width = static_cast<std::uint8_t>(count);
}

std::vector<Text> Translator::words(const Operand& first, unsigned count) {
  require_registers(first, count);
  std::vector<Text> names(count, "0");
  if (first.is_fixed()) return names;
  note_source(first, count);
  for (unsigned index = 0; index < count; ++index) {
    result_.reads.set(index_of(first) + index);
    names[index] = register_name(index_of(first) + index);
  }
  return names;
}

std::vector<Text> Translator::results(const Operand& first, unsigned count) {
  require_registers(first, count);
  std::vector<Text> names(count, Text(kSink));
  if (first.is_fixed()) return names;
  note_result(first, count);
  for (unsigned index = 0; index < count; ++index) {
    result_.writes.set(index_of(first) + index);
    names[index] = register_name(index_of(first) + index);
  }
  return names;
}

Text Translator::word(const Operand& operand) {
  require_plain(operand);
  switch (operand.kind) {
    case Kind::integer:
      return fmt::to_string(static_cast<std::int32_t>(operand.value));
    case Kind::real:
      return fmt::format("0f{:08X}", std::isnan(operand.real)
                                         ? instruction_.immediate_bits
                                         : std::bit_cast<std::uint32_t>(static_cast<float>(operand.real)));
    case Kind::constant:
      return bank_word(operand, "b32", 4);
    case Kind::low_half:
    case Kind::high_half:
      return address_half(operand);
    default:
      return operand.kind == Kind::label && operand.name == ".nv.reservedSmem.offset0" ? "0"
                                                                                       : words(operand, 1).front();
  }
}

Text Translator::wide(const Operand& operand) {
  require_plain(operand);
  if (operand.kind == Kind::integer) return fmt::to_string(operand.value);
  if (operand.kind == Kind::constant) return bank_word(operand, "b64", 8);
  if (operand.kind == Kind::real) {
    return fmt::format("0d{:016X}", std::isnan(operand.real) ? std::uint64_t{instruction_.immediate_bits} << 32
                                                             : std::bit_cast<std::uint64_t>(operand.real));
  }
  require_pair(operand);
  if (operand.is_fixed()) return "0";
  note_source(operand, 2);
  result_.pair_reads.set(index_of(operand));
  return pair_name(index_of(operand));
}

Text Translator::bank_word(const Operand& operand, std::string_view type, unsigned bytes) {
  if (!operand.terms.empty()) throw Untranslatable("only LDC and ULDC can index a constant bank");
  return scope_.banks.register_for(scope_.banks.place_of(operand.number, operand.value, bytes), type);
}

const ElfFile::Relocation* Translator::relocation() const {
  const std::span all = scope_.cubin.relocations_of(scope_.section);
  const auto found = std::ranges::lower_bound(all, instruction_.offset, {}, &ElfFile::Relocation::offset);
  return found != all.end() && found->offset == instruction_.offset ? &*found : nullptr;
}

// The name is a symbol, perhaps followed by " + 0x10" or " + .L_x_3@srel".
Text Translator::address_half(const Operand& operand) {
  const ElfFile::Relocation* const patch = relocation();
  if (patch == nullptr) throw Untranslatable("its address has no relocation");
  std::int64_t addend = patch->addend.value_or(0);
  if (const std::size_t plus = operand.name.find('+'); !patch->addend && plus != std::string_view::npos) {
    const std::string_view added = trimmed(operand.name.substr(plus + 1));
    addend = added.starts_with("0x") ? parse_operand(added).value
                                     : code_address({.name = added.substr(0, added.find('@'))}) - scope_.start();
  }
  const std::uint32_t place = scope_.banks.place_of_address(*patch, addend);
  return scope_.banks.register_for(place + (operand.kind == Kind::high_half ? 4 : 0), "b32");
}

CodeAddress Translator::code_address(const Operand& label) const {
  if (const auto found = scope_.code.labels.find(label.name); found != scope_.code.labels.end())
    return scope_.start() + found->second;
  if (const ElfFile::Relocation* const patch = relocation()) return scope_.cubin.code_address(patch->symbol);
  throw Untranslatable(fmt::format("there is no label {}", label.name));
}

Text Translator::predicate(const Operand& operand) {
  if (operand.kind != Kind::predicate || !operand.suffixes.empty()) throw Untranslatable("a predicate is expected");
  if (operand.is_fixed()) return operand.inverted ? "0" : "1";
  note_source(operand, 1);
  return (operand.inverted ? "!" : "") + predicate_name(operand);
}

Text Translator::result(const Operand& operand) { return results(operand, 1).front(); }

Text Translator::wide_result(const Operand& operand) {
  require_pair(operand);
  if (operand.is_fixed()) return Text(kSink);
  note_result(operand, 2);
  result_.pair_writes.set(index_of(operand));
  return pair_name(index_of(operand));
}

Text Translator::predicate_result(const Operand& operand) {
  require_plain(operand);
  if (operand.kind != Kind::predicate) throw Untranslatable("a predicate is expected");
  if (operand.is_fixed()) return Text(kSink);
  if (op().second_result == kNoReg) op().second_result = timing_register(operand);
  Text name = predicate_name(operand);
  if (op().guard == timing_register(operand)) restrict_to("1");  // which copies the guard
  const auto is_same = [&](const Operand& other) {
    return other.kind == Kind::predicate && other.number == operand.number && other.uniform == operand.uniform;
  };
  if (std::ranges::count_if(operands_, is_same) < 2) return name;
  Text early = predicate_temporary();
  // Of two results in one predicate, the first stays.
  last_lines_.insert(last_lines_.begin(), fmt::format("mov.pred {}, {}", name, early));
  return early;
}

Text Translator::new_temporary(std::string_view kind) {
  if (temporaries_ == kMostTemporaries) throw Untranslatable("it needs too many temporary registers");
  return fmt::format("%t{}{}", kind, temporaries_++);
}

void Translator::add_line(std::string_view guard, Text line) { result_.lines.push_back(line.insert(0, guard)); }

Text Translator::compute(std::string_view mnemonic, std::initializer_list<std::string_view> operands) {
  Text value = temporary();
  emit("{} {}, {}", mnemonic, value, fmt::join(operands, ", "));
  return value;
}

void Translator::guard_by(std::string_view mnemonic, std::string_view more_operands) {
  Text guard = predicate_temporary();
  emit_unguarded(fmt::format("{} {}, {}{}", mnemonic, guard, guard_predicate_, more_operands));
  result_.guard = fmt::format("@{} ", guard);
  guard_predicate_ = std::move(guard);
}

void Translator::restrict_to(const Text& condition) { guard_by("and.pred", ", " + condition); }
Text Translator::take_guard() {
  result_.guard.clear();
  return std::exchange(guard_predicate_, "1");
}

void Translator::restrict_to_one_lane() { guard_by("sass.leader"); }
void Translator::widen_to_all_lanes(std::string_view vote) { guard_by(fmt::format("vote.{}.pred", vote)); }

}  // namespace warpsim::sass
