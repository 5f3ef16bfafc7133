#include "traces/exec/texture/sampler.h"

#include "traces/exec/arithmetic/integer_math.h"

namespace warpsim::exec {
namespace {

// The unit works in fixed point, with this many bits of fraction.
constexpr unsigned kCoordinateBits = 21;
constexpr unsigned kWeightBits = 8;
constexpr s32 kWeightOne = 1 << kWeightBits;
constexpr unsigned kCubeFaces = 6;

s64 modulo(s64 value, s64 period) { return (value % period + period) % period; }

}  // namespace

SamplePoint on_cube(std::array<float, 3> direction, u32 layer) {
  const auto [x, y, z] = direction;
  const unsigned axis = std::abs(z) >= std::max(std::abs(x), std::abs(y)) ? 2 : std::abs(y) >= std::abs(x) ? 1 : 0;
  const float major = direction[axis];
  const float sign = major < 0 ? -1 : 1;
  const float across = axis == 0 ? -sign * z : axis == 1 ? x : sign * x;
  const float down = axis == 1 ? sign * z : -y;
  return {.coordinates = {(across / std::abs(major) + 1) / 2, (down / std::abs(major) + 1) / 2},
          .dimensions = 2,
          .slice = layer * kCubeFaces + 2 * axis + (major < 0 ? 1 : 0),
          .on_cube_face = true};
}

s64 Sampler::in_texels(const SamplePoint& point, unsigned axis) const {
  constexpr float kFar = 0x1p30F;
  const float given = point.coordinates[axis];
  const float scaled = (std::isnan(given) ? 0 : std::clamp(given, -kFar, kFar)) * (1 << kCoordinateBits);
  const auto truncated = static_cast<s64>(scaled);
  const auto fixed = static_cast<u64>(static_cast<float>(truncated) > scaled ? truncated - 1 : truncated);
  const bool normalized = texture_.normalized_coordinates != 0 || point.on_cube_face;
  return static_cast<s64>(normalized ? fixed * texture_.size[axis] : fixed);
}

Sampler::Footprint Sampler::footprint(const SamplePoint& point) const {
  Footprint result;
  for (unsigned axis = 0; axis < point.dimensions; ++axis) {
    const s64 nearest = ((in_texels(point, axis) >> (kCoordinateBits - kWeightBits - 1)) + 1) >> 1;
    const s64 past_centre = nearest - kWeightOne / 2;
    result.weight[axis] = static_cast<s32>(past_centre & (kWeightOne - 1));
    result.first[axis] = past_centre >> kWeightBits;
  }
  return result;
}

// Nothing for the border. Wrapping and mirroring need normalized coordinates, and clamp without them.
std::optional<s64> Sampler::placed(s64 index, unsigned axis, const SamplePoint& point) const {
  const s64 size = texture_.size[axis];
  if (index >= 0 && index < size) return index;
  const AddressMode mode = point.on_cube_face ? AddressMode::clamp : texture_.address_modes[axis];
  if (mode == AddressMode::border || texture_.is_buffer != 0) return std::nullopt;
  if (mode == AddressMode::clamp || texture_.normalized_coordinates == 0) return std::clamp<s64>(index, 0, size - 1);
  if (mode == AddressMode::wrap) return modulo(index, size);
  return std::min(modulo(index, 2 * size), modulo(-1 - index, 2 * size));
}

u32 Sampler::converted(u64 bits) const {
  const unsigned width = texture_.channel_bits;
  if (width == 32) return static_cast<u32>(bits);
  if (texture_.kind == ChannelKind::floating) return raw(widen<Half>(static_cast<u32>(bits)));
  const bool is_signed = texture_.kind == ChannelKind::signed_integer;
  const s64 value = field(bits, 0, width, is_signed);
  if (texture_.normalized_read == 0) return static_cast<u32>(value);
  return raw(std::max(static_cast<float>(value) / static_cast<float>(low_bits(is_signed ? width - 1 : width)), -1.0F));
}

Channels Sampler::texel(Index index, const SamplePoint& point) {
  const bool as_floats = texture_.kind == ChannelKind::floating || texture_.normalized_read != 0;
  Channels channels{};
  index[2] = point.dimensions == 3 ? index[2] : std::min(point.slice, texture_.size[2] - 1);
  for (unsigned axis = 0; axis < point.dimensions; ++axis) {
    const std::optional<s64> inside = placed(index[axis] + point.offset[axis], axis, point);
    if (!inside) {
      for (unsigned channel = 0; channel < texture_.channels && texture_.is_buffer == 0; ++channel) {
        channels[channel] = as_floats ? raw(texture_.border[channel]) : converted(raw(texture_.border[channel]));
      }
      return channels;
    }
    index[axis] = *inside;
  }
  const Address address = texture_.texels + static_cast<u64>(index[0]) * texture_.texel_bytes() +
                          static_cast<u64>(index[1]) * texture_.line_pitch +
                          static_cast<u64>(index[2]) * texture_.slice_pitch;
  if (!address_) address_ = address;
  std::array<u64, 2> words{};
  warp_.read(ptx::StateSpace::global, address, lane_, words.data(), texture_.texel_bytes());
  for (unsigned channel = 0; channel < texture_.channels; ++channel) {
    const unsigned position = channel * texture_.channel_bits;
    channels[channel] = converted(words[position / 64] >> position % 64);
  }
  return channels;
}

[[gnu::flatten]] Channels Sampler::fetch(std::array<s32, 3> index, const SamplePoint& point) {
  return texel({index[0], index[1], index[2]}, point);
}

Channels Sampler::blend(const SamplePoint& point) {
  const Footprint at = footprint(point);
  // Each axis splits the weights so far in two, and each part is rounded to 8 bits again.
  std::array<s32, 8> weights{kWeightOne};
  for (unsigned axis = 0; axis < point.dimensions; ++axis) {
    for (unsigned corner = 0; corner < 1U << axis; ++corner) {
      const s32 far = (weights[corner] * at.weight[axis] + kWeightOne / 2 - (corner == 0 ? 1 : 0)) / kWeightOne;
      weights[corner + (1U << axis)] = far;
      weights[corner] -= far;
    }
  }
  std::array<double, 4> sums{};
  for (unsigned corner = 0; corner < 1U << point.dimensions; ++corner) {
    if (weights[corner] == 0) continue;
    const Channels channels =
        texel({at.first[0] + (corner & 1), at.first[1] + (corner >> 1 & 1), at.first[2] + (corner >> 2)}, point);
    for (unsigned channel = 0; channel < texture_.channels; ++channel) {
      sums[channel] += level_of(std::bit_cast<float>(channels[channel])) * weights[corner] / kWeightOne;
    }
  }
  Channels result{};
  for (unsigned channel = 0; channel < texture_.channels; ++channel)
    result[channel] = raw(canonical(rounded(sums[channel])));
  return result;
}

double Sampler::levels() const { return texture_.kind == ChannelKind::signed_integer ? 32767 : 65535; }

// Normalized integers are blended as integers of 16 bits.
double Sampler::level_of(float value) const {
  return texture_.kind == ChannelKind::floating ? value : std::rint(value * levels());
}

// Blends keep the precision of the format that the unit filters in: 16 bits for all but f32 texels.
float Sampler::rounded(double value) const {
  if (texture_.kind == ChannelKind::floating) {
    return texture_.channel_bits == 16 ? widen<Half>(narrow<Half>(value)) : static_cast<float>(value);
  }
  return static_cast<float>(std::floor(value + 0.5) / levels());
}

[[gnu::flatten]] Channels Sampler::sample(const SamplePoint& point) {
  if (texture_.linear_filter != 0 && texture_.is_buffer == 0) {
    // The unit samples a 1D array as a 2D one at y = 0, which is half in the border if there is one.
    SamplePoint flat = point;
    if (point.dimensions == 1 && texture_.address_modes[1] == AddressMode::border) flat.dimensions = 2;
    return blend(flat);
  }
  Index index{};
  for (unsigned axis = 0; axis < point.dimensions; ++axis) index[axis] = in_texels(point, axis) >> kCoordinateBits;
  return texel(index, point);
}

Channels Sampler::gather(const SamplePoint& point, unsigned channel) {
  const Index first = footprint(point).first;
  const auto at = [&](s64 right, s64 down) { return texel({first[0] + right, first[1] + down, 0}, point)[channel]; };
  return {at(0, 1), at(1, 1), at(1, 0), at(0, 0)};
}

}  // namespace warpsim::exec
