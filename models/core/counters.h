// Counters and the metrics derived from them, each declared once. The declaration feeds SQLite and the docs.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace warpsim {

enum class MetricKind : std::uint8_t { counter, gauge };  // a counter only grows while a launch runs

struct MetricInfo {
  std::string_view name;
  std::string_view unit;
  std::string_view meaning;
  std::string_view ncu_name{};  // Nsight Compute's name for the same thing, if it has one
};

// Declare at namespace scope: const Counter kHits{{"l1.hits", "sectors", "Sectors found in L1."}};
class Counter {
 public:
  explicit Counter(const MetricInfo& info);
  [[nodiscard]] unsigned index() const { return index_; }

 private:
  unsigned index_;
};

// In the order of Counter::index.
const std::vector<MetricInfo>& declared_counters();

// A value for every declared counter.
class Counters {
 public:
  Counters() : values_(declared_counters().size()) {}
  std::uint64_t& operator[](const Counter& counter) { return values_[counter.index()]; }
  std::uint64_t operator[](const Counter& counter) const { return values_[counter.index()]; }
  // Throws std::out_of_range for a name that was not declared.
  [[nodiscard]] std::uint64_t named(std::string_view name) const;
  [[nodiscard]] const std::vector<std::uint64_t>& values() const { return values_; }
  [[nodiscard]] std::vector<std::uint64_t>& values() { return values_; }
  Counters& operator+=(const Counters& other);
  bool operator==(const Counters&) const = default;

 private:
  std::vector<std::uint64_t> values_;
};

}  // namespace warpsim
