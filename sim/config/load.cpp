#include "sim/config/load.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "sim/config/embedded.h"
#include "sim/config/gpgpusim_options.h"
#include "sim/config/layer.h"
#include "sim/config/sealed.h"
#include "sim/config/values.h"
#include "traces/base/error.h"
#include "traces/base/text_file.h"

namespace warpsim {

std::span<const EmbeddedFile> preset_files();

namespace {

namespace fs = std::filesystem;

constexpr std::string_view kRootPreset = "v100";

const EmbeddedFile* find_preset(std::string_view gpu) {
  const auto found = std::ranges::find(preset_files(), lower_case(trimmed(gpu)), &EmbeddedFile::name);
  return found == preset_files().end() ? nullptr : &*found;
}

TomlNode parse_preset(const EmbeddedFile& preset) {
  return parse_toml(preset.text, fmt::format("preset {}", preset.name));
}

// `place` starts a message.
TomlNode open_gpu(std::string_view gpu, const fs::path& path, std::string_view place) {
  if (const EmbeddedFile* preset = find_preset(gpu)) return parse_preset(*preset);
  if (std::error_code ignored; exists(path, ignored)) {
    const std::string text = read_text(path, kLargestTomlFile);
    if (!is_gpgpusim_config(text)) return parse_toml(text, path.string());
    throw InputError(
        fmt::format("{0}{1} is a config of GPGPU-Sim; convert it with `warpsim config import {1} > gpu.toml`", place,
                    path.string()));
  }
  throw InputError(fmt::format("{}'{}' is neither a file nor a preset; the presets are: {}", place, gpu,
                               fmt::join(preset_names(), ", ")));
}

bool same_file(const TomlNode& one, const TomlNode& other) {
  std::error_code ignored;
  return *one.file == *other.file || fs::equivalent(*one.file, *other.file, ignored);
}

// The GPU's file, its base, and so on to the root preset.
std::vector<TomlNode> base_chain(std::string_view gpu) {
  TomlNode root = parse_preset(*find_preset(kRootPreset));
  std::vector<TomlNode> chain;
  if (find_preset(gpu) != find_preset(kRootPreset)) chain.push_back(open_gpu(gpu, gpu, ""));
  while (const TomlNode* base = chain.empty() ? nullptr : chain.back().find("base")) {
    if (find_preset(base->text()) == find_preset(kRootPreset)) break;
    TomlNode next = open_gpu(base->text(), base->path(), base->place() + ": base ");
    if (std::ranges::any_of(chain, [&](const TomlNode& seen) { return same_file(seen, next); })) {
      base->refuse(
          fmt::format("base '{}' leads back to this file, in a cycle; end the chain with a preset", base->text()));
    }
    if (chain.size() == kLongestBaseChain) {
      base->refuse(fmt::format("the chain of base files passes the limit of {}; merge some", kLongestBaseChain));
    }
    chain.push_back(std::move(next));
  }
  chain.push_back(std::move(root));
  return chain;
}

std::vector<Setting> settings_of(const TomlNode& file) {
  if (file.entries().empty()) file.refuse(R"(the file sets nothing; if that is meant, write base = "v100")");
  if (const TomlNode* sealed = file.find("sealed")) {
    if (file.entries().size() > (file.find("base") != nullptr ? 2 : 1)) {
      sealed->refuse("a sealed file takes no other key but base; remove them");
    }
    if (const TomlNode* base = file.find("base"); base != nullptr && !is_preset(base->text())) {
      base->refuse("the base of a sealed file is the preset that it was made from");
    }
    return unseal(*sealed);
  }
  std::vector<Setting> settings;
  for (const TomlNode& entry : file.entries()) {
    if (lower_case(entry.key) != "base") collect_settings(entry, entry.key, settings);
  }
  // TOML itself tells `L2.size` from `l2.size`.
  std::map<std::string, const Setting*> seen;
  for (const Setting& setting : settings) {
    const auto [first, is_new] = seen.emplace(lower_case(trimmed(setting.key)), &setting);
    if (is_new) continue;
    throw InputError(
        fmt::format("{}: {} is also set at {}; keep one", setting.place, setting.key, first->second->place));
  }
  return settings;
}

void apply_described(DescribedConfig& described, const std::vector<Setting>& layer) {
  if (layer.empty()) return;
  const Config before = described.config;
  apply_layer(described.config, layer);
  for (const auto& [key, info] : declared_params()) {
    if (described.config.get(key) != before.get(key))
      described.origins[key] = "follows the inner levels and the clocks";
  }
  for (const Setting& setting : layer) described.origins[param_named(setting.key).key] = setting.origin;
}

}  // namespace

DescribedConfig describe_config(std::string_view gpu, const std::vector<std::string>& assignments) {
  DescribedConfig described;
  const std::vector<TomlNode> chain = base_chain(gpu);
  for (std::size_t link = chain.size(); link-- > 0;) apply_described(described, settings_of(chain[link]));

  std::vector<Setting> overrides;
  overrides.reserve(assignments.size());
  for (const std::string& assignment : assignments) overrides.push_back(parse_setting(assignment));
  apply_described(described, overrides);

  described.config.name = is_preset(gpu) ? find_preset(gpu)->name : gpu;
  try {
    described.config.check();
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}{}: {}", described.config.name, overrides.empty() ? "" : " with --set", error.what()));
  }
  return described;
}

Config load_config(std::string_view gpu, const std::vector<std::string>& assignments) {
  return describe_config(gpu, assignments).config;
}

std::string base_preset(std::string_view gpu) {
  if (const EmbeddedFile* preset = find_preset(gpu)) return std::string(preset->name);
  for (const TomlNode& file : base_chain(gpu)) {
    const TomlNode* base = file.find("base");
    if (base != nullptr && is_preset(base->text())) return base_preset(base->text());
  }
  return std::string(kRootPreset);
}

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& preset : preset_files()) names.emplace_back(preset.name);
  return names;
}

bool is_preset(std::string_view gpu) { return find_preset(gpu) != nullptr; }

std::vector<Config> load_presets() {
  std::vector<Config> presets;
  for (const EmbeddedFile& preset : preset_files()) presets.push_back(load_config(preset.name));
  return presets;
}

}  // namespace warpsim
