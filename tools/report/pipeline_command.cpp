// `warpsim pipeline`: simulates while watching one SM, and prints a row for each of its warps.
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "sim/results/print_table.h"
#include "sim/results/stall_names.h"
#include "tools/cli/options.h"
#include "tools/cli/simulate.h"
#include "tools/report/pipeline_recorder.h"
#include "tools/report/report_data.h"

namespace warpsim::report {
namespace {

constexpr cli::Option kSm{.names = "--sm", .value = "N", .help = "The SM to watch", .fallback = "0"};
constexpr cli::Option kFrom{
    .names = "--from", .value = "CYCLE", .help = "Where to start; the SM's first issue is at 0", .fallback = "0"};
constexpr cli::Option kCycles{.names = "--cycles", .value = "N", .help = "How many cycles to show", .fallback = "100"};
constexpr cli::Option kWarp{.names = "--warp",
                            .value = "BLOCK.WARP",
                            .help = "List this warp alone; `warpsim follow` shows its register values"};

constexpr Cycle kMostCycles = 100'000;
constexpr std::size_t kCyclesPerBand = 100, kCyclesPerTick = 10;
constexpr std::string_view kStallLetters = "dsL.pqQrbiBfazx";  // in the order of Stall
static_assert(kStallLetters.size() == kStallCount);

char letter_of(std::string_view stall, std::int64_t mask) {
  if (stall.empty()) return mask == std::numeric_limits<LaneMask>::max() ? '#' : '+';
  const auto reasons = stall_names();
  return kStallLetters.at(static_cast<std::size_t>(std::ranges::find(reasons, stall) - reasons.begin()));
}

struct WarpRow {
  std::string label, letters;
};

std::vector<WarpRow> warp_rows(const Database& database, RunId run, Cycle first) {
  std::vector<WarpRow> rows;
  Statement event = database.prepare(
      "SELECT printf('%d.%d', block, warp), sub_core, cycle - ?2, cycles, stall, mask FROM pipeline_events "
      "WHERE run_id = ?1 ORDER BY sub_core, block, warp, cycle");
  for (event.with(run, first); event.next();) {
    const std::string label = fmt::format("{:>9} {:>9}", event.whole(1), event.text(0));
    if (rows.empty() || rows.back().label != label) rows.push_back({label, ""});
    rows.back().letters.resize(static_cast<std::size_t>(event.whole(2)), ' ');
    rows.back().letters.append(static_cast<std::size_t>(event.whole(3)), letter_of(event.text(4), event.whole(5)));
  }
  return rows;
}

void print_bands(const std::vector<WarpRow>& rows, Cycle first) {
  std::size_t length = 0;
  for (const WarpRow& row : rows) length = std::max(length, row.letters.size());
  for (std::size_t band = 0; band < length; band += kCyclesPerBand) {
    fmt::print("\n{:>9} {:>9} ", "scheduler", "warp");
    for (std::size_t tick = band; tick < std::min(band + kCyclesPerBand, length); tick += kCyclesPerTick) {
      fmt::print("|{:<{}}", first + tick, kCyclesPerTick - 1);
    }
    fmt::print("\n");
    for (const auto& [label, letters] : rows) {
      if (letters.find_first_not_of(' ', band) >= band + kCyclesPerBand) continue;
      fmt::print("{} {}\n", label, letters.substr(band, kCyclesPerBand));
    }
  }
}

void print_legend(const std::vector<WarpRow>& rows) {
  fmt::print("\n  #  issued with all lanes active\n  +  issued with some lanes off\n");
  for (unsigned reason = 0; reason < kStallCount; ++reason) {
    const char letter = kStallLetters[reason];
    const auto has_it = [&](const WarpRow& row) { return row.letters.find(letter) != std::string::npos; };
    if (std::ranges::none_of(rows, has_it)) continue;
    fmt::print("  {}  {}: {}\n", letter, stall_names().at(reason),
               declared_counters()[counter_of(static_cast<Stall>(reason)).index()].meaning);
  }
}

void print_view(const cli::Arguments& arguments, const Database& database, RunId run, const PipelineSpan& span) {
  const Table issues = database.select(text_named(report_queries(), "issues"), run, arguments.text(kWarp));
  if (arguments.has(kWarp) && issues.rows.empty()) {
    throw InputError(fmt::format("warp {} issued nothing on SM {} in these cycles; leave out --warp to see which did",
                                 arguments.text(kWarp), span.sm));
  }
  fmt::print("Run {}, launch {}, SM {}, cycles {} to {}\n", run, span.launch, span.sm, span.from,
             span.from + span.cycles - 1);
  if (!arguments.has(kWarp)) {
    const std::vector<WarpRow> rows = warp_rows(database, run, span.from);
    print_bands(rows, span.from);
    print_legend(rows);
  }
  fmt::print("\n{}", format_table(issues, TableFormat::table));
}

int pipeline(const cli::Arguments& arguments) {
  RunPlan plan = cli::plan_from(arguments, arguments.text(cli::kWorkload));
  if (plan.session.functional) throw InputError("a pipeline view needs timing; leave out --functional");
  if (std::get<std::int64_t>(plan.config.get("host.gpus")) > 1) {
    throw InputError("a pipeline view watches one GPU; add --set host.gpus=1");
  }
  const PipelineSpan span{.launch = arguments.whole(kLaunch),
                          .sm = static_cast<unsigned>(arguments.whole(kSm, 0, DeviceLimits(plan.config).sm_count - 1)),
                          .from = arguments.whole(kFrom, 0, std::numeric_limits<Cycle>::max() / 4),
                          .cycles = arguments.whole(kCycles, 1, kMostCycles)};
  PipelineRecorder recorder(span);
  plan.session.listener = &recorder;
  plan.session.engine.observers[span.sm] = &recorder;
  const RunOutcome outcome = cli::simulate(arguments, plan, cli::Summary::hide);

  const Database database(arguments.text(cli::kDatabase), Database::Access::write);
  if (recorder.store(database, outcome.id) > 0) {
    if (!arguments.has(cli::kQuiet)) print_view(arguments, database, outcome.id, span);
  } else if (outcome.exit_status == cli::kSuccess) {
    throw InputError(
        fmt::format("launch {} had no warp on SM {} from cycle {}; choose another --launch, --sm or --from",
                    span.launch, span.sm, span.from));
  }
  return outcome.exit_status;
}

const cli::RegisterCommand kPipelineCommand{
    {.name = "pipeline",
     .summary = "Simulate a workload and show what each warp of one SM did, cycle by cycle",
     .example = "warpsim pipeline traces/examples/divergence.toml --from 1000\n"
                "warpsim pipeline traces/examples/divergence.toml --warp 0.1 --cycles 2000",
     .options = cli::with_simulation_options({cli::kWorkload, kLaunch, kSm, kFrom, kCycles, kWarp}),
     .takes_program_arguments = true,
     .run = pipeline}};

}  // namespace
}  // namespace warpsim::report
