#include "models/sm/warp_scheduler.h"

namespace warpsim {
namespace {

class LooseRoundRobin final : public WarpScheduler {
 public:
  unsigned pick(const Choice& choice) override { return last_ = next_in_turn(choice.ready, last_); }

 private:
  unsigned last_ = kMaxWarpsPerSubCore - 1;
};

const Register<WarpScheduler, LooseRoundRobin> kEntry{"lrr", "Loose round robin: take the ready warps in turn."};

}  // namespace
}  // namespace warpsim
