// The [object, {coordinates}] operand of texture and surface instructions, and the descriptors that it names.
#pragma once

#include <optional>
#include <vector>

#include "traces/exec/decoder.h"
#include "traces/exec/texture.h"
#include "traces/exec/warp.h"

namespace warpsim::exec {

inline constexpr std::string_view kTextureGroup = "Textures and surfaces";

struct ImageOperand {
  Slot object;
  std::optional<Slot> layer;
  std::vector<Slot> coordinates;  // one for each dimension; three for a direction in a cube map
  bool is_cube = false;
};

// Takes the geometry, such as .2d or .a1d.
ImageOperand decode_image(Decoder& decoder, std::size_t operand, ptx::Type coordinate_type);
Slot decode_object(Decoder& decoder, std::size_t operand);

// Reads a descriptor only when a lane names another object than the lane before.
class DescriptorReader {
 public:
  DescriptorReader(Warp& warp, Slot objects) : warp_(warp), objects_(objects) {}
  const Texture& of(unsigned lane);

 private:
  Warp& warp_;
  Slot objects_;
  std::optional<Address> object_;
  Texture texture_;
};

}  // namespace warpsim::exec
