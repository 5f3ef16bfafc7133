// What the texture unit does for one lane: addressing, format conversion and filtering.
#pragma once

#include <array>
#include <optional>

#include "traces/exec/arithmetic/lanes.h"
#include "traces/exec/texture.h"

namespace warpsim::exec {

using Channels = std::array<u32, 4>;  // integers, or the bits of floats

// Where to sample. Of an image with layers or faces, `slice` picks one.
struct SamplePoint {
  std::array<float, 3> coordinates{};
  unsigned dimensions = 1;
  u32 slice = 0;
  std::array<s32, 3> offset{};  // in texels
  bool on_cube_face = false;
};

// The point on the face of a cube map that a direction meets.
SamplePoint on_cube(std::array<float, 3> direction, u32 layer);

class Sampler {
 public:
  Sampler(Warp& warp, const Texture& texture, unsigned lane) : warp_(warp), texture_(texture), lane_(lane) {}

  Channels fetch(std::array<s32, 3> index, const SamplePoint& point);  // by integer coordinates
  Channels sample(const SamplePoint& point);
  Channels gather(const SamplePoint& point, unsigned channel);  // of the four texels that filtering would blend

  // Of the first texel that was read.
  [[nodiscard]] std::optional<Address> address() const { return address_; }

 private:
  using Index = std::array<s64, 3>;
  // The texel before a point on each axis, and how far past its centre the point is, in 256ths.
  struct Footprint {
    Index first{};
    std::array<s32, 3> weight{};
  };

  [[nodiscard]] s64 in_texels(const SamplePoint& point, unsigned axis) const;  // in fixed point
  [[nodiscard]] Footprint footprint(const SamplePoint& point) const;
  [[nodiscard]] std::optional<s64> placed(s64 index, unsigned axis, const SamplePoint& point) const;
  Channels texel(Index index, const SamplePoint& point);
  [[nodiscard]] u32 converted(u64 bits) const;
  Channels blend(const SamplePoint& point);
  [[nodiscard]] double levels() const;
  [[nodiscard]] double level_of(float value) const;
  [[nodiscard]] float rounded(double value) const;

  Warp& warp_;
  const Texture& texture_;
  unsigned lane_;
  std::optional<Address> address_;
};

}  // namespace warpsim::exec
