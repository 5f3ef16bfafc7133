// A command and all its descendants, on the stand-ins. Each of them calls on warpsim when it first needs a GPU.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "sim/cuda/process.h"
#include "sim/cuda/stand_ins.h"

namespace warpsim::cudart {

struct Caller {
  std::shared_ptr<Descriptor> socket;
  bool is_root = false;  // the command's own process
};

class ProcessTree {
 public:
  // Sees each caller as it arrives, on another thread, and must not throw. It gives true if it has dealt with it.
  using Divert = std::function<bool(const Caller&)>;

  // Starts the command. Throws InputError.
  ProcessTree(ProcessSpec command, const Config& config, Divert divert = {});
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;
  // Kills the root, if it still runs.
  ~ProcessTree();

  // Waits for the next caller. Nothing once the root has ended. `check` is called now and then, and may throw.
  std::optional<Caller> next(const std::function<void()>& check);
  // After `next` has given nothing.
  ProcessEnd end() { return root_.wait(); }

 private:
  ProcessSpec on_stand_ins(ProcessSpec command, const Config& config);
  void admit_callers();
  void await_root();

  StandIns stand_ins_;
  Descriptor listener_;
  Divert divert_;
  Process root_;
  const pid_t root_id_ = root_.id();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Caller> waiting_;
  bool root_ended_ = false;
  std::thread admitter_{&ProcessTree::admit_callers, this};
  std::thread awaiter_{&ProcessTree::await_root, this};
};

}  // namespace warpsim::cudart
