// A kernel's changes to a tensor map.
#include <algorithm>
#include <array>

#include "traces/exec/arithmetic/forms.h"
#include "traces/exec/instructions/memory_modifiers.h"
#include "traces/exec/memory/access.h"
#include "traces/exec/tensor_map.h"

namespace warpsim::exec {
namespace {

enum class MapField : std::uint8_t {
  size,
  stride,
  box,
  element_stride,
  base,
  rank,
  element,
  interleave,
  swizzle,
  fill
};

struct MapEdit {
  ptx::StateSpace space = ptx::StateSpace::generic;
  AddressOperand map, source;
  MapField field = MapField::base;
  unsigned axis = 0;
};

void set_field(TensorMap& map, const MapEdit& edit, std::uint64_t value) {
  // PTX numbers these three in another order than the driver.
  constexpr std::array kFromEighth{TensorElement::f32_ftz, TensorElement::f64, TensorElement::bf16};
  const auto small = static_cast<std::uint8_t>(value);
  // clang-format off
  switch (edit.field) {
    case MapField::size: map.sizes[edit.axis] = value; break;
    case MapField::stride: map.strides[edit.axis] = value; break;
    case MapField::box: map.box[edit.axis] = static_cast<std::uint32_t>(value); break;
    case MapField::element_stride: map.element_strides[edit.axis] = small; break;
    case MapField::base: map.base = value; break;
    case MapField::rank: map.rank = static_cast<std::uint8_t>(small + 1); break;
    case MapField::element: map.element = value - 8 < kFromEighth.size() ? kFromEighth[value - 8] : TensorElement{small}; break;
    case MapField::interleave: map.interleave = small; break;
    case MapField::swizzle: map.swizzle = TensorSwizzle{small}; break;
    case MapField::fill: map.fill_with_nan = small; break;
  }
  // clang-format on
}

// `mode` is 1 if the value has 64 bits.
void replace_field(Warp& warp, const Operation& op, LaneMask lanes) {
  const auto& edit = op.kept<MapEdit>();
  for_each_bit(lanes, [&](unsigned lane) {
    const Address address = lane_address(warp, edit.map, lane);
    TensorMapBytes bytes;
    warp.read(edit.space, address, lane, &bytes, sizeof bytes);
    TensorMap map = TensorMap::decode(bytes);
    set_field(map, edit, op.mode != 0 ? warp.row<u64>(op.slots[0])[lane] : warp.row<u32>(op.slots[0])[lane]);
    bytes = map.encode();
    warp.write(edit.space, address, lane, &bytes, sizeof bytes);
  });
}

Operation decode_map_replace(Decoder& decoder) {
  decoder.allow({"tile", "b1024"});
  MapEdit edit{decoder.take_space()};
  edit.map = decoder.address(decoder.operand(0), edit.space);
  edit.field = static_cast<MapField>(
      take_required(decoder, {"global_dim", "global_stride", "box_dim", "element_stride", "global_address", "rank",
                              "elemtype", "interleave_layout", "swizzle_mode", "fill_mode"}));
  const bool has_axis = edit.field < MapField::base;
  if (has_axis) edit.axis = static_cast<unsigned>(decoder.immediate(decoder.operand(1)));
  if (edit.axis >= kMaxTensorRank - (edit.field == MapField::stride ? 1 : 0))
    decoder.refuse("there is no such dimension");
  const ptx::Type type = type_among(decoder, {Type::b32, Type::b64});
  return {.handler = replace_field,
          .extra = decoder.keep(edit),
          .slots = {decoder.source(has_axis ? 2 : 1, type)},
          .mode = type == Type::b64 ? 1U : 0U};
}

void publish_map(Warp& warp, const Operation& op, LaneMask lanes) {
  const auto& edit = op.kept<MapEdit>();
  const unsigned lane = lowest_bit(lanes);
  TensorMapBytes bytes;
  warp.read(ptx::StateSpace::shared, lane_address(warp, edit.source, lane), lane, &bytes, sizeof bytes);
  warp.write(ptx::StateSpace::global, lane_address(warp, edit.map, lane), lane, &bytes, sizeof bytes);
}

Operation decode_map_publish(Decoder& decoder) {
  take_ordering(decoder);
  decoder.allow({"global", "shared::cta", "tensormap::generic", "sync", "aligned"});
  return {publish_map, decoder.keep(MapEdit{.map = decoder.address(decoder.operand(0), ptx::StateSpace::global),
                                            .source = decoder.address(decoder.operand(1), ptx::StateSpace::shared)})};
}

const InstructionSet kTensorMapInstructions{
    {"tensormap.replace", "Asynchronous copies", ".tile; every field of sm_90a", decode_map_replace},
    {"tensormap.cp_fenceproxy", "Asynchronous copies", "", decode_map_publish},
};

}  // namespace
}  // namespace warpsim::exec
