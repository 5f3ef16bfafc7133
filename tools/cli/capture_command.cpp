// warpsim capture: starts the script in tools/capture, which also works without the rest of warpsim.
#include <fmt/core.h>

#include "sim/cuda/process.h"
#include "sim/cuda/toolkit.h"
#include "tools/cli/options.h"
#include "traces/base/error.h"
#include "traces/formats/capture/summary.h"

namespace warpsim::cli {
namespace {

constexpr Option kCaptureFile{
    .names = "-o,--output", .value = "FILE", .help = "The capture to write (.wcap)", .required = true};
constexpr Option kBetweenProfilerCalls{.names = "--between-profiler-calls",
                                       .help = "Only between cudaProfilerStart and cudaProfilerStop"};
constexpr Option kInRange{.names = "--range", .value = "PATTERN", .help = "Only inside an NVTX range of this name"};
constexpr Option kOnlyKernel{
    .names = "--kernel", .value = "PATTERN", .help = "Only these kernels; may repeat", .repeats = true};
constexpr Option kOnlyLaunches{
    .names = "--launches", .value = "LIST", .help = "Only these launches, such as 0,4-7,100-"};

int capture(const Arguments& arguments) {
  const std::filesystem::path script = cudart::library_folder() / "warpsim-capture/capture";
  if (!exists(script)) {
    throw InputError(
        "this warpsim cannot capture, because CUPTI or NVTX was not found when it was built. Build the "
        "capturing side on the machine that has the card (docs/captures.md)");
  }
  cudart::ProcessSpec spec{.words = {script, "-o", arguments.text(kCaptureFile)}};
  for (const Option& option : {kBetweenProfilerCalls, kForce}) {
    if (arguments.has(option)) spec.words.emplace_back(option.names);
  }
  for (const Option& option : {kInRange, kOnlyKernel, kOnlyLaunches}) {
    for (const std::string& value : arguments.list(option))
      spec.words.insert(spec.words.end(), {std::string(option.names), value});
  }
  spec.words.emplace_back("--");
  spec.words.insert(spec.words.end(), arguments.program_arguments.begin(), arguments.program_arguments.end());
  const int status = cudart::Process(spec).wait().status;
  if (status == 0 && !arguments.has(kQuiet))
    fmt::print(stderr, "{}", wcap::summary_of(arguments.text(kCaptureFile), false));
  return status;
}

const RegisterCommand kCapture{
    {.name = "capture",
     .summary = "Run a command on a real card, and keep its work in a file to simulate",
     .example = "warpsim capture -o step.wcap --range step -- python train.py",
     .options = {kCaptureFile, kBetweenProfilerCalls, kInRange, kOnlyKernel, kOnlyLaunches, kQuiet, kForce},
     .takes_program_arguments = true,
     .run = capture}};

}  // namespace
}  // namespace warpsim::cli
