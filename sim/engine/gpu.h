// The models of one GPU, put together and advanced a window at a time.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "models/device/block_dispatcher.h"
#include "models/memory/memory_system.h"
#include "sim/engine/workers.h"

namespace warpsim {

// In a window the SMs run alone, side by side. Then the memory system answers their requests and the sources commit
// their writes. No answer can come within the window, so the result does not depend on the order or on threads.
class Gpu {
 public:
  Gpu(Config config, unsigned threads);

  [[nodiscard]] const DeviceLimits& limits() const { return limits_; }
  [[nodiscard]] const PipeTimings& timings() const { return timings_; }
  Workers& workers() { return workers_; }
  [[nodiscard]] Cycle window() const { return window_; }
  BlockDispatcher& dispatcher() { return dispatcher_; }
  MemorySystem& memory() { return memory_; }
  void observe(unsigned sm, SmObserver* observer) { sms_.at(sm)->observe(observer); }
  void empty_caches();
  // Once the launch's last block has finished.
  void forget(const Launch& launch);

  // Returns the blocks that finished.
  const std::vector<BlockEnd>& run_window(Cycle start, std::span<Launch* const> launches);
  // When the next window has something to do, at the earliest; kNever if nothing can happen by itself.
  [[nodiscard]] Cycle next_event() const { return std::min(next_sm_event_, dispatcher_.next_event()); }
  // Windows in a row in which SMs only polled; and whether any still does.
  [[nodiscard]] unsigned quiet_windows() const { return quiet_windows_; }
  [[nodiscard]] bool polling() const { return polling_; }
  [[nodiscard]] std::vector<std::string> describe_waits() const;

 private:
  void run_sms(Cycle start, bool by_gpc);
  void answer_requests(Cycle start, std::span<Launch* const> launches);

  Config config_;
  DeviceLimits limits_;
  PipeTimings timings_;
  MemorySystem memory_;
  BlockDispatcher dispatcher_;
  Workers workers_;
  Cycle window_, next_sm_event_ = kNever;
  unsigned quiet_windows_ = 0;
  bool polling_ = false;
  std::deque<WarpDecoder> decoders_;  // by host thread
  std::vector<std::unique_ptr<Sm>> sms_;
  std::vector<unsigned> gpc_of_sm_;
  std::vector<unsigned> active_, task_starts_;
  std::vector<BlockEnd> finished_;
};

}  // namespace warpsim
