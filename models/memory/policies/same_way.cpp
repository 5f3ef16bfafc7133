#include "models/memory/recency_order.h"
#include "models/memory/replacement_policy.h"

namespace warpsim {
namespace {

// A loop over slightly more than the V100's L1 loses the same few lines on every lap, where LRU would lose them all.
// The rule behind that is not published. This one shows it, and still lets go of data that is no longer used.
class SameWay final : public ReplacementPolicy {
 public:
  explicit SameWay(const Setup& setup)
      : ways_(setup.ways), stride_(round_up(ways_, kByteLanes)), bytes_(std::size_t{setup.sets} * 2 * stride_) {
    for (unsigned set = 0; set < setup.sets; ++set) std::iota(ranks_of(set), ages_of(set), 0);
  }

  void on_hit(unsigned set, unsigned way) override {
    std::uint8_t* const ages = ages_of(set);
    const unsigned stride = stride_;
    make_newest(ages - stride, stride, way);
    for_each_group(stride, [&](unsigned first) {
      store_lanes(ages + first, smaller(load_lanes(ages + first), all_lanes(kOldest - 1)) + 1);
    });
    ages[way] = 0;
  }
  void on_fill(unsigned set, unsigned way, Address /*line*/) override { on_hit(set, way); }
  unsigned victim(unsigned set, Counters& /*counters*/) override {
    const unsigned oldest = lowest_bit(find_bytes(ranks_of(set), stride_, ways_ - 1));
    return ages_of(set)[oldest] > ways_ + ways_ / 4 ? oldest : ways_ - 1;
  }

 private:
  static constexpr unsigned kOldest = 255;

  std::uint8_t* ranks_of(unsigned set) { return &bytes_[std::size_t{set} * 2 * stride_]; }
  // Accesses to the set since each way's last, up to kOldest.
  std::uint8_t* ages_of(unsigned set) { return ranks_of(set) + stride_; }

  unsigned ways_, stride_;
  std::vector<std::uint8_t> bytes_;  // side by side, for the host's cache
};

const Register<ReplacementPolicy, SameWay> kEntry{
    "same_way", "Keep evicting one way of the set, unless the oldest line has gone unused for over a lap of the set."};

}  // namespace
}  // namespace warpsim
