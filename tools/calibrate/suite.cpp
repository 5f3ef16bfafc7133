#include "tools/calibrate/suite.h"

#include <fmt/format.h>

#include "sim/config/embedded.h"
#include "sim/cuda/build_cache.h"
#include "sim/cuda/process.h"
#include "sim/cuda/toolkit.h"
#include "sim/session/session.h"
#include "tools/validate/card.h"
#include "traces/base/error.h"
#include "traces/base/temporary_folder.h"
#include "traces/base/text_file.h"

namespace warpsim {
std::span<const EmbeddedFile> probe_files();
}

namespace warpsim::calibrate {
namespace {

void build(const std::filesystem::path& program, const std::vector<std::string>& flags) {
  const std::filesystem::path folder = program.parent_path();
  for (const EmbeddedFile& file : probe_files()) {
    write_file(folder / fmt::format("{}.{}", file.name, file.name == "suite" ? "cu" : "cuh"), file.text);
  }
  validate::compile_program(folder / "suite.cu", flags, program);
}

// One build serves every simulated GPU: every toolkit since 10 has this target, and its PTX runs on any preset.
std::filesystem::path simulator_program() {
  std::string recipe;
  for (const EmbeddedFile& file : probe_files()) recipe += file.text;
  const auto builder = [](const std::filesystem::path& program) {
    build(program, {"-gencode=arch=compute_75,code=compute_75", "-cudart=shared"});
    return cudart::BuildInputs{.read = {cudart::find_tools("nvcc").front()}};
  };
  return cudart::cached_build("suite", recipe, builder).program;
}

}  // namespace

std::string probe_card() {
  const TemporaryFolder folder;
  build(folder / "suite", {});
  const cudart::CapturedRun run = cudart::run_capturing({{folder / "suite"}});
  if (run.status == 0) return run.output;
  const std::string_view output = trimmed(run.output);
  throw InputError(
      fmt::format("the probes did not run on a GPU here ({}); give their saved output with --from, or "
                  "probe a simulated GPU with --on",
                  output.substr(output.rfind('\n') + 1)));
}

std::string probe_simulator(const Config& config, const EngineOptions& engine,
                            const std::vector<std::string>& sections) {
  const TemporaryFolder folder;
  WorkloadOptions options{.arguments = {"--once"}, .output = folder / "output.txt"};
  options.arguments.insert(options.arguments.end(), sections.begin(), sections.end());
  const std::unique_ptr<Workload> probes = open_workload(simulator_program(), options, config);
  if (const int status = Session(config, {.engine = engine}).run(*probes).status; status != 0) {
    throw InputError(fmt::format("the probes ended with status {} on the simulated {}", status, config.name));
  }
  return read_text(options.output);
}

}  // namespace warpsim::calibrate
