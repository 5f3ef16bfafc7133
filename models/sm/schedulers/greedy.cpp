#include "models/sm/warp_scheduler.h"

namespace warpsim {
namespace {

template <unsigned (WarpTable::*Fallback)(WarpSet) const>
class Greedy final : public WarpScheduler {
 public:
  unsigned pick(const Choice& choice) override {
    const WarpSet same = choice.ready & last_;
    const unsigned warp = (choice.warps.*Fallback)(same != 0 ? same : choice.ready);
    last_ = WarpSet{1} << warp;
    return warp;
  }
  void on_start(unsigned warp) override { last_ &= ~(WarpSet{1} << warp); }

 private:
  WarpSet last_ = 0;
};

// A sub-core makes this choice itself, which is quicker than asking.
const Register<WarpScheduler, Greedy<&WarpTable::oldest>> kOldest{
    "gto", "Greedy then oldest: stay on a warp while it can issue, then take the oldest."};
const Register<WarpScheduler, Greedy<&WarpTable::youngest>> kYoungest{
    "gty", "Greedy then youngest, as measured on cards from Turing on."};

}  // namespace
}  // namespace warpsim
