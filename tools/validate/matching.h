// Pairs simulated launches with measured ones by name, shape and order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tools/validate/profile/profile.h"

namespace warpsim::validate {

struct SimulatedLaunch {
  std::uint64_t launch = 0;
  std::string kernel;
  Extent grid{1, 1, 1}, block{1, 1, 1};
  double cycles = 0, time_ns = 0;
  MetricMap metrics{};  // by warpsim's names
};

struct Pairing {
  std::size_t measured = 0;
  std::vector<std::size_t> simulated;  // several only for a summary row, which is their mean
};

// One spelling of a kernel for the compiler's, Nsight Compute's and nvprof's: "ns::scale<4,1>".
std::string comparable_name(std::string_view kernel);
// The same without namespaces and template arguments, which profilers shorten in ways of their own: "scale".
std::string bare_name(std::string_view kernel);

// The k-th measured launch of a name and shape goes with the k-th simulated one. Pairs are in simulated order.
std::vector<Pairing> match_launches(const std::vector<SimulatedLaunch>& simulated,
                                    const std::vector<MeasuredLaunch>& measured);

}  // namespace warpsim::validate
