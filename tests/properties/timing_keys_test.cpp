// No key is a dial that turns nothing.
#include <gmock/gmock.h>

#include <algorithm>

#include "sim/config/load.h"
#include "sim/results/fingerprint.h"
#include "sim/run/run.h"
#include "tests/support/results.h"
#include "tests/support/scratch.h"

namespace warpsim::test {
namespace {

struct Scene {
  std::vector<std::string> workloads;  // more than one share the GPU
  std::vector<std::string> settings;
};

const std::string kFolder = "tests/properties/";
const std::vector<std::string> kSmall{"sm.count=4",      "gpu.gpcs=1",      "l2.slices=4",
                                      "l2.size=128 KiB", "dram.channels=4", "dram.bandwidth_gbs=160",
                                      "host.gpus=2"};
const std::vector<Scene> kScenes{
    {{"host.wtrace"}, {}},
    {{"units.wtrace"}, {}},
    {{"hopper.toml"}, {}},
    {{"units.wtrace"},
     {"icache.size=128", "icache.second_level_size=2 KiB", "icache.preloaded_bytes=0", "sm.count=8", "gpu.gpcs=2"}},
    {{"values.toml"}, {}},
    {{"traffic.wtrace"}, {}},
    {{"traffic.wtrace"}, {"crossbar.gpc_read_bytes_per_cycle=32"}},
    {{"traffic.wtrace"},
     {"l1.unified=false", "l1.size=16 KiB", "tlb.l1_page_bytes=4 KiB", "tlb.l2_page_bytes=4 KiB", "tlb.l2_entries=64",
      "tlb.walkers=4", "tlb.walk_scheduler=by_warp"}},
    {{"units.wtrace", "host.wtrace"}, {"sharing.time_slice_ns=20000"}},
};

// All that was timed, or "" if the run is refused.
std::string timing_of(const Scene& scene, const Config& config) {
  const Database database = Database::in_memory();
  RunPlan plan{.workload = kFolder + scene.workloads.front(),
               .workload_options = {.output = "/dev/null"},
               .config = config,
               .session = {.engine = {.threads = 1}}};
  std::vector<std::unique_ptr<Workload>> clients;
  for (const std::string& name : scene.workloads)
    plan.jobs.push_back({clients.emplace_back(open_workload(kFolder + name, plan.workload_options, config)).get()});
  RunOutcome outcome;
  if (!refusal_of([&] { outcome = store_run(database, plan); }).empty() || outcome.status != RunStatus::ok) return "";
  return rows_of(database, "SELECT total_ns, start_ns, cycles FROM runs JOIN kernel_results USING (run_id)") +
         rows_of(database, "SELECT start_ns, end_ns FROM copies") +
         rows_of(database, "SELECT value FROM counters WHERE name GLOB 'stall.*'");
}

std::vector<Value> other_values(const ParamInfo& info, const Value& now) {
  if (const auto* flag = std::get_if<bool>(&now)) return {!*flag};
  if (const auto* real = std::get_if<double>(&now)) return {std::min(info.max, 8 * *real + 1), info.min, *real / 2};
  if (const auto* whole = std::get_if<std::int64_t>(&now)) {
    return {std::min(static_cast<std::int64_t>(info.max), 8 * std::max<std::int64_t>(*whole, 4)),
            static_cast<std::int64_t>(info.min), *whole / 2};
  }
  if (info.key == "shared.carveouts_kib") return {std::string("228")};
  const std::vector<std::string> choices = info.choices != nullptr ? info.choices() : std::vector<std::string>();
  return {choices.begin(), choices.end()};
}

// A policy's own keys start with its name.
Config config_for(const Scene& scene, std::string_view key) {
  std::vector<std::string> settings = kSmall;
  settings.insert(settings.end(), scene.settings.begin(), scene.settings.end());
  Config config = load_config("h100", settings);
  const std::string policy(key.substr(0, key.find('.')));
  for (const auto& [chooser, info] : declared_params()) {
    if (info.choices != nullptr && std::ranges::count(info.choices(), policy) != 0) config.set(chooser, policy);
  }
  return config;
}

bool changes_some_timing(const ParamInfo& info) {
  static std::map<std::string, std::string> timings_before;
  return std::ranges::any_of(kScenes, [&](const Scene& scene) {
    Config config = config_for(scene, info.key);
    const auto [known, is_new] =
        timings_before.try_emplace(config_hash(config) + scene.workloads.back() + scene.workloads.front());
    if (is_new) known->second = timing_of(scene, config);
    const std::string& before = known->second;
    EXPECT_NE(before, "") << scene.workloads.front();
    return std::ranges::any_of(other_values(info, config.get(info.key)), [&](const Value& value) {
      if (!refusal_of([&] { config.set(info.key, value); }).empty()) return false;
      const std::string after = timing_of(scene, config);
      return !after.empty() && after != before;
    });
  });
}

TEST(TimingKeys, EachChangesSomeResult) {
  // These describe the card, say what it runs, refuses or hangs on, or must change nothing.
  const std::vector<std::string_view> untimed{"engine.window_cycles",
                                              "exec.capture_tolerance",
                                              "exec.code",
                                              "host.stall_seconds",
                                              "exec.stray_reads",
                                              "memory.observer",
                                              "gpu.name",
                                              "gpu.hidden",
                                              "dram.bus_bits",
                                              "dram.size",
                                              "host.gpus",
                                              "cluster.max_blocks",
                                              "lsu.async_copy",
                                              "lsu.bulk_copy",
                                              "tensor.warpgroup",
                                              "registers.max_per_thread",
                                              "shared.max_per_block",
                                              "sm.max_threads_per_block",
                                              "sm.reconvergence"};
  // Only CUDA programs reach these, and tests/tools/cudart/host_test.cpp varies them.
  const std::vector<std::string_view> of_programs{"host.noticed_work_ns", "stream.child_launch_ns"};
  for (const auto& [key, info] : declared_params()) {
    if (std::ranges::count(of_programs, key) != 0) continue;
    if (key.starts_with("energy.") || std::ranges::count(untimed, key) != 0) continue;
    EXPECT_TRUE(changes_some_timing(info))
        << key << " changes nothing; give a workload in " << kFolder << " what it acts on";
  }
}

}  // namespace
}  // namespace warpsim::test
