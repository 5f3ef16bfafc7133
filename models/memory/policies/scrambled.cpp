#include "models/core/arithmetic.h"
#include "models/memory/address_hash.h"

namespace warpsim {
namespace {

class Scrambled final : public AddressHash {
 public:
  explicit Scrambled(const Setup& setup) : channels_(setup.channels) {}
  [[nodiscard]] unsigned channel_of(std::uint64_t chunk) const override { return deal(chunk, channels_).bin; }

 private:
  Divisor channels_;
};

const Register<AddressHash, Scrambled> kEntry{"scrambled", "Mix in the upper address bits, so no stride is special."};

}  // namespace
}  // namespace warpsim
