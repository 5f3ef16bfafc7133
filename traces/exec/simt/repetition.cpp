#include "traces/exec/simt/repetition.h"

#include <array>
#include <bit>

#include "traces/exec/memory/copy_bytes.h"

namespace warpsim::exec {

std::uint64_t digest_of(std::span<const std::byte> bytes, std::uint64_t seed) {
  const auto mix = [](std::uint64_t state, std::uint64_t word) {
    return std::rotl((state ^ word) * 0x9e3779b97f4a7c15U, 29);
  };
  std::array<std::uint64_t, 4> states{};  // independent, so that the multiplications overlap
  for (; bytes.size() >= sizeof states; bytes = bytes.subspan(sizeof states)) {
    for (std::size_t index = 0; index < states.size(); ++index) {
      states[index] = mix(states[index], load_as<std::uint64_t>(&bytes[index * sizeof(std::uint64_t)]));
    }
  }
  for (; !bytes.empty(); bytes = bytes.subspan(sizeof(std::uint32_t)))
    seed = mix(seed, load_as<std::uint32_t>(bytes.data()));
  for (const std::uint64_t state : states) seed = mix(seed, state);
  return seed;
}

}  // namespace warpsim::exec
