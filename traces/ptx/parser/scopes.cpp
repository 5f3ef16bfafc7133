#include "traces/ptx/parser/scopes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>

namespace warpsim::ptx {
namespace {

constexpr std::string_view kComponents = "xyzwrgba";

bool is_special_register(std::string_view name) {
  // clang-format off
  static constexpr auto kStems = std::to_array<std::string_view>({
      "%tid", "%ntid", "%ctaid", "%nctaid", "%laneid", "%warpid", "%nwarpid", "%smid", "%nsmid", "%gridid", "%clock",
      "%lanemask_", "%cluster", "%nclusterid", "%is_explicit_cluster", "%globaltimer", "%envreg", "%pm",
      "%total_smem_size", "%aggr_smem_size", "%dynamic_smem_size", "%reserved_smem_offset", "%current_graph_exec"});
  // clang-format on
  return std::any_of(kStems.begin(), kStems.end(), [&](std::string_view stem) { return name.starts_with(stem); });
}

// %tid and its like are vectors of four, whose last element is 0. Their elements are also called r, g, b and a.
Operand special_operand(std::string_view name) {
  static constexpr auto kVectors = std::to_array<std::string_view>(
      {"%tid", "%ntid", "%ctaid", "%nctaid", "%clusterid", "%nclusterid", "%cluster_ctaid", "%cluster_nctaid"});
  const std::string_view stem = name.substr(0, name.find('.'));
  if (std::ranges::count(kVectors, stem) == 0) return named_operand(Operand::Kind::special, name);
  const auto element = [&](std::size_t axis) {
    return axis == 3 ? Operand{.kind = Operand::Kind::integer}
                     : named_operand(Operand::Kind::special, std::string(stem) + '.' + "xyz"[axis]);
  };
  if (name == stem)
    return {.kind = Operand::Kind::vector, .elements = {element(0), element(1), element(2), element(3)}};
  const std::size_t place = name.size() == stem.size() + 2 ? kComponents.find(name.back()) : std::string_view::npos;
  return place == std::string_view::npos ? named_operand(Operand::Kind::special, name) : element(place % 4);
}

}  // namespace

Operand register_operand(std::uint32_t index) {
  Operand operand;
  operand.kind = Operand::Kind::reg;
  operand.index = index;
  return operand;
}

Operand named_operand(Operand::Kind kind, std::string_view name) {
  Operand operand;
  operand.kind = kind;
  operand.name = name;
  return operand;
}

void Scopes::declare_register(std::string_view name, Type type, unsigned vector_length,
                              std::optional<std::uint32_t> count) {
  auto& table = count ? scopes_.back().families : scopes_.back().registers;
  table[name] = {.type = type, .vector_length = vector_length, .count = count.value_or(0)};
}

std::string Scopes::declare_variable(std::string_view name, bool module_wide) {
  std::string unique = module_wide ? fmt::format("{}.{}", function_.name, name) : std::string(name);
  if (variable_names_.contains(unique) || (depth() > 1 && module_names_.contains(unique))) {
    unique = fmt::format("{}.{}", unique, variable_names_.size());  // no name in the text has a dot
  }
  variable_names_.insert(unique);
  scopes_.back().variables[name] = unique;
  return unique;
}

std::optional<Operand> Scopes::find(std::string_view name) {
  const std::size_t dot = name.find('.');
  const std::string_view stem = name.substr(0, dot);
  for (auto& scope : std::views::reverse(scopes_)) {
    if (Declared* declared = find_register(scope, stem)) {
      return use_register(*declared, stem, dot == std::string_view::npos ? "" : name.substr(dot + 1));
    }
    if (const auto variable = scope.variables.find(name); variable != scope.variables.end()) {
      return named_operand(Operand::Kind::symbol, variable->second);
    }
  }
  if (is_special_register(name)) return special_operand(name);
  if (module_names_.contains(std::string(name))) return named_operand(Operand::Kind::symbol, name);
  return std::nullopt;
}

Scopes::Declared* Scopes::find_register(Scope& scope, std::string_view name) {
  if (const auto found = scope.registers.find(name); found != scope.registers.end()) return &found->second;
  // A family's own name may end in digits, so each split is tried.
  for (std::size_t split = name.find_last_not_of("0123456789") + 1; split < name.size(); ++split) {
    if (name.size() - split > 10) continue;
    const auto family = scope.families.find(name.substr(0, split));
    std::uint64_t number = 0;
    std::from_chars(name.data() + split, name.data() + name.size(), number);
    if (family != scope.families.end() && number < family->second.count) {
      return &scope.registers.emplace(name, family->second).first->second;
    }
  }
  return nullptr;
}

std::optional<Operand> Scopes::use_register(Declared& declared, std::string_view name, std::string_view selector) {
  if (declared.index == kUnused) {
    declared.index = static_cast<std::uint32_t>(function_.registers.size());
    for (unsigned element = 0; element < declared.vector_length; ++element) {
      function_.registers.push_back(
          {declared.vector_length == 1 ? std::string(name) : fmt::format("{}.{}", name, kComponents[element]),
           declared.type});
    }
  }
  if (declared.vector_length == 1) {
    Operand operand = register_operand(declared.index);
    operand.name = selector;
    return operand;
  }
  if (selector.empty()) {
    Operand whole = named_operand(Operand::Kind::vector, "");
    for (unsigned element = 0; element < declared.vector_length; ++element) {
      whole.elements.push_back(register_operand(declared.index + element));
    }
    return whole;
  }
  const std::size_t component = selector.size() == 1 ? kComponents.find(selector) : std::string_view::npos;
  if (component == std::string_view::npos || component % 4 >= declared.vector_length) return std::nullopt;
  return register_operand(declared.index + static_cast<std::uint32_t>(component % 4));
}

}  // namespace warpsim::ptx
