#include <fmt/format.h>

#include "models/device/limits.h"
#include "sim/config/load.h"
#include "tools/cli/options.h"
#include "traces/ptx/lowering.h"
#include "traces/stream/error.h"
#include "traces/stream/kernel_name.h"
#include "traces/stream/text_file.h"

namespace warpsim::cli {
namespace {

constexpr Option kFile{.names = "FILE", .help = "A PTX file", .required = true};
constexpr Option kName{.names = "--kernel", .value = "TEXT", .help = "Only the kernels whose names contain this"};
constexpr Option kRegisters{
    .names = "--registers", .value = "N", .help = "Registers per thread, from 16 to 255; by default lowering decides"};

unsigned chosen_registers(const Arguments& arguments) {
  const std::uint64_t registers = arguments.whole(kRegisters);
  if (arguments.has(kRegisters) && (registers < 16 || registers > 255)) {
    throw InputError(fmt::format("--registers must be from 16 to 255, not {}", registers));
  }
  return static_cast<unsigned>(registers);
}

int lower(const Arguments& arguments) {
  const DeviceLimits limits(load_config(arguments.text(kGpu), arguments.list(kSet)));
  const ptx::LoweringTarget target{.architecture = limits.architecture, .registers = chosen_registers(arguments)};
  const std::string path = arguments.text(kFile);
  const std::string wanted = arguments.text(kName);
  const auto module = std::make_shared<const ptx::Module>(ptx::parse_module(read_text(path), path));
  std::string_view separator;
  for (const ptx::Function& function : module->functions) {
    if (!function.is_kernel || !function.has_body) continue;
    if ((function.name + " " + demangled(function.name)).find(wanted) == std::string::npos) continue;
    fmt::print("{}{}", separator, ptx::listing(*ptx::lower(ptx::build_program(module, function.name), target)));
    separator = "\n";
  }
  if (separator.empty()) ptx::build_program(module, wanted);  // refuses, and lists the kernels
  return kSuccess;
}

const RegisterCommand kLower{{.name = "lower",
                              .summary = "Print the machine-like instructions that a PTX kernel is timed as",
                              .example = "warpsim lower traces/examples/saxpy.ptx --gpu h100",
                              .options = {kFile, kName, kGpu, kSet, kRegisters},
                              .run = lower}};

}  // namespace
}  // namespace warpsim::cli
