// Numbers and units as profilers print them, in any locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "tools/validate/profile/profile.h"

namespace warpsim::validate {

// A value split into its number and whatever follows it: "1 234,5GB/s" gives "1234,5" and "GB/s".
struct Spelling {
  std::string digits;  // with its sign, points, commas and exponent; "" if the value is not a number
  std::string_view suffix;
};
Spelling spelling_of(std::string_view value);

// Nothing if the points and commas do not fit the mark. An unknown mark reads as a point.
std::optional<double> parse_number(std::string_view digits, DecimalMark mark);

// The only mark that `digits` can be read with, or unknown. `whole` says that the quantity has no fraction.
DecimalMark mark_shown_by(std::string_view digits, bool whole);
// Whether the two marks give different values, as for "1,200".
bool is_ambiguous(std::string_view digits);

// The factor that turns a value into the base unit, or nothing for a unit that is not known.
std::optional<double> scale_of(std::string_view unit);

// "(256, 1, 1)"; missing dimensions are 1.
std::optional<Extent> parse_extent(std::string_view text);
std::optional<std::uint64_t> parse_count(std::string_view text);

}  // namespace warpsim::validate
