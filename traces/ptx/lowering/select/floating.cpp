// Floating-point arithmetic, and the sequences that stand for division, roots and transcendental functions.
#include "traces/ptx/lowering/opcodes.h"
#include "traces/ptx/lowering/select/arithmetic.h"

namespace warpsim::ptx::lowering {
namespace {

bool is_half(Type type) { return type != Type::f32 && type != Type::f64; }
bool is_brain_float(Type type) { return type == Type::bf16 || type == Type::bf16x2; }

std::string spelling(const Selector& s, std::string_view operation) {
  std::string opcode = (s.is_wide() ? "D" : "F") + std::string(operation);
  if (is_half(s.type())) return "H" + std::string(operation) + (is_brain_float(s.type()) ? "2.BF16_V2" : "2");
  for (const char* modifier : {"ftz", "rm", "rp", "rz", "sat"}) {
    if (s.has(modifier)) opcode += "." + upper_case(modifier);
  }
  return opcode;
}

// Operations that name no rounding may be fused.
void emit_arithmetic(Selector& s, Form form, std::string_view operation, Words sources) {
  Instr& instr = s.emit(form, spelling(s, operation), std::move(sources), s.is_wide() ? 2 : 1);
  instr.contracts = !s.has("rn") && !s.has("rz") && !s.has("rm") && !s.has("rp") && !s.has("sat");
  s.result(instr.result_words());
}

// The fast paths only: operands that are not normal, which call a routine, are rare.
constexpr std::string_view kDivide32 =
    "BSSY; MUFU.RCP t b; FCHK P a b; FFMA e b t #; FFMA t t e t; FFMA q a t; FFMA e b q a; FFMA r t e q; BRA! _ P; "
    "BSYNC";
constexpr std::string_view kDivide64 =
    "BSSY; MOV t0 #; MUFU.RCP64H t1 b1; FSETP.GEU.AND Q a1 #; DFMA e b t #; DFMA e e e e; DFMA t t e t; DFMA e b t #;"
    "DFMA t t e t; DMUL q a t; DFMA e b q a; DFMA r t e q; FFMA c b1 r1; FSETP.GT.AND P c #; BRA! _ P Q; BSYNC";
constexpr std::string_view kReciprocal32 =
    "BSSY; IADD3 t a #; LOP3.LUT t t #; ISETP.GT.U32.AND P t #; BRA! _ P; MUFU.RCP t a; FFMA e a t #; FADD.FTZ e e;"
    "FFMA r t e t; BSYNC";
constexpr std::string_view kReciprocal64 =
    "BSSY; MUFU.RCP64H t1 a1; IADD3 t0 a1 #; FSETP.GEU.AND P t0 #; DFMA e a t #; DFMA e e e e; DFMA t t e t;"
    "DFMA e a t #; DFMA r t e t; BRA! _ P; BSYNC";
constexpr std::string_view kRoot32 =
    "BSSY; IADD3 c a #; MUFU.RSQ t a; ISETP.GT.U32.AND P c #; BRA! _ P; FMUL.FTZ u a t; FMUL.FTZ t t #; FFMA e u u a;"
    "FFMA r e t u; BSYNC";
constexpr std::string_view kRoot64 =
    "BSSY; MOV k0 #; MOV k1 #; MUFU.RSQ64H t1 a1; IADD3 t0 a1 #; DMUL e t t; DFMA e a e #; DFMA k e k #; DMUL e t e;"
    "ISETP.GE.U32.AND P t0 #; DFMA t k e t; DMUL u a t; IADD3 h1 t1 #; MOV h0 t0; DFMA e u u a; DFMA r e h u;"
    "BRA! _ P; BSYNC";
constexpr std::string_view kReciprocalRoot64 =
    "BSSY; MOV k0 #; MOV k1 #; MOV t0 #; MUFU.RSQ64H t1 a1; IADD3 c a1 #; ISETP.GE.U32.AND P c #; DMUL e t t;"
    "DFMA e a e #; DFMA k e k #; DMUL e t e; DFMA r k e t; BRA! _ P; BSYNC";

// The unit flushes subnormal operands, so without .ftz they are scaled first.
void select_unit_function(Selector& s, std::string_view function) {
  const std::string unit = "MUFU." + std::string(function);
  if (is_half(s.type())) {
    const bool is_pair = bits_of(s.type()) == 32;
    s.result(
        s.expand(is_pair ? unit + ".F16 t a; " + unit + ".F16 u a; PRMT r t # u" : unit + ".F16 r a", {s.words(1)}));
  } else if (s.has("ftz") || function == "TANH") {
    s.result(s.op(Form::float_other, unit, {s.word(1)}));
  } else {
    s.result(s.expand("FSETP.GEU.AND P a #; FMUL t a # @P; " + unit + " t t; FMUL r t # @P", {s.words(1)}));
  }
}

void select_rcp(Selector& s) {
  if (!s.has("approx")) return s.result(s.expand(s.is_wide() ? kReciprocal64 : kReciprocal32, {s.words(1)}));
  if (s.is_wide()) return s.result({kZero, s.op(Form::float_other, "MUFU.RCP64H", {s.words(1)[1]})});
  if (s.has("ftz")) return select_unit_function(s, "RCP");
  s.result(s.expand(
      "FSETP.GEU.AND P a #; FSETP.GT.AND Q a #; FSEL k # P; FSEL k k # Q; FMUL t a k; MUFU.RCP t t; FMUL r t k",
      {s.words(1)}));
}

void select_sqrt(Selector& s) {
  if (s.has("approx")) return select_unit_function(s, "SQRT");
  s.result(s.expand(s.is_wide() ? kRoot64 : kRoot32, {s.words(1)}));
}

void select_rsqrt(Selector& s) {
  if (!s.is_wide()) return select_unit_function(s, "RSQ");
  if (s.has("ftz")) return s.result({kZero, s.op(Form::float_other, "MUFU.RSQ64H", {s.words(1)[1]})});
  s.result(s.expand(kReciprocalRoot64, {s.words(1)}));
}

void select_circular(Selector& s) {
  const Source turns = s.op(Form::float_other, "FMUL.RZ", {s.word(1), Source::immediate(1)});
  s.body().values[turns.number].definition->variant = 0;  // a sine and a cosine share it
  s.result(s.op(Form::float_other, "MUFU." + upper_case(s.in().opcode), {turns}));
}

void select_tanh(Selector& s) {
  if (s.architecture() >= 75) return select_unit_function(s, "TANH");
  s.result(s.expand("FMUL t a #; MUFU.EX2 t t; FADD t t #; MUFU.RCP t t; FFMA r t #", {s.words(1)}));
}

void select_copysign(Selector& s) {
  constexpr std::uint32_t kSignOfFirst = (kFirstInput & kSecondInput) | (~kSecondInput & kThirdInput);
  Words result = s.words(2);
  result.back() = s.logic(kSignOfFirst, {s.words(1).back(), Source::immediate(0x80000000), result.back()});
  s.result(result);
}

}  // namespace

void select_float_add(Selector& s) {
  Words sources = s.inputs();
  for (std::size_t word = sources.size() / 2; word < sources.size(); ++word)
    sources[word].negated = s.in().opcode == "sub";
  emit_arithmetic(s, Form::float_add, "ADD", sources);
}

void select_float_multiply(Selector& s) { emit_arithmetic(s, Form::float_multiply, "MUL", s.inputs()); }

void select_float_fma(Selector& s) { emit_arithmetic(s, Form::float_other, "FMA", s.inputs()); }

void select_float_divide(Selector& s) {
  const std::vector<Words> inputs = {s.words(1), s.words(2)};
  if (s.has("full")) {
    s.result(
        s.expand("FSETP.GT.AND P b #; FSETP.GEU.AND Q b #; FMUL b b # @P; FMUL b b # @Q; MUFU.RCP t b; FMUL a a # @P;"
                 "FMUL a a # @Q; FMUL r t a",
                 inputs));
  } else if (!s.has("approx")) {
    s.result(s.expand(s.is_wide() ? kDivide64 : kDivide32, inputs));
  } else if (s.has("ftz")) {
    emit_arithmetic(s, Form::float_multiply, "MUL", {s.word(1), s.op(Form::float_other, "MUFU.RCP", {s.word(2)})});
  } else {
    s.result(s.expand("FSETP.GEU.AND P b #; FMUL b b # @P; MUFU.RCP t b; FMUL a a # @P; FMUL r t a", inputs));
  }
}

void select_float_sign(Selector& s) {
  Words sources = joined(s.words(1));
  for (Source& source : sources) (s.in().opcode == "neg" ? source.negated : source.absolute) = true;
  emit_arithmetic(s, Form::float_sign, "ADD", sources);
}

void select_float_extremum(Selector& s) {
  if (s.is_wide()) {
    s.result(s.expand("DSETP.MIN.AND P a b; MOV t a1; MOV u b1; FSEL t t u P; SEL r0 a0 b0 P; LOP3.LUT r1 u # t @P",
                      {s.words(1), s.words(2)}));
  } else {
    s.result(s.op(Form::float_other, is_half(s.type()) ? "HMNMX2" : "FMNMX", s.inputs()));
  }
}

void add_float_rules(Rules& rules) {
  rules["fma"] = select_float_fma;
  rules["rcp"] = select_rcp;
  rules["sqrt"] = select_sqrt;
  rules["rsqrt"] = select_rsqrt;
  rules["sin"] = rules["cos"] = select_circular;
  rules["ex2"] = [](Selector& s) { select_unit_function(s, "EX2"); };
  rules["lg2"] = [](Selector& s) { select_unit_function(s, "LG2"); };
  rules["tanh"] = select_tanh;
  rules["copysign"] = select_copysign;
}

}  // namespace warpsim::ptx::lowering
