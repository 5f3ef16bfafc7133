// The run of one process of a tree, whose socket is our standard input.
#include <fmt/format.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "sim/cuda/protocol/meeting.h"
#include "sim/cuda/served_process.h"
#include "tools/cli/interrupt.h"
#include "tools/cli/process_runs.h"
#include "tools/cli/simulate.h"
#include "traces/base/error.h"

namespace warpsim::cli {
namespace {

class CallingProcess final : public Workload {
 public:
  explicit CallingProcess(pid_t id) {
    std::error_code ignored;
    program_ = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", id), ignored);
    std::ifstream line(fmt::format("/proc/{}/cmdline", id));
    std::getline(line, name_, '\0');
    for (std::string word; std::getline(line, word, '\0');) arguments_.push_back(word);
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<std::string>& arguments() const { return arguments_; }
  [[nodiscard]] std::filesystem::path folder() const { return program_.parent_path(); }

  int run(Client& client) override {
    const cudart::Visit visit = cudart::serve_process(client, name_, STDIN_FILENO);
    if (visit.problem) std::rethrow_exception(visit.problem);
    if (!visit.exit_status) client.warn(name_ + " ended by a signal, _exit or exec, so its run has no exit status");
    if (visit.exit_status.value_or(0) == 0 && visit.unread) std::rethrow_exception(visit.unread);
    return visit.exit_status.value_or(0);
  }

  [[nodiscard]] std::vector<std::filesystem::path> inputs() const override {
    return is_regular_file(program_) ? std::vector{program_} : std::vector<std::filesystem::path>{};
  }
  [[nodiscard]] std::vector<FileRead> files_read() const override { return {FileRead::unknown()}; }

 private:
  std::filesystem::path program_;
  std::string name_;
  std::vector<std::string> arguments_;
};

// A shell's Ctrl-C reaches only the program. Its kernels should not go on for long without it.
void stop_soon_after_the_process() {
  interrupt_flag();
  std::thread([] {
    constexpr std::chrono::seconds kGrace{2};
    while (!cudart::hangs_up(STDIN_FILENO, -1)) {
    }
    std::this_thread::sleep_for(kGrace);
    static_cast<void>(std::raise(SIGTERM));
  }).detach();
}

int serve_process(const Arguments& arguments) {
  const pid_t id = cudart::peer_of(STDIN_FILENO).pid;
  if (id == 0) throw InputError("serve-process is for warpsim's own use; see `warpsim run --help`");
  CallingProcess process(id);
  // A conda environment has nvdisasm and ptxas beside its Python, whether or not it is activated.
  setenv("PATH", fmt::format("{}:{}", cudart::environment_variable("PATH"), process.folder().string()).c_str(), 1);
  stop_soon_after_the_process();

  RunPlan plan = plan_from(arguments, process.name());
  plan.workload_options.arguments = process.arguments();
  plan.jobs = {{&process}};
  const RunOutcome outcome = simulate(arguments, plan, Summary::if_launched);
  return outcome.message.empty() || outcome.status == RunStatus::interrupted ? kSuccess : outcome.exit_status;
}

const RegisterCommand kServeProcessCommand{{.name = "serve-process",
                                            .summary = "Simulate for the process whose socket is standard input",
                                            .example = "warpsim serve-process",
                                            .options = options_of_process_runs(),
                                            .hidden = true,
                                            .run = serve_process}};

}  // namespace
}  // namespace warpsim::cli
