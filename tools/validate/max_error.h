// The option that turns a comparison with a real card into a check.
#pragma once

#include <optional>

#include "tools/cli/command.h"

namespace warpsim::validate {

inline constexpr cli::Option kMaxError{
    .names = "--max-error", .value = "PERCENT", .help = "Exit with status 1 if the mean error is above this"};

// 0.07 for "7" or "7%". Throws InputError.
std::optional<double> max_error(const cli::Arguments& arguments);

// The exit status; it says so if the error is above the limit.
int check_max_error(double error, std::optional<double> limit);

}  // namespace warpsim::validate
