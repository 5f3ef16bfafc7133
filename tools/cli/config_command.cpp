#include <fmt/format.h>

#include <span>

#include "models/core/policy.h"
#include "sim/config/gpgpusim_import.h"
#include "sim/config/print.h"
#include "sim/config/sealed.h"
#include "sim/config/values.h"
#include "sim/results/print_table.h"
#include "tools/cli/options.h"
#include "traces/base/text_file.h"
#include "traces/base/toml_document.h"

namespace warpsim::cli {
namespace {

constexpr Option kWhich{.names = "GPU", .help = "The same as --gpu"};
constexpr Option kImported{.names = "FILE", .help = "A gpgpusim.config", .required = true};
constexpr Option kFilter{.names = "TEXT", .help = "Only keys that contain this"};

void print(const Arguments& arguments, const Table& table) {
  fmt::print("{}", format_table(table, table_format_named(arguments.text(kFormat))));
}

int list(const Arguments& arguments) {
  Table table{{"preset", "gpu.name", "sm.count", "sm.clock_mhz", "l2.size", "dram.bandwidth_gbs"}};
  for (const Config& preset : load_presets()) {
    Row& row = table.rows.emplace_back(Row{preset.name});
    for (const std::string& key : std::span(table.columns).subspan(1)) {
      row.emplace_back(format_value(param_named(key), preset.get(key)));
    }
  }
  print(arguments, table);
  return kSuccess;
}

std::string chosen_gpu(const Arguments& arguments) {
  if (arguments.has(kWhich) && arguments.has(kGpu)) throw InputError("give either GPU or --gpu, not both");
  return arguments.text(arguments.has(kWhich) ? kWhich : kGpu);
}

int show(const Arguments& arguments) {
  fmt::print("{}", to_toml(describe_config(chosen_gpu(arguments), arguments.list(kSet))));
  return kSuccess;
}

int print_sealed(const Arguments& arguments) {
  const std::string gpu = chosen_gpu(arguments);
  fmt::print("{}", seal(load_config(gpu, arguments.list(kSet)), load_config(base_preset(gpu))));
  return kSuccess;
}

int print_imported(const Arguments& arguments) {
  const std::string file = arguments.text(kImported);
  fmt::print("{}", import_gpgpusim_config(read_text(file, kLargestTomlFile), file));
  fmt::print(
      stderr,
      "warpsim: the end of the config lists what was not carried over, which includes the latencies of memory\n");
  return kSuccess;
}

int keys(const Arguments& arguments) {
  const Config config = load_config(arguments.text(kGpu));
  const std::string filter = lower_case(arguments.text(kFilter));
  Table table{{"key", config.name, "unit", "allowed", "meaning"}};
  for (const auto& [key, info] : declared_params()) {
    if (key.find(filter) == std::string_view::npos) continue;
    const std::string value = is_hidden(config, key) ? std::string(kHiddenValue) : format_value(info, config.get(key));
    table.rows.push_back(
        {std::string(key), value, std::string(name_of(info.unit)), allowed_values(info), std::string(info.doc)});
  }
  if (table.rows.empty()) param_named(filter);  // refuses, and suggests the nearest
  print(arguments, table);
  return kSuccess;
}

int policies(const Arguments& arguments) {
  Table table{{"kind", "name", "meaning"}};
  for (const PolicyInfo& policy : declared_policies()) {
    table.rows.push_back({std::string(policy.kind), std::string(policy.name), std::string(policy.doc)});
  }
  print(arguments, table);
  return kSuccess;
}

const RegisterCommand kConfig{{.name = "config",
                               .summary = "List the presets, show a config, or describe the keys",
                               .example = "warpsim config show h100"}};

const RegisterCommand kListCommand{{.name = "config list",
                                    .summary = "List the built-in GPUs",
                                    .example = "warpsim config list",
                                    .options = {kFormat},
                                    .run = list}};

const RegisterCommand kShowCommand{{.name = "config show",
                                    .summary = "Print a whole config as TOML, with where each value comes from",
                                    .example = "warpsim config show v100 --set l2.latency=250 > mine.toml",
                                    .options = {kWhich, kGpu, kSet, kPlugin},
                                    .run = show}};

const RegisterCommand kSealCommand{
    {.name = "config seal",
     .summary = "Print a mystery GPU for students: a config file whose changes no command shows",
     .example = "warpsim config seal v100 --set l2.latency=250 --set l2.size=2MiB > mystery.toml",
     .options = {kWhich, kGpu, kSet, kPlugin},
     .run = print_sealed}};

const RegisterCommand kImportCommand{{.name = "config import",
                                      .summary = "Print the config that is nearest to one of GPGPU-Sim or Accel-Sim",
                                      .example = "warpsim config import gpgpusim.config > mine.toml",
                                      .options = {kImported},
                                      .run = print_imported}};

const RegisterCommand kKeysCommand{{.name = "config keys",
                                    .summary = "Describe each key: its value, unit, range and meaning",
                                    .example = "warpsim config keys l2",
                                    .options = {kFilter, kGpu, kFormat, kPlugin},
                                    .run = keys}};

const RegisterCommand kPoliciesCommand{{.name = "config policies",
                                        .summary = "List the schedulers, replacement policies, prefetchers and hashes",
                                        .example = "warpsim config policies",
                                        .options = {kFormat, kPlugin},
                                        .run = policies}};

}  // namespace
}  // namespace warpsim::cli
