// Writes what a fit found as a config file.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/config/layer.h"

namespace warpsim::calibrate {

double to_four_digits(double value);

// Throws InputError if `path` is the base itself, which the new file would replace, or cannot be made.
void check_output(const std::filesystem::path& path, const std::string& base);

// `base` is a preset or a file. `overrides` are --set assignments, kept where `settings` do not replace them.
void write_config(const std::filesystem::path& path, const std::string& title, const std::string& base,
                  const std::vector<std::string>& overrides, const std::vector<Setting>& settings);

}  // namespace warpsim::calibrate
