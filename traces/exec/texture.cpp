#include "traces/exec/texture.h"

#include <algorithm>

namespace warpsim::exec {

std::optional<std::string> Texture::problem() const {
  const bool floating = kind == ChannelKind::floating;
  if (magic != kMagic) return "it is not a texture or surface object";
  if (kind > ChannelKind::floating) return "channels must be signed, unsigned or floating-point";
  if (channels != 1 && channels != 2 && channels != 4) return "a texel has 1, 2 or 4 channels";
  if (channel_bits != 32 && channel_bits != 16 && (channel_bits != 8 || floating)) {
    return "a channel has 8, 16 or 32 bits, and a floating-point one 16 or 32";
  }
  if (std::ranges::min(size) == 0) return "it has no texels";
  if (std::ranges::max(address_modes) > AddressMode::border) return "an address mode is unknown";
  if (normalized_read != 0 && !floating && channel_bits == 32) return "32-bit integers cannot be read as normalized";
  if (linear_filter != 0 && is_buffer == 0 && !floating && normalized_read == 0) {
    return "linear filtering needs floating-point results";
  }
  return std::nullopt;
}

}  // namespace warpsim::exec
