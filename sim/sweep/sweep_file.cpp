#include "sim/sweep/sweep_file.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <map>
#include <set>

#include "sim/config/load.h"
#include "sim/config/values.h"
#include "sim/results/stored_text.h"
#include "sim/sweep/axes.h"
#include "traces/base/text_file.h"

namespace warpsim::sweep {
namespace {

std::span<const TomlNode> list_at(const TomlNode& table, std::string_view key) {
  const TomlNode* node = table.find(key);
  return node != nullptr ? node->list() : std::span<const TomlNode>{};
}

std::vector<std::string> words_at(const TomlNode& table, std::string_view key) {
  std::vector<std::string> words;
  for (const TomlNode& word : list_at(table, key)) {
    words.push_back(word.is_number() ? plain_text(word.scalar) : word.text());
  }
  return words;
}

SweepWorkload parse_workload(const TomlNode& node) {
  const bool detailed = node.kind == TomlNode::Kind::table;
  const TomlNode& path = detailed ? node.at("path") : node;
  if (std::error_code ignored; !exists(path.path(), ignored)) {
    path.refuse(fmt::format("there is no workload {}; paths are relative to the sweep file", path.path().string()));
  }
  SweepWorkload workload{path.text(), path.path(), {.output = "/dev/null"}};
  if (!detailed) return workload;
  node.allow_only({"path", "name", "args", "nvcc_flags"});
  workload.options.arguments = words_at(node, "args");
  workload.options.nvcc_flags = words_at(node, "nvcc_flags");
  for (const auto* words : {&workload.options.nvcc_flags, &workload.options.arguments}) {
    for (const std::string& word : *words) workload.name += ' ' + word;
  }
  if (const TomlNode* name = node.find("name")) workload.name = name->text();
  return workload;
}

// The list, with each pattern replaced by the files that it matches, in the order of their names.
TomlNode with_patterns_expanded(const TomlNode& list) {
  TomlNode expanded = list;
  expanded.kind = TomlNode::Kind::array;
  expanded.children.clear();
  for (const TomlNode& node : list.list()) {
    std::error_code ignored;
    if (!node.is<std::string>() || node.text().find_first_of("*?[") == std::string::npos ||
        exists(node.path(), ignored)) {
      expanded.children.push_back(node);
      continue;
    }
    const std::filesystem::path pattern = node.path();
    const std::string folder = node.text().substr(0, node.text().size() - pattern.filename().string().size());
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(absolute(pattern).parent_path(), ignored)) {
      const std::string name = entry.path().filename();
      if (fnmatch(pattern.filename().c_str(), name.c_str(), FNM_PERIOD) == 0 && !equivalent(entry, *node.file, ignored))
        names.insert(name);
    }
    if (names.empty())
      node.refuse(fmt::format("no file matches {}; only a path's last part may be a pattern", pattern.string()));
    for (const std::string& name : names) expanded.children.emplace_back(node).scalar = folder + name;
  }
  return expanded;
}

SweepGpu parse_gpu(const TomlNode& node) {
  const bool preset = is_preset(node.text());
  try {
    Config config = load_config(preset ? node.text() : node.path().string());
    return {preset ? config.name : node.text(), std::move(config)};
  } catch (const InputError& error) {
    node.refuse(error.what());
  }
}

template <typename Item>
std::vector<Item> parse_distinct(const TomlNode& list, Item (*parse)(const TomlNode&)) {
  std::vector<Item> items;
  for (const TomlNode& node : list.list()) {
    const std::string& name = items.emplace_back(parse(node)).name;
    if (std::ranges::count(items, name, &Item::name) > 1)
      node.refuse(fmt::format("{} lists '{}' twice", list.key, name));
  }
  if (items.empty()) list.refuse(fmt::format("{} is empty; list at least one", list.key));
  return items;
}

// A table of [[exclude]] or [baseline]: a point matches if each key has one of the values listed.
class Filter {
 public:
  Filter(const TomlNode& table, const Sweep& sweep) : sweep_(sweep) {
    for_each_key(table, [this](const std::string& key, const TomlNode& node) { add(key, node); });
    if (allowed_.empty()) table.refuse(fmt::format("{} needs at least one key", table.key));
  }

