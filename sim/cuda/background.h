// Lets the GPU work while the program does not call CUDA, because the program may be waiting to see that work: a flag
// in mapped memory, or a host function. Otherwise commands run only when it waits, and so real time changes no result.
#pragma once

#include <chrono>

#include "sim/cuda/memory.h"
#include "traces/exec/launch.h"

namespace warpsim::cudart {

class Background {
 public:
  Background(Client& client, Program& program, const Memory& memory);

  // Before each request is served.
  void note_request(const Message& request);
  // How long to wait for a request before calling `run_if_due`.
  [[nodiscard]] int milliseconds_to_wait() const;
  // Until the work is done or the program makes a call. Throws what the work throws.
  void run_if_due();
  bool may_be_released(const exec::Stall& stall);

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  [[nodiscard]] bool may_be_watched() const;
  [[nodiscard]] bool names_pinned_memory(Bytes parameters) const;
  Seconds measure_silence();
  void refresh_mirrors();

  Client& client_;
  Program& program_;
  const Memory& memory_;
  Seconds patience_;
  bool signals_ = false;  // some unfinished command has plainly been given a way to tell the host something
  bool has_host_functions_ = false;
  bool polling_ = false;  // the open request only asks whether work has finished
  bool running_ = false;
  bool needs_a_call_ = false;  // nothing can move until the program makes one
  Seconds silence_{};
  std::optional<Seconds> program_cpu_;  // at the last look since a request
  Clock::time_point stalled_since_, mirrored_at_;
};

}  // namespace warpsim::cudart
