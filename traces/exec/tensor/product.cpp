#include "traces/exec/tensor/product.h"

#include <fmt/core.h>

#include "traces/exec/arithmetic/forms.h"
#include "traces/exec/arithmetic/integer_math.h"

namespace warpsim::exec {
namespace {

using Accumulation = Product::Accumulation;

// Replaces each sum by the bits of its result. `Kind` is a FloatFormat or s32.
template <typename Kind>
float add_to(float sum, u32 c, const Accumulation& how) {
  const float scaled = sum * how.scale + how.offset;
  if constexpr (std::is_same_v<Kind, s32>) {
    const auto product = static_cast<u32>(static_cast<s32>(scaled));
    const u32 total = c + product;
    const u32 overflowed = (c ^ total) & (product ^ total) & u32{how.saturates} << 31;
    return std::bit_cast<float>(choose(overflowed != 0, 0x7fffffff + (c >> 31), total));
  } else {
    return canonical(scaled + widen<Kind>(c));
  }
}

// All of C is read before any of D is written, as their registers may overlap in any way.
template <typename C, typename D>
void accumulate(const Warp& warp, const Accumulation& given, TileSums* sums) {
  const Accumulation how = given;
  constexpr bool kPackedC = std::is_same_v<C, Half>;
  const u32 kept = how.adds ? ~0U : 0;
  const std::size_t tiles = how.form->d.layout.tiles();
  for (std::size_t tile = 0; tile < tiles; ++tile) {
    TileSums& sum = sums[how.sums_of_tile[tile]];
    const u32* even = warp.row<u32>(how.form->c.slots[kPackedC ? tile : 2 * tile]);
    const u32* odd = warp.row<u32>(how.form->c.slots[kPackedC ? tile : 2 * tile + 1]);
#pragma omp simd
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      sum.even.values[lane] = add_to<C>(sum.even.values[lane], even[lane] & kept, how);
      sum.odd.values[lane] = add_to<C>(sum.odd.values[lane], (odd[lane] & kept) >> (kPackedC ? 16 : 0), how);
    }
  }
  for (std::size_t tile = 0; tile < tiles; ++tile) {
    const TileSums& sum = sums[how.sums_of_tile[tile]];
    if constexpr (std::is_same_v<D, Half>) {
      u32* pairs = warp.row<u32>(how.form->d.slots[tile]);
#pragma omp simd
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        pairs[lane] = narrow<Half>(sum.even.values[lane]) | narrow<Half>(sum.odd.values[lane]) << 16;
      }
    } else {
      std::memcpy(warp.row<u32>(how.form->d.slots[2 * tile]), &sum.even, sizeof(Plane));
      std::memcpy(warp.row<u32>(how.form->d.slots[2 * tile + 1]), &sum.odd, sizeof(Plane));
    }
  }
}

auto accumulator_for(const Decoder& decoder, const Product::Form& form) {
  const Type c = form.c.type;
  const Type d = form.d.type;
  if (!ptx::is_float(form.a.type) && c == Type::s32 && d == Type::s32) return vectorised<accumulate<s32, s32>>();
  const auto is_real = [](Type type) { return type == Type::f16 || type == Type::f32; };
  if (!ptx::is_float(form.a.type) || !is_real(c) || !is_real(d)) decoder.refuse("its sums cannot have that type");
  if (c == Type::f16) return d == c ? vectorised<accumulate<Half, Half>>() : vectorised<accumulate<Half, Single>>();
  return d == c ? vectorised<accumulate<Single, Single>>() : vectorised<accumulate<Single, Half>>();
}

// A sparse tile stretches to twice its length.
std::vector<unsigned> first_planes(const ptx::FragmentLayout& layout, unsigned depth, unsigned stretch) {
  std::vector<unsigned> planes(layout.tiles());
  for (unsigned tile = 0; tile < planes.size(); ++tile) {
    const auto [line, position] = layout.tile_origin(tile);
    planes[tile] = line / kTileLines * depth + position * stretch / 4;
  }
  return planes;
}

// How many lanes of each four hold the metadata: that of a tile fills half of a register, or all for bytes.
unsigned metadata_lanes(const ptx::FragmentLayout& a) { return a.element_bits >= 16 ? a.tiles() / 2 : a.tiles(); }

template <typename T>
T* workspace(std::vector<T>& storage, std::size_t count) {
  if (storage.size() < count) storage.resize(count);
  return storage.data();
}

}  // namespace

void bind_registers(Decoder& decoder, Fragment& fragment, std::size_t operand, bool written, unsigned padded) {
  const bool real = fragment.type == Type::f32 || fragment.type == Type::f64;
  const Type type = real ? fragment.type : Type::b32;
  const ptx::Operand& registers = decoder.operand(operand);
  fragment.slots = written ? decoder.results(registers, type) : decoder.sources(registers, type);
  const unsigned count = std::max(fragment.layout.registers(), padded);
  if (fragment.slots.size() != count) decoder.refuse(fmt::format("operand {} needs {} registers", operand + 1, count));
}

