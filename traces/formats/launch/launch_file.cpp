#include "traces/formats/launch/launch_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "traces/base/error.h"
#include "traces/base/number.h"
#include "traces/base/output_file.h"
#include "traces/base/text_file.h"
#include "traces/sass/cubin.h"
#include "traces/stream/kernel_name.h"

namespace warpsim::formats {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kLargest32 = 0x7fffffff;
constexpr std::size_t kMostNamesListed = 20;
constexpr std::int64_t kMostPriority = 1000;

// Those that match in the most exact spelling that any does, or else in another letter case.
template <typename Named>
std::vector<const Named*> best_matches(std::string_view name, const std::vector<const Named*>& candidates) {
  constexpr std::size_t kSpellings = std::tuple_size_v<KernelSpellings>;
  std::map<std::size_t, std::vector<const Named*>> by_rank;
  for (const Named* candidate : candidates) {
    for (std::size_t rank = 0; const std::string& spelling : spellings_of(candidate->name)) {
      if (lower_case(spelling) == lower_case(name))
        by_rank[spelling == name ? rank : rank + kSpellings].push_back(candidate);
      ++rank;
    }
  }
  return by_rank.empty() ? std::vector<const Named*>{} : by_rank.begin()->second;
}

template <typename Named>
const Named& find_named(const TomlNode& node, std::string_view name, const std::vector<const Named*>& candidates,
                        std::string_view what) {
  if (const auto exact = std::ranges::find(candidates, name, &Named::name); exact != candidates.end()) return **exact;
  const std::vector<const Named*> found = best_matches(name, candidates);
  if (found.size() == 1) return *found.front();
  std::vector<std::string> names;
  for (const Named* one : found.empty() ? candidates : found) {
    if (names.size() < kMostNamesListed) names.push_back(demangled(one->name));
  }
  node.refuse(fmt::format("the PTX has {} {} '{}'; it has: {}", found.empty() ? "no" : "more than one", what, name,
                          names.empty() ? "none" : fmt::format("{}", fmt::join(names, "; "))));
}

const ptx::Function& find_kernel(const TomlNode& node, const ptx::Module& module) {
  std::vector<const ptx::Function*> kernels;
  for (const ptx::Function& function : module.functions) {
    if (function.is_kernel) kernels.push_back(&function);
  }
  return find_named(node, trimmed(node.text()), kernels, "kernel");
}

Buffer parse_variable(const TomlNode& table, const ptx::Module& module) {
  std::vector<const ptx::Variable*> variables;
  for (const ptx::Variable& variable : module.variables) {
    const bool on_device = variable.space == ptx::StateSpace::global || variable.space == ptx::StateSpace::constant;
    if (on_device && variable.bytes > 0) variables.push_back(&variable);
  }
  const ptx::Variable& variable = find_named(table, table.key, variables, "global or constant variable");
  Buffer buffer = parse_buffer(table, variable.bytes);
  buffer.variable = variable.name;
  return buffer;
}

Dim3 parse_size(const TomlNode& node) {
  std::array<std::uint32_t, 3> lengths{1, 1, 1};
  if (node.list().empty() || node.list().size() > lengths.size()) {
    node.refuse(fmt::format("{} must be [x], [x, y] or [x, y, z]", node.key));
  }
  std::ranges::transform(node.list(), lengths.begin(), [](const TomlNode& length) {
    return static_cast<std::uint32_t>(length.whole(1, kLargest32));
  });
  return {lengths[0], lengths[1], lengths[2]};
}

LaunchShape parse_shape(const TomlNode& table, const ptx::Function& kernel) {
  const auto whole = [&](std::string_view key, std::int64_t max) {
    const TomlNode* node = table.find(key);
    return node != nullptr ? std::optional(static_cast<std::uint32_t>(node->whole(0, max))) : std::nullopt;
  };
  const TomlNode* cluster = table.find("cluster");
  const TomlNode* cooperative = table.find("cooperative");
  return {.kernel = kernel.name,
          .grid = parse_size(table.at("grid")),
          .block = parse_size(table.at("block")),
          .cluster = cluster != nullptr ? parse_size(*cluster) : kernel.required_cluster.value_or(Dim3{}),
          .dynamic_shared_bytes = whole("shared_bytes", kLargest32).value_or(0),
          .registers = whole("registers", 65536).value_or(0),
          .carveout_percent = whole("carveout_percent", 100),
          .cooperative = cooperative != nullptr && cooperative->flag()};
}

std::vector<Argument> parse_arguments(const TomlNode& table, const ptx::Function& kernel,
                                      std::span<const Buffer> buffers) {
  const TomlNode* args = table.find("args");
  const std::span<const TomlNode> values = args != nullptr ? args->list() : std::span<const TomlNode>{};
  if (values.size() != kernel.parameters.size()) {
    std::vector<std::string_view> types;
    for (const ptx::Variable& parameter : kernel.parameters) types.push_back(ptx::name_of(parameter.type));
    (args != nullptr ? *args : table)
        .refuse(fmt::format("{} takes {} arguments ({}), but args has {}", short_kernel_name(kernel.name), types.size(),
                            fmt::join(types, ", "), values.size()));
  }
  std::vector<Argument> arguments;
  for (const TomlNode& value : values)
    arguments.push_back(parse_argument(value, kernel.parameters[arguments.size()], buffers));
  return arguments;
}

Launch parse_launch(const TomlNode& table, const LaunchFile& file) {
  table.allow_only({"kernel", "grid", "block", "args", "shared_bytes", "registers", "cluster", "cooperative",
                    "carveout_percent", "stream", "repeat"});
  const ptx::Function& kernel = find_kernel(table.at("kernel"), *file.module);
  Launch launch{table.place(), parse_shape(table, kernel), parse_arguments(table, kernel, file.buffers)};
  if (const TomlNode* node = table.find("stream")) launch.stream = static_cast<unsigned>(node->whole(0, kMostStreams));
  if (const TomlNode* node = table.find("repeat")) launch.repeat = node->whole(1, kMostLaunches);
  return launch;
}

void add_buffers(const TomlNode& root, LaunchFile& file) {
  if (const TomlNode* buffers = root.find("buffers")) {
    for (const TomlNode& table : buffers->entries()) file.buffers.push_back(parse_buffer(table));
  }
  if (const TomlNode* variables = root.find("variables")) {
    for (const TomlNode& table : variables->entries()) {
      if (std::ranges::count(file.buffers, table.key, &Buffer::name) > 0) {
        table.refuse(fmt::format("{} is also the name of a buffer; rename that one", table.key));
      }
      file.buffers.push_back(parse_variable(table, *file.module));
    }
  }
  for (const Buffer& buffer : file.buffers) {
    for (const std::optional<Contents>* contents : {&buffer.init, &buffer.expect}) {
      if (const auto* array = *contents ? std::get_if<ArrayFile>(&(*contents)->form) : nullptr)
        file.inputs.push_back(array->path());
    }
  }
}

void add_streams(const TomlNode& root, LaunchFile& file) {
  for (const Launch& launch : file.launches) {
    if (launch.stream != 0) file.streams.try_emplace(launch.stream);
  }
  const TomlNode* streams = root.find("streams");
  for (const TomlNode& table : streams != nullptr ? streams->entries() : std::span<const TomlNode>{}) {
    const auto found = file.streams.find(number_from<unsigned>(table.key).value_or(0));
    if (found == file.streams.end()) {
      table.refuse(fmt::format("[streams.{}] must have the number of a stream that a launch names, from 1", table.key));
    }
    table.allow_only({"priority", "blocking"});
    StreamSettings& stream = found->second;
    if (const TomlNode* node = table.find("priority"))
      stream.priority = static_cast<int>(node->whole(-kMostPriority, kMostPriority));
    if (const TomlNode* node = table.find("blocking")) stream.blocking = node->flag();
  }
}

void refuse_saving_over_inputs(const LaunchFile& file) {
  std::vector<fs::path> taken(file.inputs.size());
  std::ranges::transform(file.inputs, taken.begin(),
                         [](const fs::path& path) { return weakly_canonical(absolute(path)); });
  for (const Buffer& buffer : file.buffers) {
    if (buffer.save.empty()) continue;
    taken.push_back(weakly_canonical(absolute(buffer.save)));
    if (std::ranges::count(taken, taken.back()) == 1) continue;
    throw InputError(
        fmt::format("{}: saving {} would overwrite {}, which this launch file also uses; choose another name",
                    buffer.place, buffer.name, buffer.save.string()));
  }
}

constexpr std::uint64_t kLargestCubin = std::uint64_t{1} << 30;

void refuse_other_kinds(const TomlNode& root) {
  if (root.find("workloads") != nullptr) root.refuse("this is a sweep file; give it to `warpsim sweep`");
  if (root.find("base") != nullptr) root.refuse("this is a config; give it to --gpu");
}

}  // namespace

