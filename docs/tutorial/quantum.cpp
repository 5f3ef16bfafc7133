// A warp scheduler that stays with one warp for a few instructions, then moves on to the next in turn.
#include "models/sm/warp_scheduler.h"

namespace warpsim {
namespace {

const Param<unsigned> kLength{
    {.key = "quantum.length", .fallback = 4, .min = 1, .max = 1000, .doc = "Instructions in one turn of a warp."}};

const Counter kSwitches{{"quantum.switches", "switches", "Times that the quantum scheduler changed warps."}};

class Quantum final : public WarpScheduler {
 public:
  explicit Quantum(const Setup& setup) : length_(setup.config[kLength]) {}

  unsigned pick(const Choice& choice) override {
    if (left_ == 0 || !contains(choice.ready, warp_)) {
      warp_ = next_in_turn(choice.ready, warp_);
      left_ = length_;
      ++choice.counters[kSwitches];
    }
    --left_;
    return warp_;
  }

 private:
  unsigned length_;
  unsigned warp_ = 0;
  unsigned left_ = 0;
};

const Register<WarpScheduler, Quantum> kEntry{"quantum", "Round robin in turns of several instructions."};

}  // namespace
}  // namespace warpsim
