#include "models/memory/recency_order.h"
#include "models/memory/replacement_policy.h"

namespace warpsim {
namespace {

class Lru final : public ReplacementPolicy {
 public:
  explicit Lru(const Setup& setup) : order_(setup.sets, setup.ways) {}
  void on_hit(unsigned set, unsigned way) override { order_.use(set, way); }
  void on_fill(unsigned set, unsigned way, Address /*line*/) override { order_.use(set, way); }
  unsigned victim(unsigned set, Counters& /*counters*/) override { return order_.oldest(set); }

 private:
  RecencyOrder order_;
};

const Register<ReplacementPolicy, Lru> kEntry{"lru", "Evict the line that was used longest ago."};

}  // namespace
}  // namespace warpsim