LaunchFile read_launch_file(const fs::path& path, const CubinReader& read_cubin) {
  const TomlNode root = read_toml(path);
  refuse_other_kinds(root);
  root.allow_only({"ptx", "cubin", "buffers", "variables", "streams", "launch"});
  const bool has_cubin = root.find("cubin") != nullptr;
  if (has_cubin && root.find("ptx") != nullptr) root.at("cubin").refuse("give either ptx or cubin, not both");
  const std::string_view key = has_cubin ? "cubin" : "ptx";
  const fs::path code = root.at(key).path();
  if (std::error_code ignored; !is_regular_file(code, ignored)) {
    root.at(key).refuse(
        fmt::format("there is no file {}; {} is a path relative to the launch file", code.string(), key));
  }
  if (has_cubin != sass::is_cubin(head_of(code))) {
    root.at(key).refuse(has_cubin
                            ? fmt::format("{} is not a cubin; make one with nvcc -cubin", code.string())
                            : fmt::format("{} is a cubin; name it with cubin = in place of ptx =", code.string()));
  }
  LaunchFile file{
      .module = has_cubin ? read_cubin(read_bytes(code, kLargestCubin), code.string())
                          : std::make_shared<const ptx::Module>(ptx::parse_module(read_text(code), code.string())),
      .inputs = {path, code}};
  add_buffers(root, file);
  refuse_saving_over_inputs(file);

  std::uint64_t launches = 0;
  for (const TomlNode& table : root.at("launch").list()) {
    launches += file.launches.emplace_back(parse_launch(table, file)).repeat;
    if (launches > kMostLaunches) table.refuse(fmt::format("more launches than the limit of {}", kMostLaunches));
  }
  if (launches == 0) root.at("launch").refuse("there is nothing to launch; add a [[launch]] table");
  add_streams(root, file);
  return file;
}

}  // namespace warpsim::formats
