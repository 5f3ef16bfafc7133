#include "models/core/counters.h"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace warpsim {
namespace {

std::vector<MetricInfo>& counters() {
  static std::vector<MetricInfo> all;
  return all;
}

}  // namespace

Counter::Counter(const MetricInfo& info) : index_(static_cast<unsigned>(counters().size())) {
  if (std::ranges::find(counters(), info.name, &MetricInfo::name) != counters().end()) {
    throw std::logic_error("counter '" + std::string(info.name) + "' is declared twice");
  }
  counters().push_back(info);
}

const std::vector<MetricInfo>& declared_counters() { return counters(); }

std::uint64_t Counters::named(std::string_view name) const {
  const auto found = std::ranges::find(counters(), name, &MetricInfo::name);
  if (found == counters().end()) throw std::out_of_range("no counter is named '" + std::string(name) + "'");
  return values_.at(static_cast<std::size_t>(found - counters().begin()));
}

Counters& Counters::operator+=(const Counters& other) {
  for (std::size_t i = 0; i < values_.size(); ++i) values_[i] += other.values_[i];
  return *this;
}

}  // namespace warpsim
