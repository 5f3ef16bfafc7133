// Logic, shifts and bit fields.
#include "traces/ptx/lowering/opcodes.h"
#include "traces/ptx/lowering/select/selector.h"

namespace warpsim::ptx::lowering {
namespace {

constexpr std::uint32_t kBitSelect = (kFirstInput & kSecondInput) | (~kSecondInput & kThirdInput);

void select_logic(Selector& s, std::uint32_t table, std::size_t inputs) {
  std::vector<Words> operands;
  for (std::size_t index = 1; index <= inputs; ++index) operands.push_back(s.words(index));
  Words result;
  for (std::size_t word = 0; word < (s.is_wide() ? 2U : 1U); ++word) {
    Words sources;
    for (const Words& operand : operands) sources.push_back(operand[word]);
    result.push_back(s.logic(table, sources, s.type() == Type::pred ? File::predicate : File::general));
  }
  s.result(result);
}

void select_shl(Selector& s) {
  if (!s.is_wide()) return s.result(s.shift_left(s.word(1), s.word(2)));
  s.result(s.emit(Form::shift_left_wide, "SHF.L.U64.HI", s.words(1) + Words{s.word(2)}, 2).result_words());
}

void select_shr(Selector& s) {
  const bool has_sign = is_signed(s.type());
  const Source count = s.word(2);
  if (!s.is_wide()) return s.result(s.shift_right(s.extended(1), count, has_sign));
  const Words x = s.words(1);
  if (count.is_immediate() && count.number >= 32) {
    const Source high = has_sign ? s.shift_right(x[1], Source::immediate(31), true) : kZero;
    return s.result({s.shift_right(x[1], Source::immediate(count.number - 32), has_sign), high});
  }
  s.result({s.op(has_sign ? "SHF.R.S64" : "SHF.R.U64", {x[0], count, x[1]}), s.shift_right(x[1], count, has_sign)});
}

void select_bfe(Selector& s) {
  const Source start = s.word(2);
  const Source length = s.word(3);
  if (s.is_wide()) {
    return s.result(s.expand("SHF.R.U64 t a0 b a1; SHF.R.U32.HI u a1 b; BMSK m c; LOP3.LUT r0 t m; LOP3.LUT r1 u m",
                             {s.words(1), {start}, {length}}));
  }
  if (!start.is_immediate() || !length.is_immediate()) {
    return s.result(s.expand("PRMT t b # c; PRMT u t #; PRMT v t #; SHF.R.U32.HI r a u; SGXT.U32 r r v",
                             {s.words(1), {start}, {length}}));
  }
  if (start.number % 8 == 0 && (length.is(8) || length.is(16))) {
    return s.result(s.op("PRMT", {s.word(1), Source::immediate(start.number << 8 | length.number)}));
  }
  s.result(s.extend(s.shift_right(s.word(1), start, is_signed(s.type())), length.number, is_signed(s.type())));
}

void select_bfi(Selector& s) {
  const Source start = s.word(3);
  const Source length = s.word(4);
  if (s.is_wide()) {
    return s.result(
        s.expand("SHF.L.U64.HI u a0 c a1; SHF.L.U32 t a0 c; BMSK m c d; LOP3.LUT r0 t m b0; LOP3.LUT r1 u m b1",
                 {s.words(1), s.words(2), {start}, {length}}));
  }
  if (!start.is_immediate() || !length.is_immediate()) {
    return s.result(s.expand("PRMT t c # d; PRMT u t #; PRMT v t #; SHF.L.U32 r a u; BMSK m u v; LOP3.LUT r r m b",
                             {s.words(1), s.words(2), {start}, {length}}));
  }
  const auto mask = static_cast<std::uint32_t>(((std::uint64_t{1} << length.number % 64) - 1) << start.number % 64);
  s.result(s.logic(kBitSelect, {s.shift_left(s.word(1), start), Source::immediate(mask), s.word(2)}));
}

void select_counting(Selector& s, std::string_view narrow, std::string_view wide) {
  s.result(s.expand(s.is_wide() ? wide : narrow, {s.words(1)}));
}

void select_bfind(Selector& s) {
  select_counting(s, s.has("shiftamt") ? "FLO.U32.SH r a" : "FLO.U32 r a",
                  "ISETP.NE.U32.AND P a1; SEL t a0 a1 P; FLO.U32 r t; IADD3 r r # P");
}

}  // namespace

void add_bit_rules(Rules& rules) {
  rules["and"] = [](Selector& s) { select_logic(s, kFirstInput & kSecondInput, 2); };
  rules["or"] = [](Selector& s) { select_logic(s, kFirstInput | kSecondInput, 2); };
  rules["xor"] = [](Selector& s) { select_logic(s, kFirstInput ^ kSecondInput, 2); };
  rules["not"] = [](Selector& s) { select_logic(s, ~kFirstInput, 1); };
  rules["lop3"] = [](Selector& s) { select_logic(s, static_cast<std::uint32_t>(s.operand(4).value), 3); };
  rules["cnot"] = [](Selector& s) { s.result(s.expand("ISETP.EQ.U32.AND P a0; SEL r # P", {s.words(1)})); };
  rules["shl"] = select_shl;
  rules["shr"] = select_shr;
  rules["shf"] = [](Selector& s) {
    s.result(s.op(s.has("l") ? "SHF.L.W.U32.HI" : "SHF.R.W.U32", {s.word(1), s.word(3), s.word(2)}));
  };
  rules["bfe"] = select_bfe;
  rules["bfi"] = select_bfi;
  rules["bfind"] = select_bfind;
  rules["popc"] = [](Selector& s) { select_counting(s, "POPC r a", "POPC t a0; POPC u a1; IADD3 r t u"); };
  rules["brev"] = [](Selector& s) { select_counting(s, "BREV r a", "BREV r0 a1; BREV r1 a0"); };
  rules["clz"] = [](Selector& s) {
    if (!s.is_wide()) return s.result(s.add(-s.op("FLO.U32", {s.word(1)}), Source::immediate(31)));
    s.result(s.expand("ISETP.NE.U32.AND P a1; SEL t a0 a1 P; FLO.U32 t t; IADD3 u t #; IADD3 r t #; SEL r r u P",
                      {s.words(1)}));
  };
  rules["prmt"] = [](Selector& s) { s.result(s.op("PRMT", {s.word(1), s.word(3), s.word(2)})); };
  rules["bmsk"] = [](Selector& s) { s.result(s.op("BMSK", s.inputs())); };
  rules["szext"] = [](Selector& s) { s.result(s.op("SGXT", s.inputs())); };
  rules["fns"] = [](Selector& s) {  // a binary search, of five steps
    Words found = s.words(2);
    for (int step = 0; step < 5; ++step) {
      found = s.expand("BMSK m a #; LOP3.LUT m m b; POPC m m; ISETP.LT.AND P m c; IADD3 r a # P",
                       {found, s.words(1), s.words(3)});
    }
    s.result(found);
  };
}

}  // namespace warpsim::ptx::lowering
