#include "sim/config/layer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "sim/config/retired_keys.h"
#include "sim/config/sealed.h"
#include "sim/config/values.h"
#include "traces/base/error.h"
#include "traces/base/text_file.h"

namespace warpsim {
namespace {

// Load-to-use latencies in SM cycles, innermost first.
constexpr auto kLevels =
    std::to_array<std::string_view>({"l1.latency", "l2.latency", "dram.latency", "tlb.miss_latency"});
constexpr std::string_view kSmClock = "sm.clock_mhz";
constexpr std::string_view kL2Clock = "l2.clock_mhz";

using Named = std::map<std::string_view, const Setting*>;

template <typename Action>
void at_place(const Setting* setting, Action action) {
  try {
    action();
  } catch (const InputError& error) {
    if (setting == nullptr || setting->place.empty()) throw;
    throw InputError(fmt::format("{}: {}", setting->place, error.what()));
  }
}

double number(const Config& config, std::string_view key) { return as_number(config.get(key)); }

// What a level adds to the one before it, in the new SM clock. L2's share counts in L2's clock, the others in time.
double carried_increment(const Config& before, const Config& after, std::size_t level) {
  const double inner = number(before, kLevels[level - 1]), increment = number(before, kLevels[level]) - inner;
  const double clocks = number(after, kSmClock) / number(before, kSmClock), same_time = increment * clocks;
  // A page walk reads DRAM too, so it gains or loses what DRAM does.
  if (level == 3 && increment >= inner) return same_time - inner * clocks + number(after, kLevels[level - 1]);
  return level == 1 ? same_time * (number(before, kL2Clock) / number(after, kL2Clock)) : same_time;
}

void settle_latencies(const Config& before, Config& config, const Named& named) {
  for (std::size_t level = 0; level < kLevels.size(); ++level) {
    const ParamInfo& info = param_named(kLevels[level]);
    const double inner = level == 0 ? 0 : number(config, kLevels[level - 1]);
    if (const auto found = named.find(info.key); found != named.end()) {
      at_place(found->second, [&] {
        config.set(info.key, interpret(info, found->second->written, number(config, kSmClock)));
        if (number(config, info.key) >= inner) return;
        throw InputError(fmt::format("{0} is {1}, below {2} ({3}), which it includes; raise {0} or lower {2}", info.key,
                                     number(config, info.key), kLevels[level - 1], inner));
      });
    } else if (level > 0) {
      const double latency = inner + carried_increment(before, config, level);
      if (latency != number(before, info.key)) config.set(info.key, interpret(info, std::round(latency)));
    }
  }
}

void convert_retired_keys(Config& config, const Named& named) {
  for (const auto& [key, setting] : named) {
    const RetiredKey* const retired = find_retired_key(key);
    if (retired == nullptr) continue;
    at_place(setting, [&, written = setting->written] {
      if (named.contains(retired->successor)) {
        throw InputError(
            fmt::format("{} has replaced {}; set only one of them", retired->successor, retired->info.key));
      }
      config.set(retired->successor, retired->convert(interpret(retired->info, written), config));
    });
  }
}

}  // namespace

Setting parse_setting(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    throw InputError(fmt::format("--set {}: write it as KEY=VALUE, such as --set l2.size=3MiB", assignment));
  }
  std::string_view value = trimmed(assignment.substr(equals + 1));
  if (value.size() >= 2 && (value.front() == '"' || value.front() == '\'') && value.back() == value.front()) {
    value = value.substr(1, value.size() - 2);
  }
  return {std::string(assignment.substr(0, equals)), std::string(value), "--set", "--set"};
}

void collect_settings(const TomlNode& node, const std::string& key, std::vector<Setting>& settings) {
  switch (node.kind) {
    case TomlNode::Kind::scalar:
      settings.push_back({key, node.scalar, node.place(), node.comment.empty() ? node.place() : node.comment});
      break;
    case TomlNode::Kind::table:
      for (const TomlNode& entry : node.children) {
        collect_settings(entry, key.empty() ? entry.key : fmt::format("{}.{}", key, entry.key), settings);
      }
      break;
    case TomlNode::Kind::array:
      node.refuse(fmt::format("{} takes one value, not a list; a sweep file's [axes] take lists", key));
  }
}

bool is_load_latency(std::string_view key) { return std::ranges::find(kLevels, key) != kLevels.end(); }

void apply_layer(Config& config, std::span<const Setting> layer) {
  if (!layer.empty()) at_place(&layer.front(), [&] { require_unsealed(config, "changed"); });
  Config after = config;
  Named named;
  for (const Setting& setting : layer) {
    at_place(&setting, [&] {
      const ParamInfo& info = param_named(setting.key);
      named[info.key] = &setting;
      if (!is_load_latency(info.key) && find_retired_key(info.key) == nullptr)
        after.set(info.key, interpret(info, setting.written));
    });
  }
  convert_retired_keys(after, named);
  settle_latencies(config, after, named);
  config = std::move(after);
}

}  // namespace warpsim
