// warpsim info: what a trace holds.
#include <fmt/core.h>

#include "tools/cli/command.h"
#include "traces/formats/recording/summary.h"
#include "traces/formats/trace_file.h"

namespace warpsim::cli {
namespace {

constexpr Option kTrace{.names = "TRACE", .help = "A .wtz or .wtrace file, or an Accel-Sim trace", .required = true};

int info(const Arguments& arguments) {
  fmt::print("{}", description_of(*formats::TraceFile(arguments.text(kTrace)).recording()));
  return kSuccess;
}

const RegisterCommand kInfo{{.name = "info",
                             .summary = "Check a trace, and print what it holds",
                             .example = "warpsim info traces/examples/coalescing.wtrace",
                             .options = {kTrace},
                             .run = info}};

}  // namespace
}  // namespace warpsim::cli
