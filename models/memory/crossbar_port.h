// An SM's connection to the memory system: its TLB, its finite queues and its two directions of the crossbar.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "models/core/port.h"
#include "models/core/ring.h"
#include "models/memory/tag_array.h"
#include "models/memory/tlb.h"

namespace warpsim {

// A cache line's `ready` from here up is not a time: the reply is not known yet, and the rest numbers the request.
inline constexpr Cycle kUnanswered = Cycle{1} << 43;

inline constexpr unsigned kMostMergedLines = 64;

class CrossbarPort {
 public:
  CrossbarPort(const Config& config, unsigned sm);

  // The first cycle at which the queue for this kind has room; kNever until the window's requests are answered.
  [[nodiscard]] Cycle room_at(RequestKind kind) const { return queues_[queue_of(kind)].free_at(); }
  // What stands for the time of the next request's reply until that is known.
  [[nodiscard]] Cycle next_reply() const { return kUnanswered + requests_.size(); }
  // Returns the request's number in this window. `fills` is the cache line, if any, that waits for `next_reply`.
  std::uint32_t send(RequestKind kind, const LineAccess& access, Cycle now, Launch& launch, Counters& counters,
                     CacheLine* fills = nullptr);
  // The same for the commonest kind.
  void read(Address line, SectorMask sectors, Cycle now, Launch& launch, Counters& counters, CacheLine* fills);
  // Adds a store to a recent write of its line, if there is one. Otherwise a later store can join the next request.
  bool merge_write(const LineAccess& access, Cycle now, Counters& counters);

  // The memory system answers these between windows.
  [[nodiscard]] std::span<Request> requests() { return requests_; }
  [[nodiscard]] bool has_requests() const { return !requests_.empty(); }
  [[nodiscard]] Cycle reply_to(std::uint32_t request) const { return requests_[request].reply; }
  // Gives the answers to the queues and cache lines. Replies can be read until `forget`.
  void take_replies();
  void forget();
  void prefetch_state() const;
  [[nodiscard]] Cycle writes_done() const { return writes_done_; }
  [[nodiscard]] bool needs_translation() const { return needs_translation_; }
  // Each miss in flight holds a cache line, so a small L1 shortens the miss queue. The queue must be idle.
  void limit_misses(std::size_t lines);

 private:
  // Entries are taken and freed in order, so a slow reply holds up those behind it.
  struct Queue : Ring {
    using Ring::Ring;
    Cycle* answered = next();
  };

  static unsigned queue_of(RequestKind kind) { return reads_data(kind) ? static_cast<unsigned>(kind) : 2; }

  Request& add(RequestKind kind, Cycle now, Launch& launch, CacheLine* fills);
  void admit(Request& request, Counters& counters);

  std::uint16_t sm_;
  std::array<Queue, 3> queues_;  // of reads, copies, and writes and atomics
  Port to_l2_, from_l2_;
  std::size_t miss_queue_;
  Ticks out_flit_ticks_, in_flit_ticks_;
  std::vector<Request> requests_;
  Cycle writes_done_ = 0;
  bool needs_translation_ = false;
  SmTlb tlb_;
  // A ring of the latest stores' requests, with a byte of each one's line.
  std::array<std::uint8_t, kMostMergedLines> write_marks_{};
  std::array<std::uint32_t, kMostMergedLines> writes_{};
  unsigned merged_lines_, next_write_ = 0;
  Cycle merge_cycles_;
};

}  // namespace warpsim