Sparsity decode_sparsity(Decoder& decoder, std::size_t first, const ptx::FragmentLayout& a) {
  const s64 selector = decoder.immediate(decoder.operand(first + 1));
  if (selector < 0 || selector >= 4 / metadata_lanes(a)) decoder.refuse("its sparsity selector is out of range");
  return {decoder.source(first, Type::b32), static_cast<unsigned>(selector)};
}

Product::Product(Decoder& decoder, Form form) : form_(std::move(form)), depth_(form_.b.layout.length / 4) {
  // Of k products of +1 and -1, (k - their sum) / 2 are of bits that differ.
  const bool differences = form_.a.type == Type::b1 && take_required(decoder, {"and", "xor"}) == 1;
  if (form_.a.type == Type::b1) take_required(decoder, {"popc"});
  accumulation_.scale = differences ? -0.5F : form_.negated ? -1 : 1;
  accumulation_.offset = differences ? static_cast<float>(form_.b.layout.length) / 2 : 0;
  accumulation_.saturates = form_.d.type == Type::s32 && decoder.take("satfinite");

  unpack_a_ = unpacker(form_.a.type, false, differences);
  unpack_b_ = unpacker(form_.b.type, true, differences);
  if (unpack_a_ == nullptr || unpack_b_ == nullptr || form_.a.layout.element_bits != form_.b.layout.element_bits ||
      ptx::is_float(form_.a.type) != ptx::is_float(form_.b.type)) {
    decoder.refuse("no tensor core multiplies those types");
  }
  accumulate_ = accumulator_for(decoder, form_);

  a_planes_ = first_planes(form_.a.layout, depth_, form_.sparsity ? 2 : 1);
  b_planes_ = first_planes(form_.b.layout, depth_, 1);
  for (unsigned tile = 0; tile < form_.d.layout.tiles(); ++tile) {
    const auto [line, position] = form_.d.layout.tile_origin(tile);
    sums_of_tile_.push_back((position / kTileLines * form_.d.layout.lines + line) / kTileLines);
  }
}

// The metadata places units of 16 bits, or of 8 for narrower elements, with two bits for each.
void Product::unpack_sparse(const Warp& warp, const Tile& tile, unsigned index, Plane* planes) const {
  const ptx::FragmentLayout& layout = form_.a.layout;
  const Sparsity sparsity = form_.sparsity.value_or(Sparsity{});
  const std::size_t unit = layout.element_bits >= 16 ? 2 : 1;
  const std::size_t holder = sparsity.selector * metadata_lanes(layout) + index / unit;
  std::array<Tile, 2> dense{};
  for (std::size_t line = 0; line < kTileLines; ++line) {
    const u32 metadata = warp.row<u32>(sparsity.metadata)[4 * line + holder] >> (index % unit * 16);
    for (std::size_t stored = 0; stored < kTileLineBytes / unit; ++stored) {
      const std::size_t at = (stored / 2 * 4 + (metadata >> (2 * stored) & 3)) * unit;
      std::memcpy(dense[at / kTileLineBytes].line(line) + at % kTileLineBytes, tile.line(line) + stored * unit, unit);
    }
  }
  unpack_a_(dense[0], planes);
  unpack_a_(dense[1], planes + layout.run);
}

void Product::run(const Warp& warp, bool adds, const Tile* a_tiles, const Tile* b_tiles) const {
  thread_local std::vector<Plane> plane_storage;
  thread_local std::vector<TileSums> sum_storage;
  const unsigned a_groups = form_.a.layout.lines / kTileLines;
  const unsigned b_groups = form_.b.layout.lines / kTileLines;
  Plane* a = workspace(plane_storage, std::size_t{a_groups + b_groups} * depth_);
  Plane* b = a + std::size_t{a_groups} * depth_;
  TileSums* sums = workspace(sum_storage, sums_of_tile_.size());

  for (unsigned index = 0; index < a_planes_.size(); ++index) {
    const Tile& tile = a_tiles != nullptr ? a_tiles[index] : tile_in(warp, form_.a.slots[index]);
    if (form_.sparsity) {
      unpack_sparse(warp, tile, index, a + a_planes_[index]);
    } else {
      unpack_a_(tile, a + a_planes_[index]);
    }
  }
  for (unsigned index = 0; index < b_planes_.size(); ++index) {
    unpack_b_(b_tiles != nullptr ? b_tiles[index] : tile_in(warp, form_.b.slots[index]), b + b_planes_[index]);
  }
  form_.multiply({a, b, a_groups, b_groups, depth_, form_.a.type != Type::bf16 && form_.a.type != Type::tf32}, sums);

  Accumulation how = accumulation_;
  how.form = &form_;
  how.sums_of_tile = sums_of_tile_.data();
  how.adds = adds;
  accumulate_(warp, how, sums);
}

}  // namespace warpsim::exec