  [[nodiscard]] bool matches(const Point& point) const {
    return std::ranges::all_of(allowed_, [&](const auto& entry) {
      return std::ranges::count(entry.second, value_at(point, entry.first)) > 0;
    });
  }

 private:
  void add(const std::string& key, const TomlNode& node) {
    std::vector<Value>& values = allowed_[key];
    if (key == "workload" || key == "gpu") {
      for (const TomlNode& name : node.list()) {
        values.emplace_back(key == "gpu" && is_preset(name.text()) ? lower_case(name.text()) : name.text());
      }
    } else if (std::ranges::count(sweep_.variants.front(), key, &Setting::key) == 0) {
      node.refuse(fmt::format("{} is not an axis of this sweep; use an axis, workload or gpu", key));
    } else {
      std::ranges::transform(parse_values(key, node), std::back_inserter(values), meaning_of);
    }
  }

  [[nodiscard]] Value value_at(const Point& point, const std::string& key) const {
    if (key == "workload") return sweep_.workloads[point.workload].name;
    if (key == "gpu") return sweep_.gpus[point.gpu].name;
    return meaning_of(*std::ranges::find(sweep_.variants[point.variant], key, &Setting::key));
  }

  const Sweep& sweep_;
  std::map<std::string, std::vector<Value>> allowed_;
};

void add_points(const TomlNode& root, Sweep& sweep) {
  const std::size_t variants = sweep.variants.size(), gpus = sweep.gpus.size();
  const std::size_t count = sweep.workloads.size() * gpus * variants;
  if (count > kMostPoints)
    root.refuse(fmt::format("{} points pass the limit of {}; split the sweep", count, kMostPoints));
  for (std::size_t at = 0; at < count; ++at)
    sweep.points.push_back({at / variants / gpus, at / variants % gpus, at % variants});

  // Each is judged on the whole list, as two may well cover the same point.
  std::vector<Filter> filters;
  for (const TomlNode& table : list_at(root, "exclude")) {
    const Filter& filter = filters.emplace_back(table, sweep);
    if (root.find("sample") == nullptr &&
        std::ranges::none_of(sweep.points, [&](const Point& point) { return filter.matches(point); })) {
      table.refuse("this exclusion matches no point; check its values");
    }
  }
  for (const Filter& filter : filters)
    std::erase_if(sweep.points, [&](const Point& point) { return filter.matches(point); });
  if (sweep.points.empty()) root.refuse("the exclusions leave no point");
}

void choose_baselines(const TomlNode& root, Sweep& sweep) {
  const TomlNode* table = root.find("baseline");
  const std::optional<Filter> filter =
      table != nullptr ? std::optional<Filter>(std::in_place, *table, sweep) : std::nullopt;
  std::map<std::size_t, std::size_t> of_workload;
  for (std::size_t number = 0; const Point& point : sweep.points) {
    if (!filter || filter->matches(point)) of_workload.emplace(point.workload, number);
    ++number;
  }
  for (Point& point : sweep.points) {
    if (table != nullptr && !of_workload.contains(point.workload)) {
      table->refuse(fmt::format("the baseline matches no point of {}", sweep.workloads[point.workload].name));
    }
    point.baseline = of_workload.at(point.workload);
  }
}

std::vector<Setting> parse_fixed(const TomlNode& table, const Variant& axes) {
  std::vector<Setting> fixed;
  for_each_key(table, [&](const std::string& key, const TomlNode& node) {
    if (std::ranges::count(axes, key, &Setting::key) > 0) node.refuse(fmt::format("{} is also an axis; keep one", key));
    collect_settings(node, key, fixed);
  });
  return fixed;
}

// A value goes on an #SBATCH line, so it must be one plain word.
std::string slurm_word(const TomlNode& node) {
  std::string word = node.is<std::int64_t>() ? plain_text(node.scalar) : node.text();
  const auto plain = [](char letter) {
    return letter > ' ' && std::string_view("\"'\\#;`$").find(letter) == std::string_view::npos;
  };
  if (word.empty() || !std::ranges::all_of(word, plain)) {
    node.refuse(
        fmt::format("{} must be one word as sbatch takes it, such as \"short\", \"1:30:00\" or \"4G\"", node.key));
  }
  return word;
}

SlurmSettings parse_slurm(const TomlNode& table) {
  table.allow_only({"partition", "time", "memory", "account", "qos", "options", "throttle", "tasks", "cpus"});
  SlurmSettings slurm;
  using Names = std::pair<std::string_view, std::string_view>;
  for (const auto& [key, option] : {Names{"partition", "partition"}, Names{"time", "time"}, Names{"memory", "mem"},
                                    Names{"account", "account"}, Names{"qos", "qos"}}) {
    if (const TomlNode* node = table.find(key))
      slurm.options.push_back(fmt::format("--{}={}", option, slurm_word(*node)));
  }
  for (const TomlNode& option : list_at(table, "options")) slurm.options.push_back(slurm_word(option));
  if (const TomlNode* node = table.find("throttle"))
    slurm.throttle = static_cast<unsigned>(node->whole(0, kMostPoints));
  if (const TomlNode* node = table.find("tasks")) slurm.tasks = static_cast<unsigned>(node->whole(1, kMostPoints));
  if (const TomlNode* node = table.find("cpus")) slurm.cpus = static_cast<unsigned>(node->whole(1, 4096));
  return slurm;
}

void parse_run_options(const TomlNode& root, Sweep& sweep) {
  if (const TomlNode* node = root.find("by_unit")) sweep.session.engine.counts_by_unit = node->flag();
  if (const TomlNode* node = root.find("cold")) sweep.session.engine.cold = node->flag();
  if (const TomlNode* node = root.find("max_cycles")) sweep.session.engine.max_cycles = node->whole(0, kNever);
  if (const TomlNode* node = root.find("max_seconds")) {
    sweep.max_seconds = node->number();
    if (!(sweep.max_seconds >= 0)) node->refuse("max_seconds must be 0 or more");
  }
  sweep.session.selection.kernels = words_at(root, "kernels");
}

}  // namespace

