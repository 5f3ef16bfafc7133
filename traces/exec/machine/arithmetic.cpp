// Arithmetic that machine code has and PTX lacks.
#include "traces/exec/arithmetic/forms.h"
#include "traces/exec/decode/function_scope.h"

namespace warpsim::exec {
namespace {

using ptx::Type;

u64 joined(u32 lower, u32 upper) { return u64{upper} << 32 | lower; }
u32 lower_half(u64 pair) { return static_cast<u32>(pair); }
u32 upper_half(u64 pair) { return static_cast<u32>(pair >> 32); }

Operation decode_join(Decoder& decoder) { return bind(decoder, fastest<joined>(), {Type::b64, Type::b32, Type::b32}); }

// The halves are written one at a time, so only those that are wanted cost anything.
Operation decode_split(Decoder& decoder) {
  const std::vector<ptx::Operand>& halves = decoder.operand(0).elements;
  if (halves.size() != 2) decoder.refuse("a pair has two halves");
  for (unsigned half = 0; half < 2; ++half) {
    if (halves[half].kind == ptx::Operand::Kind::sink) continue;
    decoder.scope().before({.handler = half == 0 ? fastest<lower_half>() : fastest<upper_half>(),
                            .slots = {decoder.result(halves[half], Type::b32), decoder.source(1, Type::b64)}});
  }
  return {};
}

// The mode has a bit for each term that is inverted, and above those a number to add.
u32 term(u32 value, unsigned index, Mode mode) { return value ^ (0U - (mode.bits >> index & 1)); }
u32 extra(bool p, bool q, Mode mode) { return (mode.bits >> 3) + u32{p} + u32{q}; }

u32 sum_of_three(u32 a, u32 b, u32 c, bool p, bool q, Mode mode) {
  return term(a, 0, mode) + term(b, 1, mode) + term(c, 2, mode) + extra(p, q, mode);
}

template <u32 kLeast>
bool carries(u32 a, u32 b, u32 c, bool p, bool q, Mode mode) {
  const u32 one = term(a, 0, mode), two = one + term(b, 1, mode), three = two + term(c, 2, mode);
  return u32{two < one} + u32{three < two} + u32{three + extra(p, q, mode) < three} >= kLeast;
}

// The result, the inverted terms, a number to add, three terms, and perhaps two carries.
Operation decode_three_terms(Decoder& decoder, Handler handler, Type result) {
  const auto number = [&](std::size_t index) {
    return static_cast<u32>(decoder.immediate(decoder.operand(index)) & 7);
  };
  Operation op{.handler = handler, .slots = {decoder.result(0, result)}, .mode = number(1) | number(2) << 3};
  for (std::size_t index = 3; index < 8; ++index) {
    op.slots[index - 2] = index < 6                         ? decoder.source(index, Type::b32)
                          : index < decoder.operand_count() ? decoder.source(index, Type::pred)
                                                            : decoder.constant(0, Type::pred);
  }
  return op;
}

Operation decode_carry_out(Decoder& decoder) {
  return decode_three_terms(decoder, decoder.take("second") ? fast_test<carries<2>>() : fast_test<carries<1>>(),
                            Type::pred);
}

enum ShiftFlag : std::uint8_t { kLeft = 1, kWraps = 2, kKeepsUpper = 4, kSigned = 8, kReaches64 = 16 };

u32 shifted_pair(u32 lower, u32 upper, u32 count, Mode mode) {
  const u32 reach = mode.has(kReaches64) ? 64 : 32;
  const u64 distance = mode.has(kWraps) ? count & (reach - 1) : std::min(count, reach);
  const u64 fill = mode.has(kSigned) && !mode.has(kLeft) ? 0 - u64{upper >> 31} : 0;
  const u64 value = joined(lower, upper) ^ fill;
  const u64 moved = mode.has(kLeft) ? value << (distance & 63) : value >> (distance & 63);
  const u64 result = (distance == 64 ? 0 : moved) ^ fill;
  return mode.has(kKeepsUpper) ? upper_half(result) : lower_half(result);
}

Operation decode_pair_shift(Decoder& decoder) {
  const u32 mode = (take_required(decoder, {"l", "r"}) == 0 ? kLeft : 0) | (decoder.take("wrap") ? kWraps : 0) |
                   (decoder.take("hi") ? kKeepsUpper : 0) | (ptx::is_signed(decoder.type()) ? kSigned : 0) |
                   (ptx::bits_of(decoder.type()) == 64 ? kReaches64 : 0);
  return bind(decoder, fast<shifted_pair>(), {Type::b32, Type::b32, Type::b32, Type::b32}, mode);
}

enum UpperFlag : std::uint8_t { kIfLess = 1, kIfGreater = 2, kSignedWords = 4 };

bool upper_words_hold(u32 a, u32 b, bool lower_words_hold, Mode mode) {
  const u32 bias = mode.has(kSignedWords) ? 1U << 31 : 0;
  const bool less = (a ^ bias) < (b ^ bias);
  return a == b ? lower_words_hold : less ? mode.has(kIfLess) : mode.has(kIfGreater);
}

Operation decode_upper_comparison(Decoder& decoder) {
  constexpr std::array<u32, 6> kOutcomes{0, kIfLess | kIfGreater, kIfLess, kIfLess, kIfGreater, kIfGreater};
  const u32 outcomes = kOutcomes[take_required(decoder, {"eq", "ne", "lt", "le", "gt", "ge"})];
  return bind(decoder, fast_test<upper_words_hold>(), {Type::pred, Type::b32, Type::b32, Type::pred},
              outcomes | (ptx::is_signed(decoder.type()) ? kSignedWords : 0));
}

// `mode` is the truth table.
void predicate_logic(Warp& warp, const Operation& op, LaneMask lanes) {
  const LaneMask a = warp.predicate(op.slots[1]), b = warp.predicate(op.slots[2]), c = warp.predicate(op.slots[3]);
  LaneMask result = 0;
  for_each_bit(op.mode, [&](unsigned row) {
    result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  });
  warp.set_predicate(op.slots[0], result, lanes);
}

Operation decode_predicate_logic(Decoder& decoder) {
  return {.handler = predicate_logic,
          .slots = {decoder.result(0, Type::pred), decoder.source(1, Type::pred), decoder.source(2, Type::pred),
                    decoder.source(3, Type::pred)},
          .mode = static_cast<u32>(decoder.immediate(decoder.operand(4)) & 0xff)};
}

// Whether a / b takes the slow path. These are the exponents at which an H100 does.
bool is_hard_division(u32 a, u32 b) {
  const u32 above = a >> 23 & 0xff, below = b >> 23 & 0xff;
  return above < 25 || above > 254 || below < 2 || below > 251 || below > above + 124 || above > below + 126;
}

const InstructionSet kMachineArithmetic{
    {"sass.join", kMachineGroup, "", decode_join},
    {"sass.split", kMachineGroup, "", decode_split},
    {"sass.sum", kMachineGroup, "",
     [](Decoder& decoder) { return decode_three_terms(decoder, fast<sum_of_three>(), Type::b32); }},
    {"sass.carry", kMachineGroup, "", decode_carry_out},
    {"sass.shift", kMachineGroup, "", decode_pair_shift},
    {"sass.compare_upper", kMachineGroup, "", decode_upper_comparison},
    {"sass.lop3", kMachineGroup, "", decode_predicate_logic},
    {"sass.hard_division", kMachineGroup, "",
     [](Decoder& decoder) {
       return bind(decoder, fast_test<is_hard_division>(), {Type::pred, Type::b32, Type::b32});
     }},
};

}  // namespace
}  // namespace warpsim::exec
