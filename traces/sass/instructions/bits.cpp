// Moves, logic, shifts, and counting and permuting bits.
#include "traces/sass/translator.h"

namespace warpsim::sass {
namespace {

void translate_move(Translator& t) {
  const Text result = t.result();
  t.emit("mov.b32 {}, {}", result, t.word());
  constexpr std::int64_t kWholeQuad = 0xf;
  if (t.has_more() && t.immediate() != kWholeQuad)
    throw Untranslatable("a move by some lanes of each four is not supported");
}

void translate_select(Translator& t) {
  const Text result = t.result(), a = t.word(), b = t.word();
  t.emit("selp.b32 {}, {}, {}, {}", result, a, b, t.predicate());
}

// The predicate says whether the result is not zero.
void translate_logic(Translator& t) {
  t.allow({"LUT"});
  const Text combiner = t.take("PAND") ? "and" : "or";
  const Text nonzero = t.optional_predicate_result();
  Text result = t.result();
  if (result == kSink) result = t.temporary();
  const Text a = t.word(), b = t.word(), c = t.word();
  const std::int64_t table = t.immediate();
  const Text other = t.predicate();
  constexpr std::int64_t kBoth = 0xc0, kEither = 0xfc, kDiffer = 0x3c;  // of a and b
  if (table == kBoth || table == kEither || table == kDiffer) {
    t.emit("{}.b32 {}, {}, {}", table == kBoth ? "and" : table == kEither ? "or" : "xor", result, a, b);
  } else {
    t.emit("lop3.b32 {}, {}, {}, {}, {}", result, a, b, c, table);
  }
  if (nonzero == kSink) return;
  combiner == "or" && other == "0" ? t.emit("setp.ne.u32 {}, {}, 0", nonzero, result)
                                   : t.emit("setp.ne.{}.u32 {}, {}, 0, {}", combiner, nonzero, result, other);
}

// Shifts the 64 bits high:low, and keeps one word. The type gives the sign, and how far a shift can go.
void translate_shift(Translator& t) {
  const Text direction = t.take_required({"L", "R"}), type = t.take_required({"U32", "S32", "U64", "S64"});
  const bool wraps = t.take("W"), keeps_high = t.take("HI");
  const Text result = t.result(), low = t.word(), count = t.word(), high = t.word();
  const bool is_left = direction == "l", is_short = type.ends_with("32");
  if (is_short && is_left == keeps_high && type == "u32") {
    t.emit("shf.{}.{}.b32 {}, {}, {}, {}", direction, wraps ? "wrap" : "clamp", result, low, high, count);
  } else if (is_short && is_left != keeps_high && !wraps) {
    t.emit("{}.{} {}, {}, {}", is_left ? "shl" : "shr", is_left ? "b32" : type, result, is_left ? low : high, count);
  } else {
    t.emit("sass.shift.{}{}{}.{} {}, {}, {}, {}", direction, wraps ? ".wrap" : "", keeps_high ? ".hi" : "", type,
           result, low, high, count);
  }
}

void translate_permute(Translator& t) {
  const Text mode = t.take_one_of({"F4E", "B4E", "RC8", "ECL", "ECR", "RC16"});
  const Text result = t.result(), a = t.word(), selectors = t.word(), b = t.word();
  t.emit("prmt.b32{}{} {}, {}, {}, {}", mode.empty() ? "" : ".", mode, result, a, b, selectors);
}

// For instructions whose one source may be inverted.
void emit_on_bits(Translator& t, const Text& mnemonic) {
  const Text result = t.result();
  Operand source = t.next();
  const bool inverted = std::exchange(source.inverted, false);
  const Text bits = inverted ? t.compute("not.b32", {t.word(source)}) : t.word(source);
  t.emit("{} {}, {}", mnemonic, result, bits);
}

void translate_find_leading_one(Translator& t) {
  const Text as_shift = t.pass_on("SH", ".shiftamt");
  emit_on_bits(t, fmt::format("bfind{}.{}", as_shift, t.take_one_of({"U32"}, "s32")));
}

void emit_with_width(Translator& t, std::string_view name, const Text& type) {
  const Text result = t.result(), a = t.word(), width = t.word();
  t.emit("{}.{}.{} {}, {}, {}", name, t.take("W") ? "wrap" : "clamp", type, result, a, width);
}

const Rules kBitRules{
    {"MOV UMOV", translate_move},
    {"SEL USEL", translate_select},
    {"LOP3 ULOP3", translate_logic},
    {"SHF USHF", translate_shift},
    {"PRMT UPRMT", translate_permute},
    {"POPC UPOPC", [](Translator& t) { emit_on_bits(t, "popc.b32"); }},
    {"BREV UBREV", [](Translator& t) { emit_on_bits(t, "brev.b32"); }},
    {"FLO UFLO", translate_find_leading_one},
    {"BMSK UBMSK", [](Translator& t) { emit_with_width(t, "bmsk", "b32"); }},
    {"SGXT USGXT", [](Translator& t) { emit_with_width(t, "szext", t.take_one_of({"U32"}, "s32")); }},
};

}  // namespace
}  // namespace warpsim::sass