Sweep read_sweep(const std::filesystem::path& path) {
  Sweep sweep{.name = stored_text(path.stem().string()), .file = path, .definition = read_text(path, kLargestTomlFile)};
  const TomlNode root = parse_toml(sweep.definition, path.string());
  if (root.find("ptx") != nullptr) root.refuse("this is a launch file; list it under `workloads` in a sweep file");
  root.allow_only({"workloads", "gpus", "axes", "together", "exclude", "sample", "baseline", "set", "name", "cold",
                   "by_unit", "kernels", "max_cycles", "max_seconds", "slurm"});
  if (const TomlNode* name = root.find("name")) sweep.name = name->text();
  if (sweep.name.empty() || sweep.name.find('\0') != std::string::npos) root.refuse("the sweep needs a name");
  sweep.workloads = parse_distinct(with_patterns_expanded(root.at("workloads")), parse_workload);
  const TomlNode* gpus = root.find("gpus");
  sweep.gpus =
      gpus != nullptr ? parse_distinct(*gpus, parse_gpu) : std::vector<SweepGpu>{{"v100", load_config("v100")}};

  const std::vector<Axis> axes = parse_axes(root);
  for (const Axis& axis : axes)
    std::ranges::transform(axis.front(), std::back_inserter(sweep.axes.emplace_back()), &Setting::key);
  sweep.variants = choose_variants(root, axes);
  if (const TomlNode* table = root.find("set")) sweep.fixed = parse_fixed(*table, sweep.variants.front());
  add_points(root, sweep);
  choose_baselines(root, sweep);
  parse_run_options(root, sweep);
  if (const TomlNode* table = root.find("slurm")) sweep.slurm = parse_slurm(*table);
  return sweep;
}

}  // namespace warpsim::sweep
