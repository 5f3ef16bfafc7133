#include "models/memory/recency_order.h"
#include "models/memory/replacement_policy.h"

namespace warpsim {
namespace {

// A loop over slightly more than the V100's L1 loses the same few lines on every lap, where LRU would lose them all.
// The rule behind that is not published. This one shows it, and still lets go of data that is no longer used.
class SameWay final : public ReplacementPolicy {
 public:
  explicit SameWay(const Setup& setup)
      : ways_(setup.ways),
        order_(setup.sets, ways_),
        accesses_(setup.sets),
        used_at_(std::size_t{setup.sets} * ways_) {}

  void on_hit(unsigned set, unsigned way) override {
    order_.use(set, way);
    used_at_[set * ways_ + way] = ++accesses_[set];
  }
  void on_fill(unsigned set, unsigned way, Address /*line*/) override { on_hit(set, way); }
  unsigned victim(unsigned set, Counters& /*counters*/) override {
    const unsigned oldest = order_.oldest(set);
    const bool stale = accesses_[set] - used_at_[set * ways_ + oldest] > ways_ + ways_ / 4;
    return stale ? oldest : ways_ - 1;
  }

 private:
  unsigned ways_;
  RecencyOrder order_;
  std::vector<std::uint32_t> accesses_, used_at_;
};

const Register<ReplacementPolicy, SameWay> kEntry{
    "same_way", "Keep evicting one way of the set, unless the oldest line has gone unused for over a lap of the set."};

}  // namespace
}  // namespace warpsim
