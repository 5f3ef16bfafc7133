// A run for each process that uses a GPU. Each is simulated by a warpsim of its own, with this command's options.
#pragma once

#include <filesystem>
#include <list>
#include <mutex>

#include "sim/cuda/process.h"
#include "tools/cli/command.h"

namespace warpsim::cli {

// What `run` and `shell` pass on to those.
std::vector<Option> options_of_process_runs();

class ProcessRuns {
 public:
  explicit ProcessRuns(const Arguments& arguments);
  ProcessRuns(const ProcessRuns&) = delete;
  ProcessRuns& operator=(const ProcessRuns&) = delete;
  // Interrupts those that have not ended.
  ~ProcessRuns();

  // For the process at that socket. Any thread may call it.
  void start(int socket) noexcept;
  // Collects those that have ended, and gives whether that is all of them.
  bool all_ended();
  // Waits for them. The worst status that warpsim itself found, such as a fault's; a process's own does not count.
  int finish();
  [[nodiscard]] bool any() const { return any_; }

 private:
  std::vector<std::string> words_;
  std::mutex mutex_;
  std::list<cudart::Process> running_;
  bool any_ = false;
  int worst_ = kSuccess;
};

enum class TreeUse : bool { batch, interactive };

// Runs a command that is no CUDA program itself, such as make or a shell. Returns the exit status.
int run_command_tree(const Arguments& arguments, const std::filesystem::path& command, TreeUse use);

}  // namespace warpsim::cli
