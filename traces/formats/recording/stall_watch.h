// Keeps a replay from hanging. On a GPU that holds fewer blocks, or starts them in another order, a warp may wait for
// a write of a block that cannot start until that warp has finished. Such waits are given up, the nearest first.
#pragma once

#include <cstdint>
#include <vector>

namespace warpsim::formats {

class StallWatch {
 public:
  // What a domain's blocks did in this window.
  struct alignas(64) Activity {
    std::uint64_t blocks_started = 0;
    bool progressed = false;  // a warp got visits other than a polling loop's
    bool waited = false;
  };

  void begin(std::uint32_t domains, std::uint64_t blocks) {
    domains_.assign(domains, {});
    unstarted_blocks_ = blocks;
  }
  Activity& activity(std::uint32_t domain) { return domains_[domain]; }
  // A wait that lacks no more writes than this ends now.
  [[nodiscard]] std::uint64_t forgiven_writes() const { return forgiven_writes_; }
  void end_window(bool issuing);

 private:
  std::vector<Activity> domains_;
  std::uint64_t unstarted_blocks_ = 0;
  std::uint64_t stalled_windows_ = 0;
  std::uint64_t forgiven_writes_ = 0;
  bool has_stalled_ = false;
};

}  // namespace warpsim::formats
