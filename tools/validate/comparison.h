// A workload's simulated launches beside the measured ones.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/results/database.h"
#include "tools/validate/matching.h"

namespace warpsim::validate {

// The same figure from both sides, in warpsim's unit.
struct Difference {
  std::string name;
  double measured = 0, simulated = 0;

  // Signed, as a share of the measured value; nothing where that is 0 and the simulated one is not.
  [[nodiscard]] std::optional<double> error() const;
  [[nodiscard]] bool is_stall() const { return name.starts_with("stall."); }
};

struct LaunchComparison {
  std::uint64_t launch = 0, measured_id = 0;
  std::string kernel;
  std::optional<Difference> cycles{};  // nothing if the export holds neither cycles nor time
  std::vector<Difference> counters{};  // stalls are in warp cycles per instruction

  [[nodiscard]] const Difference* counter(std::string_view name) const;
};

struct Unmatched {
  bool simulated = false;  // the side that has the launch
  std::uint64_t number = 0;
  std::string kernel;
  std::string shape;
};

struct WorkloadComparison {
  std::string name;
  std::string reference{};  // the export; "" if the folder has none for it
  RunId run_id = 0;
  std::string failure{};  // why it did not run to its end
  std::vector<LaunchComparison> launches{};
  std::vector<Unmatched> unmatched{};
};

// The launches of a run that were timed.
std::vector<SimulatedLaunch> simulated_launches(const Database& database, RunId run);

// Fills in the launches and the simulated side of `unmatched`, and removes what it paired from `measured`.
void compare_launches(const std::vector<SimulatedLaunch>& simulated, std::vector<MeasuredLaunch>& measured,
                      WorkloadComparison& comparison);

Unmatched unmatched(const MeasuredLaunch& launch);

// What to ask Nsight Compute for so that everything can be compared.
std::vector<std::string> comparable_metrics();

}  // namespace warpsim::validate
