#include "models/memory/address_hash.h"

namespace warpsim {
namespace {

class Modulo final : public AddressHash {
 public:
  explicit Modulo(const Setup& setup) : channels_(setup.channels) {}
  [[nodiscard]] unsigned channel_of(std::uint64_t chunk) const override {
    return static_cast<unsigned>(chunk % channels_);
  }

 private:
  unsigned channels_;
};

const Register<AddressHash, Modulo> kEntry{"modulo", "Take the channels in turn, so some strides camp on one."};

}  // namespace
}  // namespace warpsim
