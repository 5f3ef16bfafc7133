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

// An operation that has left the queue, and whose end depends on replies.
struct Waiter {
  Ticket ticket;
  Cycle done;
  std::uint32_t needs_end;  // its requests follow the previous waiter's, up to here
  std::uint32_t extra_latency = 0, read_out = 0;
};

// How long a wavefront holds the data banks of L1 and shared memory.
Ticks wavefront_ticks(const Config& config);

class GlobalPath {
 public:
  using Action = PathWork::Action;
  struct Entry {
    PathWork work;  // its `lines` counts those yet to be served
    Ticket ticket;
    Launch* launch = nullptr;
    Cycle done = 0;
    std::uint32_t pc = 0, sub_core = 0;
  };
  struct Outcome {
    bool left = false;  // whether the entry has left the queue; if so, the rest describe it
    std::uint32_t sub_core = 0;
    Ticket ticket;
    Cycle done = kNever;  // kNever if it waits for replies
  };

  GlobalPath(const Config& config, unsigned sm, Port& data_port);

  // Serves the entry at once if it can. Returns when it is done, or kNever if `advance` or `take_replies` will tell.
  Cycle submit(Entry entry, const LineAccess* lines, Cycle now, Counters& counters);
  // The same, more quickly, for a load or store that gives at most a register. Its lines follow `work`.
  struct Requester {
    std::uint32_t pc;
    Ticket::Kind kind;
    std::uint8_t result, warp, sub_core;
  };
  Cycle transfer(const PathWork& work, Requester from, Cycle now, LaunchStats& stats);
  [[nodiscard]] unsigned queued_by(unsigned sub_core) const { return queued_[sub_core]; }
  // Completes the ticket once request `request` of this window is answered, and no sooner than `earliest`.
  void await_reply(const Ticket& ticket, std::uint32_t request, Cycle earliest);

  // When `advance` has something to do; kNever if the queue is empty or waits for the window's replies.
  [[nodiscard]] Cycle next_cycle() const { return next_cycle_; }
  // Serves the oldest entry as far as the miss queues let it.
  Outcome advance(Cycle now, unsigned thread);

  [[nodiscard]] bool expects_replies() const { return port_.has_requests() || !waiters_.empty(); }
  [[nodiscard]] std::span<const Waiter> waiters() const { return waiters_; }
  // Once after each window that left it expecting replies. Returns the waiters, now with their ends.
  std::span<const Waiter> take_replies(Cycle now);
  void forget_waiters() { waiters_.clear(); }
  // At a window's end: drops the entries that have left a queue which never empties.
  void compact();
  // Into the host's cache, at a window's start.
  void prefetch_state();
  // Likewise, the tags for work that a warp will issue next. Its lines follow `work`.
  void prefetch_tags(const PathWork& work);

  CrossbarPort& port() { return port_; }
  L1Cache& cache() { return cache_; }

 private:
  static constexpr Cycle kHeldUp = kNever + 1;

  // `usual` is as for L1Cache.
  Cycle serve_or_queue(Entry& entry, const LineAccess* lines, Cycle now, Counters& counters, bool usual);
  Cycle serve(Entry& entry, const LineAccess* lines, Cycle now, Counters& counters, bool usual);
  void load_lines(Entry& entry, const LineAccess* lines, Cycle read_out, Cycle now, Counters& counters, bool usual);
  void send_lines(Entry& entry, const LineAccess* lines, Cycle now, Counters& counters, bool usual);
  Cycle read_out_in_turn(const Ticket& ticket, Cycle done, Cycle read_out);

  Cycle next_cycle_ = kNever, tags_free_ = 0;
  Port& data_port_;
  Cycle hit_latency_, wavefront_cycles_;
  Ticks wavefront_ticks_;
  std::vector<Entry> entries_;
  std::vector<LineAccess> lines_;
  std::size_t head_ = 0, head_line_ = 0;
  bool head_started_ = false;
  unsigned lookups_ = 0;  // in this window
  std::array<std::uint16_t, kMaxSubCores> queued_{};
  std::vector<std::uint32_t> needs_;  // numbers of unanswered requests: the waiters', and then the oldest entry's
  std::size_t waited_needs_ = 0;
  std::vector<Waiter> waiters_;
  std::array<Cycle, 64> read_out_{};  // by warp: when its last load that waited has passed the banks
  CrossbarPort port_;
  L1Cache cache_;
};

}  // namespace warpsim
