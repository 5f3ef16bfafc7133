// Which launches of a long application are timed. The others are executed, so values stay right.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpsim {

struct LaunchRange {
  std::uint64_t first = 0, last = 0;  // both included
};

struct Selection {
  std::vector<std::string> kernels{};   // names or shell patterns, mangled or not; none for all
  std::vector<LaunchRange> launches{};  // none for all
  bool sample = false;                  // time a few of many like launches, and the first waves of large grids

  [[nodiscard]] bool includes(std::uint64_t launch, const std::string& kernel) const;
};

// Reads a list such as "0,4-7,100-". Throws InputError.
std::vector<LaunchRange> parse_launch_ranges(std::string_view text);

}  // namespace warpsim
