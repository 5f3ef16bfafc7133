#include "models/sm/warp_scheduler.h"

namespace warpsim {
namespace {

// clang-format off
const Param<unsigned> kActiveWarps{{.key = "two_level.active_warps", .fallback = 4, .min = 1,
    .max = kMaxWarpsPerSubCore, .doc = "Warps in the two_level scheduler's active group, per sub-core."}};
// clang-format on

const Counter kPromotions{{"two_level.promotions", "warps", "Warps that the two_level scheduler made active."}};

class TwoLevel final : public WarpScheduler {
 public:
  explicit TwoLevel(const Setup& setup) : size_(setup.config[kActiveWarps]) {}

  unsigned pick(const Choice& choice) override {
    active_ &= choice.warps.resident & ~choice.warps.waiting_long(choice.now);
    for (WarpSet pending = choice.ready & ~active_; pending != 0 && count_bits(active_) < size_;) {
      const WarpSet promoted = WarpSet{1} << choice.warps.oldest(pending);
      active_ |= promoted;
      pending &= ~promoted;
      ++choice.counters[kPromotions];
    }
    // A pending warp fills a cycle that the active ones cannot, so that spinning warps never starve it.
    const WarpSet ready = choice.ready & active_;
    return ready != 0 ? last_ = next_in_turn(ready, last_) : choice.warps.oldest(choice.ready);
  }

 private:
  unsigned size_;
  WarpSet active_ = 0;
  unsigned last_ = kMaxWarpsPerSubCore - 1;
};

const Register<WarpScheduler, TwoLevel> kEntry{
    "two_level", "Round robin in a small active group, which a warp leaves when it starts a long wait."};

}  // namespace
}  // namespace warpsim
