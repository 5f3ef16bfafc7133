#include <fmt/format.h>

#include "sim/results/summary.h"
#include "tools/cli/options.h"

namespace warpsim::cli {
namespace {

constexpr Option kLaunch{.names = "--launch", .value = "N", .help = "Show this launch in full"};

int summary(const Arguments& arguments) {
  const Database database(arguments.text(kDatabase), Database::Access::read);
  const RunId run = database.find_run(arguments.text(kRun));
  fmt::print("{}", arguments.has(kLaunch) ? launch_summary(database, run, arguments.whole(kLaunch))
                                          : run_summary(database, run));
  return kSuccess;
}

const RegisterCommand kSummary{{.name = "summary",
                                .summary = "Print the summary of a stored run again",
                                .example = "warpsim summary\nwarpsim summary 3 --launch 12",
                                .options = {kRun, kLaunch, kDatabase},
                                .run = summary}};

}  // namespace
}  // namespace warpsim::cli
