#include "models/core/arithmetic.h"
#include "models/memory/replacement_policy.h"

namespace warpsim {
namespace {

class Random final : public ReplacementPolicy {
 public:
  explicit Random(const Setup& setup) : ways_(setup.ways) {}
  void on_hit(unsigned /*set*/, unsigned /*way*/) override {}
  void on_fill(unsigned /*set*/, unsigned /*way*/, Address /*line*/) override {}
  unsigned victim(unsigned /*set*/, Counters& /*counters*/) override { return scramble(++draws_) % ways_; }

 private:
  unsigned ways_;
  std::uint64_t draws_ = 0;
};

const Register<ReplacementPolicy, Random> kEntry{"random", "Evict any line, by a fixed pseudo-random sequence."};

}  // namespace
}  // namespace warpsim
