// What holds for every config, policy and counter, whichever are added later.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <set>

#include "sim/config/load.h"
#include "sim/engine/metrics.h"
#include "sim/run/run.h"
#include "tests/support/random_config.h"
#include "tests/support/results.h"
#include "tests/support/scratch.h"

namespace warpsim::test {
namespace {

using testing::HasSubstr;

const std::string kValues = "tests/properties/values.toml";
const std::string kEverything = "tests/properties/everything.wtrace";

class Properties : public testing::Test {
 protected:
  // What the workload printed.
  std::string run(const std::string& workload, const Config& config, bool functional = false) {
    outcome_ = store_run(database_, {.workload = workload,
                                     .workload_options = {.output = scratch_.write("out", "")},
                                     .config = config,
                                     .session = {.engine = {.threads = 1}, .functional = functional}});
    return scratch_.read("out");
  }

  bool runs(const std::string& workload, const Config& config) {
    return refusal_of([&] { run(workload, config); }).empty() && outcome_.status == RunStatus::ok;
  }

  std::string rows(std::string_view sql) { return rows_of(database_, sql); }

  Scratch scratch_;
  Database database_ = Database::in_memory();
  RunOutcome outcome_;
};

TEST_F(Properties, ValuesDoNotDependOnTheTimingConfig) {
  const std::string expected = run(kValues, load_config("v100", {}), true);
  ASSERT_THAT(expected, HasSubstr("out = "));
  std::mt19937 random(2);
  std::set<std::string> times;
  for (int trial = 0; trial < 60; ++trial) {
    if (!runs(kValues, random_config(random))) {
      EXPECT_THAT(outcome_.status, testing::AnyOf(RunStatus::ok, RunStatus::error)) << outcome_.message;
      continue;
    }
    EXPECT_TRUE(scratch_.read("out") == expected) << trial;
    times.insert(rows(fmt::format("SELECT total_ns FROM runs WHERE run_id = {}", outcome_.id)));
  }
  EXPECT_GT(times.size(), 15U);
}

std::vector<Value> values_of(const ParamInfo& param) {
  if (std::holds_alternative<bool>(param.fallback)) return {false, true};
  if (param.choices == nullptr) return {};
  const std::vector<std::string> choices = param.choices();
  return {choices.begin(), choices.end()};
}

TEST_F(Properties, EveryPolicyAndSwitchRuns) {
  const std::string expected = run(kValues, load_config("v100", {}), true);
  for (const auto& [key, param] : declared_params()) {
    if (key == "exec.code") continue;  // which needs a toolkit
    for (const Value& value : values_of(param)) {
      Config config = load_config("v100", {"sm.count=4"});
      config.set(key, value);
      EXPECT_TRUE(run(kValues, config) == expected) << key << " " << outcome_.message;
    }
  }
}

TEST_F(Properties, EveryCounterMoves) {
  for (const std::vector<std::string>& settings : std::vector<std::vector<std::string>>{
           {},
           {"dram.bandwidth_gbs=30"},
           {"sm.scheduler=two_level", "l1.prefetcher=next_line", "l2.size=1 MiB"},
           {"sm.scheduler=ccws", "launch.block_scheduler=throttled", "throttled.max_blocks=1", "sm.count=8",
            "l1.unified=false", "l1.size=4 KiB"},
           {"l2.prefetcher=next_line", "l2.latency=200", "tlb.walkers=1", "tlb.l2_page_bytes=4 KiB",
            "tlb.l1_page_bytes=4 KiB"}}) {
    ASSERT_TRUE(runs(kEverything, load_config("h100", settings))) << outcome_.message;
  }
  ASSERT_TRUE(runs("tests/properties/hopper.toml", load_config("h100", {}))) << outcome_.message;
  for (const MetricInfo& counter : declared_counters()) {
    EXPECT_EQ(rows(fmt::format("SELECT max(value) > 0 FROM counters WHERE name = '{}'", counter.name)), "1")
        << counter.name << " stays at 0; give " << kEverything << " a kernel that moves it";
  }
}

TEST(Metrics, EachHasAUnitAndAMeaning) {
  for (const DeclaredMetric& metric : declared_metrics()) {
    EXPECT_NE(metric.info.unit, "") << metric.info.name;
    EXPECT_THAT(std::string(metric.info.meaning), testing::EndsWith(".")) << metric.info.name;
  }
}

TEST_F(Properties, TwoEqualRunsGiveEqualRows) {
  for (int turn = 0; turn < 2; ++turn) run(kValues, load_config("h100", {}));
  for (const char* table : {"kernel_results", "counters", "site_stats", "samples", "run_config"}) {
    const auto rows_of_run = [&](RunId run) {
      Table found = database_.select(fmt::format("SELECT * FROM {} WHERE run_id = {}", table, run));
      for (auto& row : found.rows) row.front() = {};
      return found.rows;
    };
    EXPECT_FALSE(rows_of_run(1).empty()) << table;
    EXPECT_TRUE(rows_of_run(1) == rows_of_run(2)) << table;
  }
}

TEST_F(Properties, LaunchesBeyondTheQueuesDepthEachGetARowInStreamOrder) {
  std::string trace;
  for (int launch = 0; launch < 50; ++launch) {
    trace += fmt::format("kernel k{} stream={} {{ nanosleep {} }}\n", launch, launch % 3 + 1, launch * 7919 % 9000);
  }
  run(scratch_.write("many.wtrace", trace), load_config("v100", {"host.queue_depth=4"}));
  EXPECT_EQ(rows("SELECT count(*) FROM kernel_results WHERE kernel = 'k' || launch"), "50");
  EXPECT_EQ(rows("SELECT count(*) FROM kernel_results a JOIN kernel_results b "
                 "ON a.stream = b.stream AND a.launch < b.launch AND a.start_ns + a.time_ns > b.start_ns"),
            "0");
}

TEST_F(Properties, ATraceOfAnotherGenerationRunsWithOneWarning) {
  const std::string trace = scratch_.write("kernel-1.trace", "-binary version = 86\n0 0 0 0 0 ffffffff 0 EXIT 0 0\n");
  run(trace, load_config("rtx3090", {}));
  run(trace, load_config("v100", {}));
  EXPECT_EQ(rows("SELECT run_id FROM warnings WHERE message LIKE '%sm_86%'"), "2");
  EXPECT_EQ(outcome_.status, RunStatus::ok);
}

}  // namespace
}  // namespace warpsim::test
