// Floating-point operands and modifiers, which arithmetic, comparisons and conversions share.
#pragma once

#include "traces/sass/translator.h"

namespace warpsim::sass {

// The operand with its signs applied. `type` is "f32", "f64", or "f16" or "bf16" for one half of a register.
Text float_value(Translator& t, Operand operand, std::string_view type);
inline Text next_float(Translator& t, std::string_view type) { return float_value(t, t.next(), type); }
// Two halves, arranged as their suffix says. `type` is "f16x2" or "bf16x2".
Text next_halves(Translator& t, std::string_view type, bool keeps_absolute = true);
Text take_pair_type(Translator& t);

// ".rn" unless it says otherwise.
Text take_rounding(Translator& t);
// .ftz and .sat.
Text take_float_flags(Translator& t);

}  // namespace warpsim::sass
