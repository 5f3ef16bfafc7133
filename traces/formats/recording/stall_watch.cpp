#include "traces/formats/recording/stall_watch.h"

#include <algorithm>

namespace warpsim::formats {
namespace {

// Windows in which warps wait and nothing else happens, before a wait is given up. Once every block has started, the
// recorded order can be kept, so only a very slow writer or a doctored trace looks like a stall.
constexpr std::uint64_t kPatienceWithAllStarted = 4096, kPatience = 512, kPatienceAfterAStall = 16;

}  // namespace

void StallWatch::end_window(bool issuing) {
  bool progressed = issuing;
  bool waited = false;
  for (Activity& activity : domains_) {
    unstarted_blocks_ -= activity.blocks_started;
    progressed |= activity.progressed;
    waited |= activity.waited;
    activity = {};
  }
  if (progressed) stalled_windows_ = forgiven_writes_ = 0;
  if (progressed || !waited) return;
  const std::uint64_t patience = has_stalled_            ? kPatienceAfterAStall
                                 : unstarted_blocks_ > 0 ? kPatience
                                                         : kPatienceWithAllStarted;
  if (++stalled_windows_ < patience) return;
  has_stalled_ = true;
  forgiven_writes_ = std::min(2 * forgiven_writes_ + 1, std::uint64_t{1} << 32);
}

}  // namespace warpsim::formats
