#include <fmt/core.h>

#include "models/device/limits.h"
#include "sim/config/load.h"
#include "sim/cuda/census.h"
#include "tools/cli/options.h"

namespace warpsim::cli {
namespace {

constexpr Option kCodeFile{.names = "FILE", .help = "A cubin, a fatbin, a program or a library", .required = true};
constexpr Option kMostCubins{
    .names = "--cubins", .value = "N", .help = "Read at most this many of its cubins", .fallback = "100"};

int print_census(const Arguments& arguments) {
  const DeviceLimits limits(load_config(arguments.text(kGpu), {}));
  const cudart::Census census =
      cudart::take_census(arguments.text(kCodeFile), limits.architecture, arguments.whole(kMostCubins, 1, 1U << 20));
  fmt::print("{} of {} kernels can be executed whole.\n", census.whole_kernels, census.kernels);
  for (const auto& [reason, refusal] : census.refusals)
    fmt::print("{:7}  {}\n         as in {}\n", refusal.kernels, reason, refusal.example);
  return kSuccess;
}

const RegisterCommand kCensus{
    {.name = "census",
     .summary = "Count the kernels of a program or library whose machine code can be executed",
     .example = "warpsim census libcublas.so --gpu h100",
     .options = {kCodeFile, kGpu, kMostCubins},
     .run = print_census}};

}  // namespace
}  // namespace warpsim::cli
