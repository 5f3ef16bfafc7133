// suld, sust and sured: reads, writes and reductions of an array. With .b the x coordinate counts bytes. With .p it
// counts texels, and values have the array's format.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "traces/exec/arithmetic/forms.h"
#include "traces/exec/instructions/atomic.h"
#include "traces/exec/texture/image_operand.h"

namespace warpsim::exec {
namespace {

enum class Outside : std::uint8_t { trap, clamp, zero };

struct Access {
  ImageOperand image;
  Outside outside = Outside::trap;
  std::vector<Slot> values;
  unsigned value_bytes = 0;
  bool by_texel = false;
  std::optional<AtomicOperation> reduction{};
  Type type = Type::none;

  [[nodiscard]] unsigned bytes() const { return static_cast<unsigned>(values.size()) * value_bytes; }
};

unsigned bytes_moved(const Access& access, const Texture& surface) {
  return access.by_texel && !access.reduction ? surface.texel_bytes() : access.bytes();
}

std::optional<Address> locate(const Warp& warp, const Access& access, const Texture& surface, unsigned lane) {
  std::array<s64, 3> at{};
  for (std::size_t axis = 0; axis < access.image.coordinates.size(); ++axis)
    at[axis] = warp.row<s32>(access.image.coordinates[axis])[lane];
  if (access.image.layer) at[2] = warp.row<u32>(*access.image.layer)[lane];
  const unsigned bytes = bytes_moved(access, surface);
  if (access.by_texel) at[0] *= bytes;
  warp.check_alignment(static_cast<Address>(at[0]), bytes, lane);
  const std::array<s64, 3> last{s64{surface.size[0]} * surface.texel_bytes() - bytes, surface.size[1] - 1,
                                surface.size[2] - 1};
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (at[axis] >= 0 && at[axis] <= last[axis]) continue;
    if (access.outside == Outside::trap) {
      warp.fault(FaultKind::illegal_address, lane,
                 fmt::format("coordinate {} is {}, outside the surface's 0 to {}", "xyz"[axis], at[axis], last[axis]));
    }
    if (access.outside == Outside::zero || last[axis] < 0) return std::nullopt;
    at[axis] = std::clamp<s64>(at[axis], 0, last[axis]);
  }
  return surface.texels + static_cast<u64>(at[0]) + static_cast<u64>(at[1]) * surface.line_pitch +
         static_cast<u64>(at[2]) * surface.slice_pitch;
}

template <bool kLoads>
void move_values(Warp& warp, const Access& access, std::optional<Address> address, unsigned lane) {
  for (const Slot slot : access.values) {
    void* value = access.value_bytes == 8 ? static_cast<void*>(warp.row<u64>(slot) + lane) : warp.row<u32>(slot) + lane;
    if (kLoads) std::memset(value, 0, std::max(access.value_bytes, 4U));
    if (!address) continue;
    if (kLoads) {
      warp.read(ptx::StateSpace::global, *address, lane, value, access.value_bytes);
    } else {
      warp.write(ptx::StateSpace::global, *address, lane, value, access.value_bytes);
    }
    *address += access.value_bytes;
  }
}

// An integer that is too large for its channel becomes the nearest that fits.
void store_texel(Warp& warp, const Access& access, const Texture& surface, Address address, unsigned lane) {
  const unsigned bytes = surface.channel_bits / 8U;
  const s64 levels = s64{1} << surface.channel_bits;
  for (std::size_t channel = 0; channel < surface.channels; ++channel) {
    u32 value = channel < access.values.size() ? warp.row<u32>(access.values[channel])[lane] : 0;
    if (surface.kind == ChannelKind::unsigned_integer) value = static_cast<u32>(std::min<s64>(value, levels - 1));
    if (surface.kind == ChannelKind::signed_integer)
      value = static_cast<u32>(std::clamp<s64>(static_cast<s32>(value), -levels / 2, levels / 2 - 1));
    if (surface.kind == ChannelKind::floating && bytes == 2) value = narrow<Half>(std::bit_cast<float>(value));
    warp.write(ptx::StateSpace::global, address + channel * bytes, lane, &value, bytes);
  }
}

void reduce_texel(Warp& warp, const Access& access, const Texture& surface, Address address, unsigned lane) {
  const bool is_wide = access.value_bytes == 8, is_signed = surface.kind == ChannelKind::signed_integer;
  const Type type = access.by_texel && is_signed ? (is_wide ? Type::s64 : Type::s32) : access.type;
  const Slot slot = access.values.front();
  WarpRunner& runner = runner_of(warp);
  const Target target = resolve(runner, ptx::StateSpace::global, address, lane, access.value_bytes, Intent::update);
  apply_update(runner,
               {.cell = target.host,
                .combine = find_combine(*access.reduction, type, true),
                .a = is_wide ? warp.row<u64>(slot)[lane] : warp.row<u32>(slot)[lane],
                .bytes = static_cast<std::uint8_t>(access.value_bytes)},
               target.logged);
}

template <bool kLoads>
void run(Warp& warp, const Operation& op, LaneMask lanes) {
  const auto& access = op.kept<Access>();
  DescriptorReader descriptors(warp, access.image.object);
  LaneAddresses addresses{};
  LaneMask inside = 0;
  unsigned bytes = 1;
  for_each_bit(lanes, [&](unsigned lane) {
    const Texture& surface = descriptors.of(lane);
    const std::optional<Address> address = locate(warp, access, surface, lane);
    bytes = bytes_moved(access, surface);
    if (!access.reduction && !access.by_texel) {
      move_values<kLoads>(warp, access, address, lane);
    } else if (address) {
      (access.reduction ? reduce_texel : store_texel)(warp, access, surface, *address, lane);
    }
    addresses[lane] = address.value_or(0);
    inside |= LaneMask{address.has_value()} << lane;
  });
  warp.record_access(ptx::StateSpace::global, addresses, inside, bytes);
}

template <bool kLoads>
Operation decode(Decoder& decoder) {
  expect_operands(decoder, 2);
  decoder.allow({"ca", "cg", "cs", "cv", "wb", "wt"});
  const bool reduces = decoder.instruction().opcode == "sured", by_texel = decoder.instruction().has("p");
  const Type type = reduces    ? type_among(decoder, {Type::b32, Type::u32, Type::s32, Type::b64, Type::u64, Type::s64})
                    : by_texel ? type_among(decoder, {Type::b32})
                               : type_among(decoder, {Type::b8, Type::b16, Type::b32, Type::b64});
  Access access{decode_image(decoder, kLoads ? 1 : 0, Type::s32),
                static_cast<Outside>(decoder.take_one_of({"trap", "clamp", "zero"}).value_or(0)),
                kLoads ? decoder.results(decoder.operand(0), type) : decoder.sources(decoder.operand(1), type),
                ptx::bits_of(type) / 8,
                by_texel,
                reduces ? std::optional(take_atomic_operation(decoder)) : std::nullopt,
                type};
  if (access.image.is_cube || access.values.size() != decoder.take_vector_length() || access.bytes() > 16) {
    decoder.refuse("it moves one vector of up to 16 bytes, in 1 to 3 dimensions");
  }
  return {.handler = run<kLoads>, .extra = decoder.keep(std::move(access))};
}

constexpr std::string_view kForms = ".1d .2d .3d .a1d .a2d; .v2 .v4; .b8 to .b64; .trap .clamp .zero";
const InstructionSet kSurfaceInstructions{
    {"suld.b", kTextureGroup, kForms, decode<true>},
    {"sust.b", kTextureGroup, kForms, decode<false>},
    {"sust.p", kTextureGroup, "as sust.b, of .b32", decode<false>},
    {"sured.b", kTextureGroup, ".add .min .max .and .or; 32 and 64 bits", decode<false>},
    {"sured.p", kTextureGroup, "as sured.b", decode<false>},
};

}  // namespace
}  // namespace warpsim::exec
