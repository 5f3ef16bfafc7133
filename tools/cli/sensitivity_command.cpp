#include <fmt/format.h>

#include "sim/results/print_table.h"
#include "sim/sweep/caveats.h"
#include "sim/sweep/sensitivity.h"
#include "tools/cli/interrupt.h"
#include "tools/cli/local_sweep.h"
#include "tools/cli/options.h"
#include "tools/cli/simulate.h"

namespace warpsim::sweep {
namespace {

constexpr cli::Option kFactor{.names = "--factor", .value = "X", .help = "How much better and worse", .fallback = "2"};

Sweep sweep_for(const RunPlan& plan) {
  WorkloadOptions options = plan.workload_options;
  options.output = "/dev/null";
  return {.name = "sensitivity",
          .workloads = {{plan.workload, plan.workload, options}},
          .gpus = {{plan.config.name, plan.config}},
          .session = plan.session,
          .max_seconds = plan.max_seconds};
}

// Speed-ups with two decimals, and of several settings only the first.
std::string for_people(Table table) {
  for (Row& row : table.rows) {
    for (Cell& cell : row) {
      if (const auto* speedup = std::get_if<double>(&cell)) {
        cell = fmt::format("{:.2f}", *speedup);
      } else if (auto* text = std::get_if<std::string>(&cell);
                 text != nullptr && text->find(',') != std::string::npos) {
        text->replace(text->find(','), std::string::npos, ", ...");
      }
    }
  }
  return format_table(table, TableFormat::table);
}

int sensitivity(const cli::Arguments& arguments) {
  const double factor = arguments.real(kFactor);
  if (factor <= 1) throw InputError(fmt::format("--factor is {}; give a number above 1, such as 2", factor));
  const TableFormat format = table_format_named(arguments.text(cli::kFormat));
  const Sensitivity study(sweep_for(cli::plan_from(arguments, arguments.text(cli::kWorkload))), factor);
  const Sweep& sweep = study.sweep();
  Identities identities = identify(sweep, select_points(sweep));

  const Database database(arguments.text(cli::kDatabase), Database::Access::write);
  Ledger ledger(database, sweep, std::move(identities));
  ledger.release_failures();
  run_locally(arguments, sweep, ledger);
  if (cli::interrupt_flag()) return cli::kInterrupted;
  if (!ledger.missing().empty()) throw CheckFailure("not every point ran on the same input; give the command again");
  print_warnings(caveats_of(database, sweep));
  if (database.select_whole("SELECT count(speedup) FROM speedups WHERE sweep = ? AND point = 0", sweep.name) == 0) {
    throw CheckFailure("the workload has no timed result on the unchanged GPU, so there is nothing to compare with");
  }
  if (format != TableFormat::table) {
    Table table = study.ranking(database);
    for (const Row& row : study.limits(database).rows)
      table.rows.push_back({row[0], row[1], {}, std::get<std::string>(row[0]) + "=true"});
    fmt::print("{}", format_table(table, format));
    return cli::kSuccess;
  }
  fmt::print("{}, with each resource {} times better and worse (NULL: cannot run the same work):\n\n{}\n{}",
             sweep.describe({}), factor, for_people(study.ranking(database)), for_people(study.limits(database)));
  return cli::kSuccess;
}

const cli::RegisterCommand kSensitivity{
    {.name = "sensitivity",
     .summary = "Vary each main resource up and down, and rank what would speed a workload up most",
     .example = "warpsim sensitivity traces/examples/saxpy.toml --gpu a100",
     .options = {cli::kWorkload, cli::kGpu, cli::kSet, cli::kCode, kFactor, cli::kDatabase, kJobs, cli::kCold,
                 cli::kKernel, cli::kMaxCycles, cli::kMaxSeconds, cli::kNvccFlag, kNoReplay, cli::kFormat, cli::kQuiet,
                 cli::kPlugin, cli::kForce},
     .takes_program_arguments = true,
     .run = sensitivity}};

}  // namespace
}  // namespace warpsim::sweep
