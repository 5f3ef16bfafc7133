// Mystery GPUs for teaching: configs that run like any other, but whose values must be measured.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/config/layer.h"

namespace warpsim {

// What tables and listings show in place of such a value.
inline constexpr std::string_view kHiddenValue = "hidden";

bool is_hidden(const Config& config, std::string_view key);

// Throws InputError if the config hides any key: what a change does, or why it is refused, would give values away.
// `action` completes "it cannot be".
void require_unsealed(const Config& config, std::string_view action);

// A config file that gives `config`, and hides the keys in which it differs from the preset `base`.
// The file is scrambled against a glance, not encrypted.
std::string seal(const Config& config, const Config& base);

// The settings in the `sealed` entry of such a file. Throws InputError if it is damaged.
std::vector<Setting> unseal(const TomlNode& entry);

}  // namespace warpsim
