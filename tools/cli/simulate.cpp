#include "tools/cli/simulate.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sim/config/load.h"
#include "sim/results/print_table.h"
#include "sim/results/summary.h"
#include "tools/cli/interrupt.h"
#include "tools/cli/options.h"
#include "tools/cli/progress_bar.h"
#include "tools/cli/ramulator_trace.h"
#include "tools/cli/shared_run.h"
#include "tools/cli/unused_options.h"
#include "tools/cli/watchdog.h"
#include "traces/base/error.h"

namespace warpsim::cli {
namespace {

constexpr std::size_t kMostWarningsShown = 50;

// Shows progress and warnings, and passes everything on to the caller's own listener.
class Console final : public SessionListener {
 public:
  Console(bool quiet, SessionListener* next) : bar_(!quiet), next_(next) {}

  void on_progress(const EngineProgress& progress) {
    if (!bar_.due()) return;
    bar_.show(static_cast<double>(progress.blocks_done) /
                  static_cast<double>(std::max<std::uint64_t>(progress.blocks_total, 1)),
              fmt::format("launch {}, cycle {}", launches_, grouped(progress.cycles)));
  }

  void on_launch(const LaunchReport& report) override {
    ++launches_;
    bar_.clear();
    bar_.restart();
    if (next_ != nullptr) next_->on_launch(report);
  }

  void on_copy(const CopyReport& report) override {
    if (next_ != nullptr) next_->on_copy(report);
  }

  void on_warning(std::string_view message) override {
    if (shown_.size() < kMostWarningsShown && shown_.emplace(message).second) {
      bar_.clear();
      fmt::print(stderr, "warpsim: warning: {}\n", message);
    }
    if (next_ != nullptr) next_->on_warning(message);
  }

 private:
  ProgressBar bar_;
  SessionListener* next_;
  std::uint64_t launches_ = 0;
  std::set<std::string> shown_;
};

RunOutcome run_watched(const Arguments& arguments, const Database& database, RunPlan plan) {
  Console console(arguments.has(kQuiet), plan.session.listener);
  Watchdog watchdog(database.name(), plan.max_seconds);
  plan.session.listener = &console;
  plan.session.engine.on_progress = [&](const EngineProgress& progress) { console.on_progress(progress); };
  plan.interrupt = &interrupt_flag();
  plan.on_start = [&](RunId run) { watchdog.set_run(run); };
  return store_run(database, plan);
}

// Importing a long trace can take minutes, so the budget holds there too. The compiler's time is not the run's.
std::unique_ptr<Workload> open_in_time(const RunPlan& plan) {
  std::optional<Watchdog> watchdog;
  if (plan.max_seconds > 0 && !plan.workload.ends_with(".cu")) watchdog.emplace("", plan.max_seconds);
  return open_workload(plan.workload, plan.workload_options, plan.config);
}

// Whoever passes -DN=4 to a program that is built already would take its results for those of N=4.
void check_nvcc_flags(const Arguments& arguments) {
  if (!arguments.has(kNvccFlag)) return;
  for (const Option& option : {kWorkload, kWith}) {
    for (const std::string& workload : arguments.list(option)) {
      if (workload.ends_with(".cu") || workload.find(".cu ") != std::string::npos) return;
    }
  }
  throw InputError(
      "--nvcc-flag is for a .cu file, and nothing here is compiled; name the source, or leave the flag out");
}

}  // namespace

RunPlan plan_from(const Arguments& arguments, const std::string& workload) {
  check_nvcc_flags(arguments);
  RunPlan plan{.workload = workload,
               .workload_options = {.arguments = arguments.program_arguments, .nvcc_flags = arguments.list(kNvccFlag)},
               .config = load_config(arguments.text(kGpu), overrides_of(arguments)),
               .max_seconds = arguments.real(kMaxSeconds)};
  plan.session.engine = {.threads = static_cast<unsigned>(arguments.whole(kThreads, 0, kMostThreads)),
                         .cold = arguments.has(kCold),
                         .max_cycles = arguments.whole(kMaxCycles),
                         .counts_by_unit = arguments.has(kByUnit)};
  plan.workload_options.force = arguments.has(kForce);
  plan.session.functional = arguments.has(kFunctional);
  if (plan.session.functional && plan.session.engine.max_cycles > 0) {
    throw InputError("--functional has no cycles for --max-cycles to count; use --max-seconds");
  }
  if (plan.session.functional)
    warn_if_given(arguments, {kCold, kKernel, kLaunches, kSample, kByUnit, kDramTrace}, "--functional times nothing");
  if (arguments.has(kSample) && (arguments.has(kByUnit) || arguments.has(kDramTrace))) {
    throw InputError(
        "--by-unit and --dram-trace need every block timed; leave out --sample, and choose launches with --launches");
  }
  plan.session.selection = {.kernels = arguments.list(kKernel), .sample = arguments.has(kSample)};
  if (arguments.has(kLaunches)) plan.session.selection.launches = parse_launch_ranges(arguments.text(kLaunches));
  return plan;
}

RunOutcome simulate(const Arguments& arguments, RunPlan plan, Summary summary) {
  // The workload comes first, so that a mistyped name leaves no empty database behind.
  std::unique_ptr<Workload> workload;
  if (plan.jobs.empty()) {
    workload = open_in_time(plan);
    plan.jobs = {{workload.get()}};
  }
  if (arguments.has(kDramTrace) && std::get<std::int64_t>(plan.config.get("host.gpus")) > 1) {
    throw InputError("--dram-trace holds the requests of one GPU; set host.gpus=1");
  }
  const Database database(arguments.text(kDatabase), Database::Access::write);
  RunOutcome outcome;
  if (arguments.has(kDramTrace)) {
    write_ramulator_trace(arguments.text(kDramTrace), arguments.has(kForce), plan.session.engine,
                          [&] { outcome = run_watched(arguments, database, plan); });
  } else {
    outcome = run_watched(arguments, database, plan);
  }

  const bool has_results =
      (outcome.message.empty() && summary != Summary::if_launched) ||
      database.select_whole("SELECT count(*) FROM kernel_results WHERE run_id = ?", outcome.id) > 0;
  if (summary != Summary::hide && !arguments.has(kQuiet) && has_results) {
    fmt::print("{}", run_summary(database, outcome.id));
    const std::string checks = plan.jobs.front().workload->checks();
    if (outcome.status == RunStatus::ok && !checks.empty())
      fmt::print("Check passed: the contents of {} are as expected\n", checks);
  }
  static_cast<void>(std::fflush(stdout));
  if (!outcome.message.empty()) fmt::print(stderr, "warpsim: {}\n", outcome.message);
  return outcome;
}

}  // namespace warpsim::cli
