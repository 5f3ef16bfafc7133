#include "traces/exec/texture/image_operand.h"

#include <fmt/core.h>

#include "traces/exec/arithmetic/forms.h"

namespace warpsim::exec {

Slot decode_object(Decoder& decoder, std::size_t operand) {
  const ptx::Operand& image = decoder.operand(operand);
  if (image.kind != ptx::Operand::Kind::address || image.elements.empty() ||
      image.elements.front().kind != ptx::Operand::Kind::reg) {
    decoder.refuse("it needs a texture or surface object in a register; references were removed in CUDA 12");
  }
  return decoder.source(image.elements.front(), Type::b64);
}

ImageOperand decode_image(Decoder& decoder, std::size_t operand, Type coordinate_type) {
  struct Geometry {
    unsigned dimensions;
    bool layered, cube;
  };
  static constexpr std::array<Geometry, 7> kGeometries{{{1, false, false},
                                                        {2, false, false},
                                                        {3, false, false},
                                                        {1, true, false},
                                                        {2, true, false},
                                                        {3, false, true},
                                                        {3, true, true}}};
  const Geometry geometry = kGeometries[take_required(decoder, {"1d", "2d", "3d", "a1d", "a2d", "cube", "acube"})];

  ImageOperand image{.object = decode_object(decoder, operand), .is_cube = geometry.cube};
  const std::vector<ptx::Operand>& parts = decoder.operand(operand).elements;
  if (parts.size() != 2) decoder.refuse("its image is written [object, {coordinates}], with no separate sampler");
  const std::vector<ptx::Operand> list =
      parts[1].kind == ptx::Operand::Kind::vector ? parts[1].elements : std::vector{parts[1]};
  const unsigned first = geometry.layered ? 1 : 0;
  if (list.size() < first + geometry.dimensions) decoder.refuse("it has too few coordinates");
  if (geometry.layered) image.layer = decoder.source(list.front(), Type::u32);
  for (unsigned axis = 0; axis < geometry.dimensions; ++axis) {
    image.coordinates.push_back(decoder.source(list[first + axis], coordinate_type));
  }
  return image;
}

const Texture& DescriptorReader::of(unsigned lane) {
  const Address object = warp_.row<u64>(objects_)[lane];
  if (object == object_) return texture_;
  if (object == 0) warp_.fault(FaultKind::illegal_address, lane, "the texture or surface object is null");
  warp_.read(ptx::StateSpace::global, object_of_handle(object), lane, &texture_, sizeof texture_);
  if (const std::optional<std::string> problem = texture_.problem()) {
    warp_.fault(FaultKind::illegal_address, lane, fmt::format("cannot use object {:#x}: {}", object, *problem));
  }
  object_ = object;
  return texture_;
}

}  // namespace warpsim::exec
