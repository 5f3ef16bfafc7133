// Your warp scheduler. Each of an SM's four sub-cores has an instance of its own, and asks it in every cycle in which
// a warp could issue. As it stands, it takes the ready warps in turn.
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

  // `choice.ready` has a bit for each warp that could issue now. Return one of them. These help:
  //   contains(set, warp)        choice.warps.oldest(set)
  //   next_in_turn(set, warp)    choice.warps.youngest(set)
  unsigned pick(const Choice& choice) override {
    const unsigned warp = next_in_turn(choice.ready, last_);
    if (warp != last_) ++choice.counters[kSwitches];
    last_ = warp;
    return warp;
  }

 private:
  unsigned turn_;  // not used yet
  unsigned last_ = 0;
};

const Register<WarpScheduler, Mine> kEntry{"mine", "The scheduler of lab 8."};

}  // namespace
}  // namespace warpsim
