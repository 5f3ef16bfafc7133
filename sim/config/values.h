// Config values as people write them: with units, in any letter case.
#pragma once

#include <string>
#include <string_view>

#include "models/core/config.h"

namespace warpsim {

// The declaration of a key in any letter case. Throws InputError, suggesting the nearest key.
const ParamInfo& param_named(std::string_view key);

// What was written, as the parameter's own type and unit. `clock_mhz` turns a time into cycles.
// Throws InputError naming the key. Ranges are left to Config::set.
Value interpret(const ParamInfo& info, const Value& written, double clock_mhz = 0);

// A number of either type.
double as_number(const Value& value);

// With no unit added.
std::string plain_text(const Value& value);

// "6 MiB", "gto", "0.25": `interpret` gives the same value back.
std::string format_value(const ParamInfo& info, const Value& value);

}  // namespace warpsim
