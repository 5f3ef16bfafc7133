// Turns one warp's polling loops into waits on the way to its encoder, so that no count of spins is recorded.
#pragma once

#include <optional>

#include "traces/formats/recording/lock_finder.h"

namespace warpsim::formats {

// Appends a copy of one visit, with its records and their lists.
void copy_visit(const Visit& visit, std::uint32_t records, const ptx::WarpChunk& from, ptx::WarpChunk& to);

class PollFolder {
 public:
  PollFolder(const ptx::Program& program, const Roles& roles, WriteCounts::View& counts, StreamEncoder& encoder,
             std::vector<Turn>& turns)
      : program_(program), roles_(roles), counts_(counts), encoder_(encoder), turns_(turns) {}

  // Call it in the pull that supplied the visit.
  void add(const Visit& visit, const ptx::WarpChunk& chunk);
  void finish();

 private:
  // Consecutive tries of one poll, with the same visits between them.
  struct Tries {
    ptx::WarpChunk poll;
    Wait wait;
    std::uint64_t repeats = 0;  // after the first that saw `wait.writes`: not waits for a write, so they are kept
  };

  void settle_poll();
  [[nodiscard]] bool continues(const Tries& tries) const;
  [[nodiscard]] bool loops_on_itself(std::uint32_t segment) const;
  void add_turns(const Tries& tries);
  void flush();

  const ptx::Program& program_;
  const Roles& roles_;
  WriteCounts::View& counts_;
  StreamEncoder& encoder_;
  std::vector<Turn>& turns_;
  std::shared_ptr<const Swap> swap_;  // if `new_poll_` is one
  std::optional<Tries> tries_;
  ptx::WarpChunk since_poll_;
  ptx::WarpChunk new_poll_;  // until its result is known; an atomic's is known only after the next commit
};

}  // namespace warpsim::formats
