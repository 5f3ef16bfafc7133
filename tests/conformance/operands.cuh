// Operand kinds, their edge values and random values, and the canonical form of results.
#pragma once

#include "../../traces/workloads/common.cuh"

using u8 = uint8_t;
using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;

constexpr int kTuples = 1024;

enum Kind {
  I16, I32, I64,
  COUNT,   // a shift count, at times far past the width
  FIELD,   // a bit position or length, 0..255
  LANE,    // 0..31
  OFFSET,  // -33..33
  MASK,    // 32 bits, the same in every lane of a warp
  F16, BF16, F32, F64, F16X2, BF16X2, TF32, E4M3X2, E5M2X2,
  // Integers in -4..4 in a floating-point format, so that sums of products are exact.
  SMALL_F16X2, SMALL_BF16X2, SMALL_F32, SMALL_F64, SMALL_E4M3X4, SMALL_E5M2X4,
};

using Kinds = std::vector<Kind>;
using Column = std::vector<u64>;    // one operand or result of every tuple
using Table = std::vector<Column>;

template <typename... K>
Kinds kinds(K... each) { return {each...}; }
inline Kinds times(int count, Kind kind) { return Kinds(count, kind); }
inline Kinds operator+(Kinds left, const Kinds& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

constexpr u64 ones(int bits) { return bits >= 64 ? ~u64{0} : (u64{1} << bits) - 1; }

// A binary floating-point format, packed `lanes` to a register; integers have no lanes.
struct Format {
  int exponent, fraction, lanes;

  int width() const { return 1 + exponent + fraction; }
  int bias() const { return (1 << (exponent - 1)) - 1; }
  u64 sign() const { return u64{1} << (width() - 1); }
  u64 infinity() const { return ones(exponent) << fraction; }
  u64 lane(u64 bits, int index) const { return (bits >> (index * width())) & ones(width()); }
  bool is_nan(u64 bits) const {
    const u64 magnitude = bits & (sign() - 1);
    const bool e4m3 = exponent == 4;  // has no infinity and one NaN of each sign
    return e4m3 ? magnitude == sign() - 1 : magnitude > infinity();
  }
  // Rounds toward zero; a value past the largest exponent becomes infinity.
  u64 encode(double value) const {
    const u64 negative = std::signbit(value) ? sign() : 0;
    if (value == 0) return negative;
    const int power = std::max(std::ilogb(value), 1 - bias());
    if (power > bias()) return negative | infinity();
    const u64 significand = static_cast<u64>(std::ldexp(std::fabs(value), fraction - power));
    return negative | ((static_cast<u64>(power + bias() - 1) << fraction) + significand);
  }
  double decode(u64 bits) const {
    const int field = static_cast<int>((bits >> fraction) & ones(exponent));
    const u64 significand = (bits & ones(fraction)) | (field ? u64{1} << fraction : 0);
    double magnitude = std::ldexp(static_cast<double>(significand), std::max(field, 1) - bias() - fraction);
    if (field == static_cast<int>(ones(exponent))) magnitude = is_nan(bits) ? NAN : INFINITY;
    return bits & sign() ? -magnitude : magnitude;
  }
};

inline Format format_of(Kind kind) {
  switch (kind) {
    case F16: return {5, 10, 1};
    case BF16: return {8, 7, 1};
    case F32: case TF32: case SMALL_F32: return {8, 23, 1};
    case F64: case SMALL_F64: return {11, 52, 1};
    case F16X2: case SMALL_F16X2: return {5, 10, 2};
    case BF16X2: case SMALL_BF16X2: return {8, 7, 2};
    case E4M3X2: return {4, 3, 2};
    case E5M2X2: return {5, 2, 2};
    case SMALL_E4M3X4: return {4, 3, 4};
    case SMALL_E5M2X4: return {5, 2, 4};
    default: return {0, 0, 0};
  }
}

inline bool is_small(Kind kind) { return kind >= SMALL_F16X2; }

inline int width_of(Kind kind) {
  const Format format = format_of(kind);
  if (format.lanes) return format.lanes * format.width();
  return kind == I16 ? 16 : kind == I64 ? 64 : 32;
}

// Every NaN becomes the positive one with all fraction bits set; tf32 loses its 13 unused bits.
inline u64 canonical(Kind kind, u64 bits) {
  const Format format = format_of(kind);
  bits &= ones(width_of(kind));
  for (int lane = 0; lane < format.lanes; ++lane) {
    if (!format.is_nan(format.lane(bits, lane))) continue;
    const int shift = lane * format.width();
    bits = (bits & ~(ones(format.width()) << shift)) | ((format.sign() - 1) << shift);
  }
  return kind == TF32 ? bits & ~ones(13) : bits;
}

// Edge lists put the most telling values first: a cross product takes only a prefix of each.
inline Column integer_edges(int width) {
  const u64 min = u64{1} << (width - 1), half = u64{1} << (width / 2), all = ~u64{0};
  Column edges = {0, 1, all, min, min - 1, 2, half - 1, 0xaaaaaaaaaaaaaaaa, all - 1, min + 1, min - 2, 3, 7,
                  half, half / 2, 0 - half, 0x7f, 0x80, 0xff, all - 0x7f, all - 0x80, 0x5555555555555555,
                  min / 2, 0x7fffff, 0x800000};
  for (int bit = 2; bit < width; ++bit) {
    const u64 power = u64{1} << bit;
    edges.insert(edges.end(), {power, power - 1, 0 - power, ~power});
  }
  // Ties when converted to bf16, f16, f32 and f64, and the values that round to f16's limit.
  for (int precision : {8, 11, 24, 53}) {
    const u64 power = u64{1} << precision;
    for (u64 tie : {power + 1, power + 3, 4 * power + 3, 4 * power + 5}) edges.insert(edges.end(), {tie, 0 - tie});
  }
  edges.insert(edges.end(), {65504, 65519, 65520});
  for (u64& edge : edges) edge &= ones(width);
  return edges;
}

inline Column float_edges(Format f) {
  const u64 minus = f.sign(), one = f.encode(1), inf = f.infinity(), normal = u64{1} << f.fraction;
  const u64 half_ulp = f.encode(std::ldexp(1.0, -f.fraction - 1));
  Column edges = {0, minus, one, minus | one, inf, inf | normal / 2, 1, minus | (inf - 1), minus | inf,
                  minus | inf | 1, inf - 1, normal, minus | normal, minus | 1, normal - 1, minus | (normal - 1),
                  one + 1, one - 1, half_ulp, minus | half_ulp, f.encode(0.5), f.encode(1.5), f.encode(-2.5),
                  f.encode(3), f.encode(std::ldexp(2.0, f.fraction))};
  const auto around = [&](double value) {
    const u64 bits = f.encode(value);
    if (bits == 0 || bits >= inf) return;
    for (u64 near : {bits - 1, bits, bits + 1}) edges.insert(edges.end(), {near, minus | near});
  };
  for (double value : {0.5, 1.5, 2.5, 448.0, 464.0}) around(value);
  for (int power : {7, 8, 15, 16, 23, 31, 32, 52, 63, 64}) {
    around(std::ldexp(1.0, power));
    around(std::ldexp(1.0, power) - 0.5);
  }
  // Ties, the underflow thresholds and the overflow threshold of each narrower format.
  for (Format to : {Format{8, 23, 1}, {8, 10, 1}, {8, 7, 1}, {5, 10, 1}, {4, 3, 1}, {5, 2, 1}}) {
    if (to.fraction >= f.fraction) continue;
    const double tie = std::ldexp(1.0, -to.fraction - 1), smallest_normal = std::ldexp(1.0, 1 - to.bias());
    for (double value : {1 + tie, 1 + 3 * tie, smallest_normal * tie, smallest_normal * 3 * tie,
                         smallest_normal * (1 - tie), std::ldexp(2 - tie, to.bias())}) {
      around(value);
    }
  }
  return edges;
}

inline Column edges_of(Kind kind) {
  switch (kind) {
    case I16: case I32: case I64: return integer_edges(width_of(kind));
    case COUNT: return {0, 1, 31, 32, 33, 64, 16, 0xffffffff, 7, 8, 15, 17, 63, 65, 255, 256, 257, 0x10000, 0x80000000};
    case FIELD: return {0, 1, 31, 32, 8, 63, 64, 255, 7, 15, 16, 24, 33, 65, 128};
    case LANE: return {0, 1, 31, 16, 2, 15, 8, 7, 4, 3, 17, 30};
    case OFFSET: return {0, 1, 0xffffffff, 2, 0xfffffffe, 32, 0xffffffe0, 33, 0xffffffdf};
    case MASK: return {0xffffffff, 1, 0x80000000, 0xffff, 0xffff0000, 0x55555555, 0xfffffffe, 0x7fffffff, 0xff00ff0};
    default: break;
  }
  if (is_small(kind)) return {};
  const Format format = format_of(kind);
  Column edges;
  if (format.width() == 8) {
    for (u64 bits = 0; bits < 256; ++bits) edges.push_back(bits);
  } else {
    edges = float_edges(format);
  }
  if (format.lanes == 1) return edges;
  Column pairs(edges.size());
  for (size_t i = 0; i < edges.size(); ++i) pairs[i] = edges[i] | edges[(i + 5) % edges.size()] << format.width();
  return pairs;
}

inline u64 random_bits(Random& random) {
  const u64 high = random.bits();
  return high << 32 | random.bits();
}

// Random bits, a moderate magnitude, or a short fraction (often a tie) over a wider range.
inline u64 random_float(Format f, u32 style, Random& random) {
  u64 bits = random_bits(random) & ones(f.width());
  if (style == 0 || f.width() == 8) return bits;
  const int low = std::max(style == 1 ? -4 : -26, 1 - f.bias()), high = std::min(style == 1 ? 8 : 65, f.bias());
  const u64 field = low + f.bias() + random.below(high - low + 1);
  if (style == 2) bits &= ~ones(random.below(f.fraction + 1));
  return (bits & ~f.infinity()) | field << f.fraction;
}

inline u64 random_value(Kind kind, u32 style, Random& random) {
  switch (kind) {
    case COUNT: return random.below(style ? 33 : 80);
    case FIELD: return random.below(style == 0 ? 256 : style == 1 ? 33 : 65);
    case LANE: return random.below(32);
    case OFFSET: return static_cast<u32>(style ? random.below(17) - 8 : random.below(67) - 33);
    case MASK: return random.bits();
    default: break;
  }
  const Format format = format_of(kind);
  u64 bits = 0;
  for (int lane = 0; lane < format.lanes; ++lane) {
    const u64 value = is_small(kind) ? format.encode(static_cast<int>(random.below(9)) - 4)
                                     : random_float(format, style, random);
    bits |= value << (lane * format.width());
  }
  if (format.lanes) return bits;
  const int width = width_of(kind);
  bits = random_bits(random);
  if (style != 0) {
    bits &= ones(style == 1 ? 10 : 1 + random.below(width));
    if (random.below(2)) bits = 0 - bits;
  }
  return bits & ones(width);
}

// A cross product of edge values, then 128 random picks among all edge values, then random values.
inline Table make_operands(const Kinds& operands, Random& random) {
  constexpr size_t kSideForArity[] = {0, 640, 25, 8, 5};
  const size_t side = operands.size() < 5 ? kSideForArity[operands.size()] : 1;
  Table edges, table(operands.size(), Column(kTuples));
  size_t crossed = 1;
  for (Kind kind : operands) {
    edges.push_back(edges_of(kind));
    crossed *= std::clamp<size_t>(edges.back().size(), 1, side);
  }
  for (size_t i = 0; i < kTuples; ++i) {
    size_t digits = i;
    const u32 style = random.below(3);
    for (size_t k = 0; k < operands.size(); ++k) {
      const Column& edge = edges[k];
      const size_t radix = std::clamp<size_t>(edge.size(), 1, side);
      u64& value = table[k][i];
      if (operands[k] == MASK) {
        value = i % 32 ? table[k][i - 1] : k == 0 && i / 32 < edge.size() ? edge[i / 32] : random.bits();
      } else if (edge.empty() || i >= crossed + 128) {
        value = random_value(operands[k], random.below(4) ? style : random.below(3), random);
      } else {
        value = edge[i < crossed ? digits % radix : random.below(edge.size())];
      }
      digits /= radix;
    }
  }
  return table;
}
