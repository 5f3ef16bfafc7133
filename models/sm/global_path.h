// The in-order queue from the sub-cores through L1 to the crossbar, for global, local and texture memory.
#pragma once

#include <array>
#include <vector>

#include "models/memory/l1_cache.h"
#include "models/sm/decode/memory_work.h"
#include "models/sm/parameters.h"

namespace warpsim {

// Who waits for a memory operation, and for what.
struct Ticket {
  enum class Kind : std::uint8_t { drain, registers, copy_group, bulk_group, signal, fence };

  Kind kind = Kind::drain;
  std::uint8_t result = 0;  // its slot
  std::uint16_t warp = 0;
  std::uint32_t ranks = 0;
  std::uint64_t key = 0;  // a group's number, or a signal's key
};

struct Completion {
  Ticket ticket;
  Cycle cycle;
};

class GlobalPath {
 public:
  using Action = PathWork::Action;
  struct Entry {
    PathWork work;  // its `lines` counts those yet to be served
    Ticket ticket;
    Launch* launch = nullptr;
    Cycle done = 0;
    std::uint32_t pc = 0;
    std::uint8_t sub_core = 0;
  };

  GlobalPath(const Config& config, unsigned sm, Port& data_port);

  void push(const Entry& entry, std::span<const LineAccess> lines, Cycle now);
  [[nodiscard]] unsigned queued_by(unsigned sub_core) const { return queued_[sub_core]; }
  // Completes the ticket once request `request` of this window is answered, and no sooner than `earliest`.
  void await_reply(const Ticket& ticket, std::uint32_t request, Cycle earliest);

  // When `advance` has something to do; kNever if the queue is empty or waits for the window's replies.
  [[nodiscard]] Cycle next_cycle() const { return next_cycle_; }
  // Serves the oldest entry as far as the miss queues let it. Returns its sub-core if it left the queue, or -1.
  int advance(Cycle now, unsigned thread);
  [[nodiscard]] bool expects_replies() const { return port_.has_requests() || !waiters_.empty(); }
  void take_replies(Cycle now);

  // Filled by `advance` and `take_replies`; the caller empties it.
  std::vector<Completion>& completions() { return completions_; }
  CrossbarPort& port() { return port_; }
  L1Cache& cache() { return cache_; }

 private:
  struct Waiter {
    Ticket ticket;
    Cycle done;
    std::uint32_t needs_end;  // its requests run in needs_ from the previous waiter's end to here
    std::uint32_t extra_latency;
    std::uint32_t read_out = 0;
  };

  bool serve_line(Entry& entry, const LineAccess& access, Cycle now, Counters& counters);
  bool load_line(Entry& entry, const LineAccess& access, Cycle now, Counters& counters);
  void retire(const Entry& entry);

  CrossbarPort port_;
  L1Cache cache_;
  Port& data_port_;
  Cycle hit_latency_, wavefront_cycles_;
  std::vector<Entry> entries_;
  std::vector<LineAccess> lines_;
  std::size_t head_ = 0, head_line_ = 0;
  bool head_started_ = false;
  std::array<unsigned, kMaxSubCores> queued_{};
  Cycle next_cycle_ = kNever, tags_free_ = 0;
  std::vector<std::uint32_t> head_needs_, needs_;  // numbers of unanswered requests
  std::vector<Waiter> waiters_;
  std::vector<Completion> completions_;
};

}  // namespace warpsim
