// Moves, packing, and addresses between state spaces.
#include "traces/ptx/lowering/select/selector.h"

namespace warpsim::ptx::lowering {
namespace {

// An immediate gets an instruction of its own, which stays if a phi reads it.
void copy_to(Selector& s, const Operand& target, Words words) {
  const File file = s.type() == Type::pred ? File::predicate : File::general;
  for (Source& word : words) {
    word = s.emit(Form::move, file == File::predicate ? "PLOP3.LUT" : "MOV", {word}, 1, file).result();
  }
  s.write(target, words);
}

unsigned element_bits(const Selector& s, const Operand& vector) {
  return bits_of(s.type()) / std::max(1U, static_cast<unsigned>(vector.elements.size())) * s.in().vector_length();
}

void pack(Selector& s) {
  const unsigned bits = element_bits(s, s.operand(1));
  Words words = s.words(1, bits >= 64 ? Type::b64 : Type::b32);
  for (unsigned width = std::max(bits, 8U); width < 32 && words.size() > 1; width *= 2) {
    Words packed;
    for (std::size_t index = 0; index + 1 < words.size(); index += 2) {
      packed.push_back(width == 16 ? pack_halves(s, words[index], words[index + 1])
                                   : s.op("PRMT", {words[index], Source::immediate(1), words[index + 1]}));
    }
    words = packed;
  }
  copy_to(s, s.operand(0), words);
}

void unpack(Selector& s) {
  const unsigned bits = element_bits(s, s.operand(0));
  const Words words = s.words(1);
  if (bits >= 32 || bits == 0) return copy_to(s, s.operand(0), words);
  Words parts;
  for (const Source& word : words) {
    parts.push_back(word);
    for (unsigned start = bits; start < 32; start += bits) {
      parts.push_back(bits == 16 ? s.op(Form::upper_half, "PRMT", {word})
                                 : s.shift_right(word, Source::immediate(start), false));
    }
  }
  s.result(parts);
}

void select_mov(Selector& s) {
  if (s.operand(1).kind == Operand::Kind::vector) return pack(s);
  if (s.operand(0).kind == Operand::Kind::vector) return unpack(s);
  copy_to(s, s.operand(0), s.words(1));
}

// Global addresses are generic ones already. The other spaces have windows.
void select_cvta(Selector& s) {
  const Words address = s.words(1, Type::b64);
  const Words window = {Source::constant(kLocalWindowConstant), Source::constant(kLocalWindowConstant + 4)};
  const StateSpace space = s.in().space();
  const bool is_shared = space == StateSpace::shared || space == StateSpace::shared_cluster;
  if (space == StateSpace::global) {
    copy_to(s, s.operand(0), address);
  } else if (s.has("to")) {
    s.result({is_shared ? address[0] : s.add(address[0], -window[0]), kZero});
  } else {
    s.result(is_shared ? Words{address[0], s.system_register("%window", true)} : s.add_wide(address, window));
  }
}

}  // namespace

Source pack_halves(Selector& s, Source low, Source high) { return s.op(Form::pack_halves, "PRMT", {low, high}); }

void add_move_rules(Rules& rules) {
  rules["mov"] = select_mov;
  rules["cvta"] = select_cvta;
  rules["isspacep"] = [](Selector& s) { s.result(s.compare("QSPC.E", joined(s.words(1, Type::b64)))); };
  rules["mapa"] = [](Selector& s) {
    Words address = s.words(1);
    address[0] = s.op("PRMT", {s.word(2), Source::immediate(1), address[0]});
    s.result(address);
  };
  rules["getctarank"] = [](Selector& s) { s.result(s.shift_right(s.word(1), Source::immediate(24), false)); };
  rules["createpolicy"] = [](Selector& s) { s.result({kZero, kZero}); };
  rules["stacksave"] = [](Selector& s) { s.result({s.stack_pointer(), kZero}); };
  rules["stackrestore"] = [](Selector& s) { s.emit(Effect::fence, "MOV", {s.word(0)}); };
  rules["alloca"] = [](Selector& s) {
    s.result({s.emit(Effect::fence, "IADD3", {s.stack_pointer(), s.word(1)}, 1).result(), kZero});
  };
}

}  // namespace warpsim::ptx::lowering
