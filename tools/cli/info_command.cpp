// warpsim info: what a trace holds.
#include <fmt/core.h>

#include "tools/cli/command.h"
#include "traces/base/output_file.h"
#include "traces/formats/capture/reader.h"
#include "traces/formats/capture/summary.h"
#include "traces/formats/recording/summary.h"
#include "traces/formats/trace_file.h"

namespace warpsim::cli {
namespace {

constexpr Option kTrace{
    .names = "TRACE", .help = "A .wtz, .wtrace or .wcap file, or an Accel-Sim trace", .required = true};

int info(const Arguments& arguments) {
  const std::filesystem::path path = arguments.text(kTrace);
  const bool is_capture = is_regular_file(path) && wcap::is_capture(head_of(path));
  fmt::print("{}", is_capture ? wcap::summary_of(path, true) : description_of(*formats::TraceFile(path).recording()));
  return kSuccess;
}

const RegisterCommand kInfo{{.name = "info",
                             .summary = "Check a trace or a capture, and print what it holds",
                             .example = "warpsim info traces/examples/coalescing.wtrace",
                             .options = {kTrace},
                             .run = info}};

}  // namespace
}  // namespace warpsim::cli
