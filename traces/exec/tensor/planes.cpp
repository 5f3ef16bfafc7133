#include "traces/exec/tensor/planes.h"

#include <Eigen/Core>

namespace warpsim::exec {
namespace {

using ptx::Type;

template <typename Format>
struct RealElement {
  static constexpr unsigned kWidth = Format::kWidth;
  static float value(u32 bits) { return widen<Format>(bits); }
};

// The tensor core ignores the 13 low bits, so factors that were not rounded first are truncated.
struct Tf32Element {
  static constexpr unsigned kWidth = 32;
  static float value(u32 bits) { return widen<Tf32>(bits >> (kWidth - Tf32::kWidth)); }
};

template <unsigned kElementBits, bool kSigned>
struct IntegerElement {
  static constexpr unsigned kWidth = kElementBits;
  static float value(u32 bits) {
    constexpr s32 kSign = kSigned ? 1 << (kWidth - 1) : 0;
    return static_cast<float>((static_cast<s32>(bits & ((1U << kWidth) - 1)) ^ kSign) - kSign);
  }
};

struct SignElement {
  static constexpr unsigned kWidth = 1;
  static float value(u32 bits) { return 1 - 2 * static_cast<float>(static_cast<s32>(bits & 1)); }
};

template <typename Element>
void unpack(const Tile& tile, Plane* planes) {
  for (unsigned index = 0; index < 32 / Element::kWidth; ++index) {
#pragma omp simd
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      planes[index].values[lane] = Element::value(tile.words[lane] >> (index * Element::kWidth));
    }
  }
}

template <typename Element>
void unpack_b(const Tile& tile, Plane* planes) {
  Tile reordered;
  for (unsigned pair = 0; pair < 4; ++pair) {
#pragma GCC unroll 8
    for (unsigned word = 0; word < 8; ++word)
      reordered.words[word % 4 * 8 + word / 4 * 4 + pair] = tile.words[pair * 8 + word];
  }
  unpack<Element>(reordered, planes);
}

template <typename Element>
Unpack unpacker_of(bool is_b) {
  return is_b ? vectorised<unpack_b<Element>>() : vectorised<unpack<Element>>();
}

}  // namespace

Unpack unpacker(Type element, bool is_b, bool signs) {
  // clang-format off
  switch (element) {
    case Type::f16: return half_unpacker(is_b) != nullptr ? half_unpacker(is_b) : unpacker_of<RealElement<Half>>(is_b);
    case Type::bf16: return unpacker_of<RealElement<Bfloat>>(is_b);
    case Type::e4m3: return unpacker_of<RealElement<E4m3>>(is_b);
    case Type::e5m2: return unpacker_of<RealElement<E5m2>>(is_b);
    case Type::tf32: return unpacker_of<Tf32Element>(is_b);
    case Type::s8: return unpacker_of<IntegerElement<8, true>>(is_b);
    case Type::u8: return unpacker_of<IntegerElement<8, false>>(is_b);
    case Type::s4: return unpacker_of<IntegerElement<4, true>>(is_b);
    case Type::u4: return unpacker_of<IntegerElement<4, false>>(is_b);
    case Type::b1: return signs ? unpacker_of<SignElement>(is_b) : unpacker_of<IntegerElement<1, false>>(is_b);
    default: return nullptr;
  }
  // clang-format on
}

void multiply_with_eigen(const PlaneProduct& product, TileSums* sums) {
  using Tall = Eigen::Matrix<float, 8, 4, Eigen::RowMajor>;
  using Wide = Eigen::Matrix<float, 4, 8, Eigen::RowMajor>;
  for (unsigned b_group = 0; b_group < product.b_groups; ++b_group) {
    for (unsigned a_group = 0; a_group < product.a_groups; ++a_group, ++sums) {
      auto even = Tall::MapAligned(sums->even.values.data());
      auto odd = Tall::MapAligned(sums->odd.values.data());
      even.setZero();
      odd.setZero();
      for (unsigned plane = 0; plane < product.depth; ++plane) {
        const auto a = Tall::MapAligned(product.a[a_group * product.depth + plane].values.data());
        const Wide b = Wide::MapAligned(product.b[b_group * product.depth + plane].values.data());
        even += a.lazyProduct(b.leftCols<4>());
        odd += a.lazyProduct(b.rightCols<4>());
      }
    }
  }
}

}  // namespace warpsim::exec
