// Configs from presets, TOML files and KEY=VALUE overrides.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "models/core/config.h"

namespace warpsim {

inline constexpr unsigned kLongestBaseChain = 32;

// `gpu` is a preset, in any letter case, or a file. Throws InputError with the file, line and key.
Config load_config(std::string_view gpu, const std::vector<std::string>& assignments = {});

struct DescribedConfig {
  Config config;
  std::map<std::string_view, std::string> origins;  // of each key that some layer set or moved
};

// The same, with where each value comes from.
DescribedConfig describe_config(std::string_view gpu, const std::vector<std::string>& assignments = {});

// The first preset in the chain of `base` files.
std::string base_preset(std::string_view gpu);

std::vector<std::string> preset_names();
bool is_preset(std::string_view gpu);
std::vector<Config> load_presets();

}  // namespace warpsim
