#include "tools/capture/choice.h"

#include <cxxabi.h>
#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <sstream>

#include "tools/capture/driver.h"
#include "tools/capture/ranges.h"

namespace warpsim::capturing {
namespace {

std::vector<std::string> items_of(const char* variable, char separator) {
  std::istringstream list(setting(variable));
  std::vector<std::string> items;
  for (std::string item; std::getline(list, item, separator);) items.push_back(item);
  return items;
}

bool fits(const std::string& pattern, const std::string& name) {
  return pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

}  // namespace

Choice::Choice()
    : needs_profiling_(!setting("WARPSIM_CAPTURE_PROFILER").empty()),
      range_(setting("WARPSIM_CAPTURE_RANGE")),
      kernels_(items_of("WARPSIM_CAPTURE_KERNELS", '\n')) {
  for (const std::string& range : items_of("WARPSIM_CAPTURE_LAUNCHES", ',')) {
    const std::string last = range.substr(range.find('-') + 1);
    launches_.emplace_back(std::strtoull(range.c_str(), nullptr, 10),
                           last.empty() ? ~std::uint64_t{0} : std::strtoull(last.c_str(), nullptr, 10));
  }
  chose_latest_ = kernels_.empty() && launches_.empty();
}

bool Choice::is_in_part() const {
  if (needs_profiling_ && !is_profiling_) return false;
  return range_.empty() ||
         std::ranges::any_of(open_ranges(), [&](const std::string& name) { return fits(range_, name); });
}

// A pattern may be for the mangled name, the whole signature, or the name before its parameters or template arguments.
bool Choice::matches_name(const std::string& kernel) const {
  const std::unique_ptr<char, void (*)(void*)> demangled(abi::__cxa_demangle(kernel.c_str(), nullptr, nullptr, nullptr),
                                                         std::free);
  std::string plain = demangled ? demangled.get() : kernel;
  if (plain.starts_with("void ")) plain.erase(0, plain.find(' ') + 1);
  return std::ranges::any_of(kernels_, [&](const std::string& pattern) {
    return fits(pattern, kernel) || fits(pattern, plain) || fits(pattern, plain.substr(0, plain.rfind('('))) ||
           fits(pattern, plain.substr(0, plain.find('<')));
  });
}

bool Choice::chooses(const std::string& kernel) {
  const std::uint64_t number = counted_++;
  const auto holds = [number](const auto& range) { return range.first <= number && number <= range.second; };
  chose_latest_ =
      (launches_.empty() || std::ranges::any_of(launches_, holds)) && (kernels_.empty() || matches_name(kernel));
  return chose_latest_;
}

}  // namespace warpsim::capturing
