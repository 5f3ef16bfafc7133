// A warp keeps the sub-core until it stalls or its turn is over. Then the next ready warp in order gets a turn.
#include "models/sm/warp_scheduler.h"

namespace warpsim {
namespace {

const Param<unsigned> kTurn{{.key = "mine.turn",
                             .fallback = 8,
                             .min = 1,
                             .max = 100000,
                             .doc = "The most instructions that a warp may issue in a row."}};

const Counter kSwitches{{"mine.switches", "switches", "Times that the scheduler changed warps."}};

class Mine final : public WarpScheduler {
 public:
  explicit Mine(const Setup& setup) : turn_(setup.config[kTurn]) {}

  unsigned pick(const Choice& choice) override {
    if (issued_ >= turn_ || !contains(choice.ready, last_)) {
      const unsigned warp = next_in_turn(choice.ready, last_);
      if (warp != last_) ++choice.counters[kSwitches];
      last_ = warp;
      issued_ = 0;
    }
    ++issued_;
    return last_;
  }

 private:
  unsigned turn_;
  unsigned last_ = 0;
  unsigned issued_ = 0;  // by that warp, in this turn
};

const Register<WarpScheduler, Mine> kEntry{"mine", "The scheduler of lab 8."};

}  // namespace
}  // namespace warpsim
