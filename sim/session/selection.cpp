#include "sim/session/selection.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>

#include "traces/stream/error.h"
#include "traces/stream/kernel_name.h"

namespace warpsim {
namespace {

// The names that a user may know a kernel by: mangled, "void a::f<4>(int)", "a::f<4>", "a::f" and "f".
std::vector<std::string> spellings_of(const std::string& kernel) {
  const std::string name = short_kernel_name(kernel);
  const std::string bare = name.substr(0, name.find('<'));
  return {kernel, demangled(kernel), name, bare, bare.substr(bare.rfind(':') + 1)};
}

std::optional<std::uint64_t> number_in(std::string_view text) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

LaunchRange parse_range(std::string_view text) {
  const std::size_t dash = text.find('-');
  const auto first = number_in(text.substr(0, dash));
  auto last = first;
  if (dash != std::string_view::npos) {
    last = dash + 1 == text.size() ? std::numeric_limits<std::uint64_t>::max() : number_in(text.substr(dash + 1));
  }
  if (!first || !last || *last < *first) {
    throw InputError(fmt::format("'{}' is not a launch number or a rising range; write a list like 0,4-7,100-", text));
  }
  return {*first, *last};
}

}  // namespace

bool Selection::includes(std::uint64_t launch, const std::string& kernel) const {
  const auto holds = [&](const LaunchRange& range) { return range.first <= launch && launch <= range.last; };
  if (!launches.empty() && std::ranges::none_of(launches, holds)) return false;
  if (kernels.empty()) return true;
  for (const std::string& name : spellings_of(kernel)) {
    const auto matches = [&](const std::string& pattern) {
      return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
    };
    if (std::ranges::any_of(kernels, matches)) return true;
  }
  return false;
}

std::vector<LaunchRange> parse_launch_ranges(std::string_view text) {
  std::vector<LaunchRange> ranges;
  for (;;) {
    const std::size_t comma = text.find(',');
    ranges.push_back(parse_range(text.substr(0, comma)));
    if (comma == std::string_view::npos) return ranges;
    text.remove_prefix(comma + 1);
  }
}

}  // namespace warpsim
