#include "sim/cuda/executable.h"
#include "sim/cuda/program_workload.h"
#include "tools/cli/options.h"
#include "tools/cli/process_runs.h"
#include "tools/cli/shared_run.h"
#include "tools/cli/simulate.h"

namespace warpsim::cli {
namespace {

// A file of that name comes before a command on PATH.
std::filesystem::path path_of_workload(const std::string& name) {
  std::error_code ignored;
  if (name.find('/') != std::string::npos) return name;
  if (std::filesystem::is_regular_file(name, ignored)) return std::filesystem::path(".") / name;
  return cudart::find_on_path(name).value_or(name);
}

// The program's own process is simulated here, and each of its descendants elsewhere.
int run_cuda_program(const Arguments& arguments, const std::filesystem::path& path) {
  RunPlan plan = plan_from(arguments, arguments.text(kWorkload));
  ProcessRuns descendants(arguments);
  const std::unique_ptr<Workload> program =
      cudart::open_program(path, plan.workload_options, plan.config, [&](int socket) { descendants.start(socket); });
  plan.jobs = {{program.get()}};
  const RunOutcome outcome = simulate(arguments, plan);
  if (outcome.status == RunStatus::interrupted || outcome.status == RunStatus::budget) return outcome.exit_status;
  const int found = descendants.finish();
  return outcome.exit_status != kSuccess ? outcome.exit_status : found;
}

int run(const Arguments& arguments) {
  if (wants_sharing(arguments)) return run_shared(arguments);
  const std::string name = arguments.text(kWorkload);
  const std::filesystem::path path = path_of_workload(name);
  const std::string head = cudart::head_of_file(path);
  if (!head.empty() && cudart::is_cuda_source(path, head)) return run_cuda_program(arguments, name);
  if (!cudart::is_program(path, head)) return simulate(arguments, plan_from(arguments, name)).exit_status;
  return cudart::uses_cuda(path, name) ? run_cuda_program(arguments, path)
                                       : run_command_tree(arguments, path, TreeUse::batch);
}

const RegisterCommand kRunCommand{{.name = "run",
                                   .summary = "Simulate a workload, print a summary and store the results",
                                   .example = "warpsim run traces/examples/sgemm.toml\n"
                                              "warpsim run saxpy.cu --gpu h100 --set l2.size=25MiB -- 1000000\n"
                                              "warpsim run make -- test\n"
                                              "warpsim run python --gpu h100 -- train.py",
                                   .options = with_simulation_options({kWorkload, kKernel, kLaunches, kSample, kByUnit,
                                                                       kDramTrace, kWith, kShare, kSmPercent}),
                                   .takes_program_arguments = true,
                                   .run = run}};

}  // namespace
}  // namespace warpsim::cli
