// Times a workload and keeps its launches' results.
#pragma once

#include <string>
#include <vector>

#include "sim/config/load.h"
#include "sim/session/session.h"

namespace warpsim::test {

inline std::vector<LaunchResult> timed(Workload& workload, const Config& config, Recorder* recorder = nullptr) {
  struct Results final : SessionListener {
    void on_launch(const LaunchReport& report) override { all.push_back(report.result.value_or(LaunchResult{})); }
    std::vector<LaunchResult> all;
  } results;
  constexpr Cycle kHung = 200'000'000;
  Session(config, {.engine = {.threads = 1, .max_cycles = kHung}, .listener = &results, .recorder = recorder})
      .run(workload);
  return results.all;
}

inline std::vector<LaunchResult> timed(const std::string& path, const Config& config, Recorder* recorder = nullptr) {
  return timed(*open_workload(path, {.output = "/dev/null"}, config), config, recorder);
}

}  // namespace warpsim::test
