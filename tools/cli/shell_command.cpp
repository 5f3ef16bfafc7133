#include <fmt/format.h>

#include "tools/cli/options.h"
#include "tools/cli/process_runs.h"

namespace warpsim::cli {
namespace {

int shell(const Arguments& arguments) {
  std::string program = cudart::environment_variable("SHELL");
  if (program.empty()) program = "/bin/sh";
  if (!arguments.has(kQuiet)) {
    fmt::print(stderr,
               "warpsim: programs in this shell see a simulated {}, and their runs go to {}; `exit` leaves it\n",
               arguments.text(kGpu), arguments.text(kDatabase));
  }
  return run_command_tree(arguments, cudart::find_on_path(program).value_or(program), TreeUse::interactive);
}

const RegisterCommand kShellCommand{{.name = "shell",
                                     .summary = "Start a shell in which every CUDA program runs on a simulated GPU",
                                     .example = "warpsim shell --gpu h100",
                                     .options = options_of_process_runs(),
                                     .takes_program_arguments = true,
                                     .run = shell}};

}  // namespace
}  // namespace warpsim::cli
