// Times a workload under several lengths of turn, all at once in one process.
#include <future>
#include <iostream>
#include <string>
#include <vector>

#include "sim/config/load.h"
#include "sim/run/run.h"

namespace {

std::string simulate(const std::string& workload, const std::string& length) {
  const warpsim::Database results = warpsim::Database::in_memory();
  const warpsim::RunPlan plan{
      .workload = workload,
      .config = warpsim::load_config("v100", {"sm.scheduler=quantum", "quantum.length=" + length}),
      .session = {.engine = {.threads = 1}}};
  const warpsim::RunOutcome outcome = warpsim::store_run(results, plan);
  if (outcome.status != warpsim::RunStatus::ok) return outcome.message;
  return std::to_string(results.select_whole("SELECT cycles FROM run_totals")) + " cycles";
}

}  // namespace

int main(int count, char** words) try {
  if (count != 2) throw warpsim::InputError("usage: quantum_study WORKLOAD");
  const std::vector<std::string> lengths{"1", "4", "16"};
  std::vector<std::future<std::string>> runs;
  for (const std::string& length : lengths) runs.push_back(std::async(std::launch::async, simulate, words[1], length));
  for (std::size_t i = 0; i < runs.size(); ++i) std::cout << "length " << lengths[i] << ": " << runs[i].get() << '\n';
  return 0;
} catch (const warpsim::InputError& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
