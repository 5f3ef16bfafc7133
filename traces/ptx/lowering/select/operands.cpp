// How the selector reads and writes PTX operands.
#include <algorithm>
#include <bit>

#include "traces/ptx/lowering/select/selector.h"

namespace warpsim::ptx::lowering {
namespace {

using Kind = Operand::Kind;

Words immediate_words(std::uint64_t bits) {
  return {Source::immediate(static_cast<std::uint32_t>(bits)),
          Source::immediate(static_cast<std::uint32_t>(bits >> 32))};
}

std::uint64_t literal_bits(const Operand& literal, Type type) {
  const auto bits = static_cast<std::uint64_t>(literal.value);
  if (type == Type::pred) return bits == 0 ? 0 : ~std::uint64_t{0};
  if (literal.kind == Kind::real64 && type == Type::f32) {
    return std::bit_cast<std::uint32_t>(static_cast<float>(std::bit_cast<double>(bits)));
  }
  return bits;
}

bool has_short_addresses(StateSpace space) { return space != StateSpace::generic && space != StateSpace::global; }

}  // namespace

Type Selector::type(std::size_t index) const { return index < in().types.size() ? in().types[index] : Type::b32; }

const Operand& Selector::operand(std::size_t index) const {
  static const Operand kMissing;
  return index < in().operands.size() ? in().operands[index] : kMissing;
}

Words Selector::read(const Operand& operand, Type type) {
  Words words;
  switch (operand.kind) {
    case Kind::reg:
      words = registers_.read(operand.index);
      for (Source& word : words) {
        if (!word.exists()) word = kZero;
      }
      if (operand.negated)
        words.front() = words.front().is_value() ? -words.front() : Source::immediate(~words.front().number);
      break;
    case Kind::special:
      words = special_register(operand.name);
      break;
    case Kind::symbol:
      words = address_of(symbols_.find(operand.name));
      if (operand.value != 0) words = add_wide(words, immediate_words(static_cast<std::uint64_t>(operand.value)));
      break;
    case Kind::vector:
      for (const Operand& element : operand.elements) words = std::move(words) + read(element, type);
      if (!words.empty()) return words;
      break;
    default:
      words = immediate_words(literal_bits(operand, type));
  }
  words.resize(std::max(1U, divide_up(bits_of(type), 32U)), kZero);
  return words;
}

Words Selector::inputs() {
  Words all;
  for (std::size_t index = 1; index < in().operands.size(); ++index) all = std::move(all) + joined(words(index));
  return all;
}

unsigned Selector::words_in(const Operand& operand) const {
  if (operand.kind == Kind::reg) return divide_up(bits_of(body().function->registers[operand.index].type), 32U);
  unsigned words = 0;
  if (operand.kind == Kind::vector) {
    for (const Operand& element : operand.elements) words += std::max(1U, words_in(element));
  }
  return words;
}

void Selector::write(const Operand& operand, const Words& words) {
  if (operand.kind == Kind::reg) registers_.write(operand.index, words);
  if (operand.kind == Kind::pair) write(operand.elements.front(), words);
  if (operand.kind != Kind::vector) return;
  std::size_t first = 0;
  for (const Operand& element : operand.elements) {
    const std::size_t end = std::min<std::size_t>(first + std::max(1U, words_in(element)), words.size());
    write(element, Words(words.data() + first, words.data() + end));
    first = end;
  }
}

bool Selector::is_used(const Operand& operand) const {
  if (operand.kind == Kind::reg) return registers_.is_read(operand.index);
  return std::any_of(operand.elements.begin(), operand.elements.end(),
                     [&](const Operand& element) { return is_used(element); });
}

Location Selector::locate(std::size_t index, StateSpace space, unsigned bytes) {
  const Operand& address = operand(index);
  Location location{.base = {kZero, kZero}, .access = {.space = space, .bytes = bytes, .offset = address.value}};
  if (!address.elements.empty()) location.base = read(address.elements.front(), Type::b64);
  location.base.resize(has_short_addresses(space) ? 1 : 2, kZero);
  location.base = joined(location.base);
  location.base.front().encoded = has_short_addresses(space);
  return location;
}

Words Selector::address_of(const Symbol& symbol) {
  const Source offset = Source::immediate(symbol.offset);
  switch (symbol.space) {
    case StateSpace::global:
      return {Source::constant(symbol.offset), Source::constant(symbol.offset + 4)};
    case StateSpace::local:
      return {add(stack_pointer_, offset), kZero};
    case StateSpace::shared: {
      if (architecture() < 90) return {offset, kZero};
      // With clusters, the top byte of a shared address is the block's rank.
      constexpr std::uint32_t kReservedBytes = 0x400;
      const Source rank = system_register("%cluster_ctarank", true);
      const Source base = op(Form::other, "MOV", {Source::immediate(kReservedBytes)});
      code().back()->variant = 0;
      body().values[base.number].zeros = ~kReservedBytes;
      return {add(op(Form::shift_add, "LEA", {rank, base, encoded(Source::immediate(24))}), offset), kZero};
    }
    default:
      return {offset, kZero};
  }
}

Source Selector::system_register(std::string_view name, bool per_block) {
  Instr& instr = emit(Form::system_register, "S2R", {});
  instr.variant = static_cast<std::uint32_t>(std::hash<std::string_view>{}(name) << 1) | (per_block ? 1U : 0U);
  if (name.starts_with("%tid")) body().values[instr.results.front()].zeros = ~0x3ffU;
  if (name == "%laneid") body().values[instr.results.front()].zeros = ~0x1fU;
  return instr.result();
}

Words Selector::special_register(std::string_view name) {
  const std::uint32_t axis = name.size() > 2 && name[name.size() - 2] == '.' ? 4U * (name.back() & 3U) : 0;  // x, y, z
  if (name.starts_with("%clock") || name.starts_with("%globaltimer")) {
    const bool is_long = name == "%clock64" || name == "%globaltimer";
    return emit(Effect::wall, is_long ? "CS2R" : "CS2R.32", {}, is_long ? 2 : 1).result_words();
  }
  if (name.starts_with("%ntid")) return {Source::constant(kBlockSizeConstant + axis)};
  if (name.starts_with("%nctaid")) return {Source::constant(kGridSizeConstant + axis)};
  if (name.starts_with("%n") || name.starts_with("%cluster_n") || name.starts_with("%envreg") ||
      name.ends_with("_size")) {
    return {Source::constant(kDriverConstant + axis)};
  }
  return {system_register(name, name.starts_with("%ctaid") || name.starts_with("%cluster"))};
}

}  // namespace warpsim::ptx::lowering
