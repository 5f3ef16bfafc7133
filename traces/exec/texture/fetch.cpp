// tex, tld4, and the queries txq and suq.
#include "traces/exec/arithmetic/forms.h"
#include "traces/exec/texture/image_operand.h"
#include "traces/exec/texture/sampler.h"

namespace warpsim::exec {
namespace {

struct Fetch {
  ImageOperand image;
  Type result_type = Type::f32;
  bool by_index = false;
  std::optional<unsigned> gathered_channel;
  std::vector<Slot> results, offsets;
  std::optional<Slot> resident;  // always true, as no texture is sparse
};

SamplePoint point_of(const Warp& warp, const Fetch& fetch, unsigned lane) {
  SamplePoint point{.dimensions = static_cast<unsigned>(fetch.image.coordinates.size())};
  for (unsigned axis = 0; axis < point.dimensions; ++axis) {
    point.coordinates[axis] = warp.row<float>(fetch.image.coordinates[axis])[lane];
    if (axis < fetch.offsets.size()) point.offset[axis] = warp.row<s32>(fetch.offsets[axis])[lane];
  }
  if (fetch.image.layer) point.slice = warp.row<u32>(*fetch.image.layer)[lane];
  return fetch.image.is_cube ? on_cube(point.coordinates, point.slice) : point;
}

void write_results(const Warp& warp, const Fetch& fetch, Channels channels, unsigned lane) {
  if (fetch.result_type == Type::f16 || fetch.result_type == Type::f16x2) {
    for (u32& channel : channels) channel = narrow<Half>(std::bit_cast<float>(channel));
  }
  if (fetch.result_type == Type::f16x2) channels = {channels[0] | channels[1] << 16, channels[2] | channels[3] << 16};
  for (std::size_t index = 0; index < fetch.results.size(); ++index)
    warp.row<u32>(fetch.results[index])[lane] = channels[index];
}

void run_fetch(Warp& warp, const Operation& op, LaneMask lanes) {
  const auto& fetch = op.kept<Fetch>();
  DescriptorReader descriptors(warp, fetch.image.object);
  LaneAddresses addresses{};
  LaneMask reading = 0;
  unsigned bytes = 1;
  for_each_bit(lanes, [&](unsigned lane) {
    const Texture& texture = descriptors.of(lane);
    Sampler sampler(warp, texture, lane);
    const SamplePoint point = point_of(warp, fetch, lane);
    const Channels channels = fetch.gathered_channel ? sampler.gather(point, *fetch.gathered_channel)
                              : fetch.by_index
                                  ? sampler.fetch(std::bit_cast<std::array<s32, 3>>(point.coordinates), point)
                                  : sampler.sample(point);
    write_results(warp, fetch, channels, lane);
    addresses[lane] = sampler.address().value_or(0);
    reading |= LaneMask{sampler.address().has_value()} << lane;
    bytes = std::max(bytes, texture.texel_bytes());
  });
  if (fetch.resident) warp.set_predicate(*fetch.resident, kAllLanes, lanes);
  warp.record_access(ptx::StateSpace::global, addresses, reading, bytes);
}

// `skipped` operands after the image choose a mipmap level, and every texture has only one.
Operation decode_fetch(Decoder& decoder, Fetch fetch, std::size_t skipped) {
  fetch.result_type = type_among(decoder, {Type::u32, Type::s32, Type::f32, Type::f16, Type::f16x2});
  fetch.by_index = type_among(decoder, {Type::s32, Type::f32}, 1) == Type::s32;
  fetch.image = decode_image(decoder, 1, decoder.type(1));

  const ptx::Operand& results = decoder.operand(0);
  const bool paired = results.kind == ptx::Operand::Kind::pair;
  fetch.results = decoder.results(paired ? results.elements[0] : results, fetch.result_type);
  if (paired) fetch.resident = decoder.result(results.elements[1], Type::pred);
  const unsigned count = fetch.result_type == Type::f16x2 ? 2 : 4;
  if (decoder.take_vector_length() != count || fetch.results.size() != count)
    decoder.refuse("its results are four channels");

  std::size_t next = 2 + skipped;
  if (next < decoder.operand_count() && decoder.operand(next).kind == ptx::Operand::Kind::vector) {
    fetch.offsets = decoder.sources(decoder.operand(next++), Type::s32);
  }
  if (next < decoder.operand_count()) decoder.refuse("depth comparison is not supported");
  return {.handler = run_fetch, .extra = decoder.keep(std::move(fetch))};
}

Operation decode_tex(Decoder& decoder) {
  return decode_fetch(decoder, {}, decoder.take_one_of({"base", "level", "grad"}).value_or(0));
}

Operation decode_tld4(Decoder& decoder) {
  return decode_fetch(decoder, {.gathered_channel = take_required(decoder, {"r", "g", "b", "a"})}, 0);
}

void query(Warp& warp, const Operation& op, LaneMask lanes) {
  DescriptorReader descriptors(warp, op.slots[1]);
  for_each_bit(lanes, [&](unsigned lane) {
    const Texture& texture = descriptors.of(lane);
    const std::array<u32, 6> answers{
        texture.size[0], texture.size[1], texture.size[2], texture.size[2], texture.normalized_coordinates, 1};
    warp.row<u32>(op.slots[0])[lane] = answers[op.mode];
  });
}

Operation decode_query(Decoder& decoder) {
  expect_operands(decoder, decoder.take("level") ? 3 : 2);  // every texture has only one
  return {.handler = query,
          .slots = {decoder.result(0, type_among(decoder, {Type::b32})), decode_object(decoder, 1)},
          .mode = take_required(decoder,
                                {"width", "height", "depth", "array_size", "normalized_coords", "num_mipmap_levels"})};
}

const InstructionSet kFetchInstructions{
    {"tex", kTextureGroup, ".1d .2d .3d .a1d .a2d .cube .acube; offsets; .base .level .grad, of the one level",
     decode_tex},
    {"tld4", kTextureGroup, ".r .g .b .a; .2d .a2d .cube .acube; offsets", decode_tld4},
    {"txq", kTextureGroup, ".width .height .depth .array_size .normalized_coords .num_mipmap_levels; .level",
     decode_query},
    {"suq", kTextureGroup, ".width .height .depth .array_size", decode_query},
};

}  // namespace
}  // namespace warpsim::exec
