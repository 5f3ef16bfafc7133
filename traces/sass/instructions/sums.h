// Integer sums with carries, which IADD3, LEA and IMAD.X all are.
#pragma once

#include "traces/sass/translator.h"

namespace warpsim::sass {

// -a is ~a + 1, where the 1 can carry. Above the lowest word, a subtraction has ~a alone.
struct Term {
  Text value = "0";
  bool negated = false, inverted = false;
};

// Moves the operand's signs to the term, whose value is left to the caller.
Term take_signs(Operand& operand);
Term term_of(Translator& t, Operand operand);

struct Sum {
  std::array<Term, 3> terms{};
  std::array<Text, 2> carries_in{"0", "0"};
  std::array<Text, 2> carries_out{Text(kSink), Text(kSink)};
};
// Two 16-bit integers, with the operand's sign applied to each.
Text next_short_pair(Translator& t);
void emit_sum(Translator& t, const Text& result, const Sum& sum);

}  // namespace warpsim::sass
