// What the kernels read: a mix of edge values, small values and random bits, in every type.
template <u32 kCount>
struct Values {
  u8 of_u8[kCount];
  s8 of_s8[kCount];
  u16 of_u16[kCount];
  s16 of_s16[kCount];
  u32 of_u32[kCount];
  s32 of_s32[kCount];
  u64 of_u64[kCount];
  s64 of_s64[kCount];
  u128 of_u128[kCount];
  f32 of_f32[kCount];
  f64 of_f64[kCount];
  f16 of_f16[kCount];
  f16x2 of_f16x2[kCount];
  bf16 of_bf16[kCount];
  bf16x2 of_bf16x2[kCount];
};

constexpr u32 kInputs = 8 * kThreads, kConstants = 32, kParameters = 8;
using Inputs = Values<kInputs>;
using Parameters = Values<kParameters>;
__constant__ Values<kConstants + 8> constants;  // with room for an offset after the index
__device__ Inputs scratch;                      // a thread fills its part before it reads it

#define KERNEL(name) \
  extern "C" __global__ void name(const Inputs* inputs, u64* results, const __grid_constant__ Parameters parameters)

class InputMaker {
 public:
  InputMaker(u64 seed, u64 kernel) : state_(seed * 1000003 + kernel) {}

  template <u32 kCount>
  void fill(Values<kCount>& values) {
    integers(values.of_u8, 8), integers(values.of_s8, 8), integers(values.of_u16, 16), integers(values.of_s16, 16);
    integers(values.of_u32, 32), integers(values.of_s32, 32), integers(values.of_u64, 64), integers(values.of_s64, 64);
    integers(values.of_u128, 64);
    floats(values.of_f32, 8, 23), floats(values.of_f64, 11, 52);
    floats(values.of_f16, 5, 10), floats(values.of_f16x2, 5, 10), floats(values.of_bf16, 8, 7), floats(values.of_bf16x2, 8, 7);
  }

 private:
  u64 next() {  // SplitMix64
    u64 mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
  }

  u64 integer(int width) {
    const u64 sign = u64{1} << (width - 1), power = u64{1} << next() % width, any = next();
    const u64 edges[] = {0, 1, ~u64{0}, sign, sign - 1, power, power - 1, 0 - power};
    switch (next() % 8) {
      case 0: case 1: return edges[any % 8];
      case 2: return any % 17 - 8;  // small, so that two values are often equal
      case 3: return any % power;
      default: return any;
    }
  }

  u64 real(int exponent_bits, int fraction_bits) {
    const u64 smallest_normal = u64{1} << fraction_bits, infinity = ((u64{1} << exponent_bits) - 1) * smallest_normal;
    const u64 one = (infinity >> 1) & infinity, sign = next() % 2 << (exponent_bits + fraction_bits);
    const u64 any = next(), fraction = next() % smallest_normal;
    const u64 edges[] = {0, 0, 1, fraction, smallest_normal, one, one - 1, one + 1, infinity - 1, infinity, infinity | fraction};
    const u64 moderate = one + (any % 12 - 4) * smallest_normal;
    switch (next() % 8) {
      case 0: return sign | edges[any % 11];
      case 1: return sign | any % infinity;
      case 2: case 3: return sign | moderate | (fraction & 7 * (smallest_normal / 8));  // few digits: ties and equals
      default: return sign | moderate | fraction;
    }
  }

  template <typename Array, typename Make>
  static void fill_pieces(Array& array, int width, Make make) {
    for (size_t at = 0; at < sizeof array; at += width / 8) {
      const u64 value = make();
      std::memcpy(reinterpret_cast<char*>(&array) + at, &value, width / 8);
    }
  }
  template <typename Array>
  void integers(Array& array, int width) { fill_pieces(array, width, [&] { return integer(width); }); }
  template <typename Array>
  void floats(Array& array, int exponent_bits, int fraction_bits) {
    fill_pieces(array, 1 + exponent_bits + fraction_bits, [&] { return real(exponent_bits, fraction_bits); });
  }

  u64 state_;
};
