// A step of XORWOW only shifts and xors its 160 bits, so it is a matrix over single bits. Squaring that matrix doubles
// the distance that it jumps.
#include "tools/libraries/random/xorwow_streams.h"

#include <array>

namespace warpsim::random {
namespace {

constexpr int kStateBits = 160, kStreamDistanceBits = 67;

struct Jump {
  std::array<Xorwow, kStateBits> of_bit{};  // what becomes of a state that has only that bit
  std::uint32_t counter = 0;

  [[nodiscard]] Xorwow from(const Xorwow& state) const {
    Xorwow after{{}, state.counter + counter};
    for (int bit = 0; bit < kStateBits; ++bit) {
      if ((state.bits[bit / 32] >> bit % 32 & 1) == 0) continue;
      for (int word = 0; word < 5; ++word) after.bits[word] ^= of_bit[bit].bits[word];
    }
    return after;
  }

  [[nodiscard]] Jump twice() const {
    Jump longer{.counter = 2 * counter};
    for (int bit = 0; bit < kStateBits; ++bit) longer.of_bit[bit] = from(of_bit[bit]);
    return longer;
  }
};

Jump one_step() {
  Jump jump{.counter = Xorwow::kCounterStep};
  for (int bit = 0; bit < kStateBits; ++bit) {
    jump.of_bit[bit].bits[bit / 32] = 1U << bit % 32;
    jump.of_bit[bit].next();
  }
  return jump;
}

// Marsaglia's first state, mixed with the seed so that a seed gives the numbers that it gives in cuRAND.
Xorwow seeded(std::uint64_t seed) {
  const std::uint32_t low = (static_cast<std::uint32_t>(seed) ^ 0xAAD26B49U) * 1099087573U;
  const std::uint32_t high = (static_cast<std::uint32_t>(seed >> 32) ^ 0xF7DCEFDDU) * 2591861531U;
  return {{123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}, 6615241 + low + high};
}

}  // namespace

std::vector<Xorwow> xorwow_streams(std::uint64_t seed, std::uint64_t offset) {
  Xorwow state = seeded(seed);
  Jump jump = one_step();
  std::uint64_t steps = offset / kXorwowStreams;
  for (int bit = 0; bit < kStreamDistanceBits; ++bit, steps /= 2) {
    if (steps % 2 != 0) state = jump.from(state);
    jump = jump.twice();
  }
  std::vector<Xorwow> streams;
  for (unsigned stream = 0; stream < kXorwowStreams; ++stream) {
    streams.push_back(state);
    if (stream < offset % kXorwowStreams) streams.back().next();
    state = jump.from(state);
  }
  return streams;
}

}  // namespace warpsim::random
