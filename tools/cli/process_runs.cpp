#include "tools/cli/process_runs.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "sim/cuda/process_tree.h"
#include "tools/cli/interrupt.h"
#include "tools/cli/options.h"
#include "tools/cli/simulate.h"
#include "traces/base/error.h"

namespace warpsim::cli {
namespace {

using TreeClock = std::chrono::steady_clock;

// Ends the wait for a command.
struct TreeStopped {
  int status;
  std::string message;
};

bool has_ended(const cudart::Process& process) {
  siginfo_t details{};
  return waitid(P_PID, static_cast<id_t>(process.id()), &details, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         details.si_pid != 0;
}

// The command had the same Ctrl-C, and gets a moment to end by itself.
class TreeLimits {
 public:
  explicit TreeLimits(double max_seconds) : max_seconds_(max_seconds) {}

  void check() {
    constexpr std::chrono::seconds kGrace{2};
    const TreeClock::time_point now = TreeClock::now();
    if (!interrupt_) undisturbed_at_ = now;
    if (now - undisturbed_at_ > kGrace) throw TreeStopped{kInterrupted, "interrupted"};
    if (max_seconds_ > 0 && std::chrono::duration<double>(now - start_).count() > max_seconds_)
      throw TreeStopped{kFailure, out_of_time_message(max_seconds_)};
  }

 private:
  double max_seconds_;
  const std::atomic<bool>& interrupt_ = interrupt_flag();
  TreeClock::time_point start_ = TreeClock::now(), undisturbed_at_ = start_;
};

}  // namespace

std::vector<Option> options_of_process_runs() {
  std::vector<Option> options = with_simulation_options({kKernel, kLaunches, kSample, kByUnit});
  std::erase_if(options, [](const Option& one) { return one.names == kNvccFlag.names || one.names == kForce.names; });
  return options;
}

ProcessRuns::ProcessRuns(const Arguments& arguments)
    : words_{std::filesystem::read_symlink("/proc/self/exe"), "serve-process"} {
  for (const Option& option : options_of_process_runs()) {
    if (!arguments.has(option)) continue;
    const std::string name(option.names.substr(option.names.find("--")));
    for (const std::string& value : arguments.list(option)) words_.push_back(option.flag() ? name : name + "=" + value);
  }
}

ProcessRuns::~ProcessRuns() {
  for (const cudart::Process& run : running_) kill(run.id(), SIGTERM);
  for (cudart::Process& run : running_) run.wait();
}

void ProcessRuns::start(int socket) noexcept {
  const std::scoped_lock lock(mutex_);
  any_ = true;
  try {
    running_.emplace_back(cudart::ProcessSpec{.words = words_, .descriptors = {{socket, STDIN_FILENO}}});
  } catch (const std::exception& error) {
    fmt::print(stderr, "warpsim: {}\n", error.what());
    worst_ = kBadInput;
  }
}

bool ProcessRuns::all_ended() {
  const std::scoped_lock lock(mutex_);
  running_.remove_if([&](cudart::Process& run) {
    if (!has_ended(run)) return false;
    worst_ = std::max(worst_, run.wait().status);
    return true;
  });
  return running_.empty();
}

int ProcessRuns::finish() {
  constexpr std::chrono::milliseconds kPause{5};
  while (!all_ended()) {
    if (interrupt_flag()) return kInterrupted;
    std::this_thread::sleep_for(kPause);
  }
  return worst_;
}

int run_command_tree(const Arguments& arguments, const std::filesystem::path& command, TreeUse use) {
  if (arguments.has(kDramTrace)) {
    throw InputError(fmt::format("--dram-trace holds one run, and {} may start several; name the CUDA program itself",
                                 command.string()));
  }
  // Whatever is wrong with the options should show before the command has done half its work.
  const RunPlan plan = plan_from(arguments, command);
  static_cast<void>(Database(arguments.text(kDatabase), Database::Access::write));
  cudart::ProcessSpec spec{.words = {command}};
  spec.words.insert(spec.words.end(), arguments.program_arguments.begin(), arguments.program_arguments.end());

  TreeLimits limits(use == TreeUse::batch ? plan.max_seconds : 0);
  ProcessRuns runs(arguments);
  int status = kSuccess;
  try {
    cudart::ProcessTree tree(std::move(spec), plan.config);
    const auto check = [&] {
      limits.check();
      runs.all_ended();
    };
    while (const std::optional<cudart::Caller> caller = tree.next(check)) runs.start(caller->socket->number());
    status = tree.end().status;
  } catch (const TreeStopped& stopped) {
    fmt::print(stderr, "warpsim: {}\n", stopped.message);
    return stopped.status;
  }
  const int found = runs.finish();
  if (use == TreeUse::interactive) return status;
  if (!runs.any() && !arguments.has(kQuiet))
    fmt::print(stderr, "warpsim: no process of {} used a GPU, so there is no run\n", command.string());
  return status != kSuccess ? status : found;
}

}  // namespace warpsim::cli
