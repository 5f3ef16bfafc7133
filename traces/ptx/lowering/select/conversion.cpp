// cvt.
#include "traces/ptx/lowering/select/selector.h"

namespace warpsim::ptx::lowering {
namespace {

unsigned words_of(Type type) { return bits_of(type) == 64 ? 2 : 1; }

void convert_on_unit(Selector& s, const std::string& opcode, const Words& source) {
  s.result(s.emit(Form::float_other, opcode, joined(source), words_of(s.type(0))).result_words());
}

std::string type_suffix(Type type) { return "." + upper_case(name_of(type)); }

void convert_integer(Selector& s, Type to, Type from) {
  Words x = s.words(1, from);
  if (bits_of(to) > bits_of(from)) x[0] = s.extend(x[0], bits_of(from), is_signed(from));
  if (s.has("sat")) x = s.expand("IMNMX t a0 #; IMNMX r t #", {x});
  if (bits_of(to) == 64 && x.size() == 1)
    x.push_back(is_signed(from) ? s.shift_right(x[0], Source::immediate(31), true) : kZero);
  if (bits_of(to) == 8) x[0] = s.extend(x[0], 8, is_signed(to));  // its register is wider
  s.result(x);
}

void convert_to_float(Selector& s, Type to, Type from) {
  const bool on_alu = s.architecture() >= 86 && to == Type::f32 && bits_of(from) <= 32 && (s.has("rn") || s.has("rz"));
  const Words x = s.words(1, from);
  if (!on_alu) return convert_on_unit(s, "I2F" + type_suffix(to) + type_suffix(from), x);
  s.result(s.op(is_signed(from) ? "I2FP.F32.S32" : "I2FP.F32.U32", {s.extend(x[0], bits_of(from), is_signed(from))}));
}

Source round_to_half(Selector& s, Type to, Source value) {
  if (to == Type::f16 || to == Type::f16x2) return s.op(Form::float_other, "F2F.F16.F32", {value});
  return s.expand("SHF.R.U32.HI t a #; LOP3.LUT t t #; IADD3 t t # a; SHF.R.U32.HI r t #", {{value}}).front();
}

// From FP32 to one or two 16-bit or 8-bit values.
void convert_to_narrow(Selector& s, Type to) {
  const bool is_pair = s.in().operands.size() > 2;
  const Source a = s.words(1, s.type(1)).front();
  if (s.architecture() < 80) {
    const Source first = round_to_half(s, to, a);
    return s.result(is_pair ? pack_halves(s, round_to_half(s, to, s.words(2, Type::f32).front()), first) : first);
  }
  const std::string name = type_suffix(to);
  const std::string opcode = "F2FP" + name.substr(0, name.find('X')) + ".F32.PACK_AB";
  s.result(is_pair ? s.op(Form::float_other, opcode, {a, s.words(2, Type::f32).front()})
                   : s.op(Form::round_to_half, opcode, {a}));
}

void convert_float(Selector& s, Type to, Type from) {
  const Words x = s.words(1, from);
  const bool rounds_to_whole = s.has("rni") || s.has("rzi") || s.has("rmi") || s.has("rpi");
  if (rounds_to_whole) return convert_on_unit(s, to == Type::f64 ? "FRND.F64" : "FRND", x);
  if (to == from && !s.has("sat")) return s.result(x);
  if (to == Type::f32 && from == Type::f32) return s.result(s.op(Form::float_saturate, "FADD.SAT", x));
  if (to == Type::f64 || from == Type::f64) return convert_on_unit(s, "F2F" + type_suffix(to) + type_suffix(from), x);
  // The tensor core ignores the low bits, so they are not cleared.
  if (to == Type::tf32) return s.result(s.expand("FSETP.GEU.AND P a #; IADD3 r a # @P", {x}));
  if (to == Type::f32 && from == Type::f16) return s.result(s.op(Form::half, "HADD2.F32", x));
  if (to == Type::f32 && from == Type::bf16) return s.result(s.shift_left(x[0], Source::immediate(16)));
  if (from == Type::f32) return convert_to_narrow(s, to);
  s.result(s.op("F2FP" + type_suffix(to) + type_suffix(from), x));
}

void select_cvt(Selector& s) {
  const Type to = s.type(0);
  const Type from = s.type(1);
  if (s.has("pack")) return s.result(s.op("I2IP", {s.word(1), s.word(2), s.word(3)}));
  if (is_float(to) && is_float(from)) return convert_float(s, to, from);
  if (is_float(to)) return convert_to_float(s, to, from);
  if (is_float(from)) return convert_on_unit(s, "F2I" + type_suffix(to) + type_suffix(from), s.words(1, from));
  convert_integer(s, to, from);
}

}  // namespace

void add_conversion_rules(Rules& rules) { rules["cvt"] = select_cvt; }

}  // namespace warpsim::ptx::lowering
