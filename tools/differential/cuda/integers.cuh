// Integer operations that are defined for all operands. Where an older GPU lacks one, it is computed the long way.
template <typename T>
HELPER T safe_divisor(T dividend, T divisor) {
  const bool is_signed = T(-1) < T(0);
  const bool overflows = is_signed && divisor == T(-1) && dividend == T(u64{1} << (8 * sizeof(T) - 1));
  return divisor == 0 || overflows ? T(1) : divisor;
}
template <typename T>
HELPER T quotient(T a, T b) { return a / safe_divisor(a, b); }
template <typename T>
HELPER T remainder_of(T a, T b) { return a % safe_divisor(a, b); }

// ptxas assumes that a negation never overflows, so whatever is negated is made odd first.
HELPER u32 magnitude(s32 value) { return abs(value | 1); }
HELPER u64 magnitude(s64 value) { return llabs(value | 1); }
HELPER s32 clamp(s32 value, s32 low, s32 high) { return min(max(value, low), high); }
HELPER bool carry_of(u32 a, u32 b) { return a + b < a; }
HELPER u128 wide(u64 high, u64 low) { return u128(high) << 64 | low; }

template <typename T>
HELPER T rotate_left(T value, u32 count) {
  constexpr u32 kWidth = 8 * sizeof(T);
  return value << count % kWidth | value >> (0 - count) % kWidth;
}
template <typename T>
HELPER T rotate_right(T value, u32 count) { return rotate_left(value, 0 - count); }

HELPER u32 insert_field(u32 field, u32 word, u32 start, u32 length) {
  ASM(u32, "bfi.b32 %0, %1, %2, %3, %4;", "r"(field), "r"(word), "r"(start), "r"(length));
}
HELPER u32 bit_mask(u32 start, u32 length) { return PTX2(u32, "bmsk.wrap.b32", start, length); }
HELPER u32 extend_zeros(u32 value, u32 length) { return PTX2(u32, "szext.wrap.u32", value, length); }
HELPER u32 extend_sign(u32 value, u32 length) { return PTX2(u32, "szext.clamp.s32", value, length); }

// The carry flag passed along four words.
#define ON_FOUR_WORDS(value, text, ...)                                                      \
  u32 word[4] = {u32(value), u32(value >> 32), u32(value >> 64), u32(value >> 96)};          \
  asm(text : "+r"(word[0]), "+r"(word[1]), "+r"(word[2]), "+r"(word[3]) : __VA_ARGS__);      \
  return wide(u64(word[3]) << 32 | word[2], u64(word[1]) << 32 | word[0])
HELPER u128 add_with_carries(u128 a, u128 b) {
  ON_FOUR_WORDS(a, "add.cc.u32 %0, %0, %4; addc.cc.u32 %1, %1, %5; addc.cc.u32 %2, %2, %6; addc.u32 %3, %3, %7;",
                "r"(u32(b)), "r"(u32(b >> 32)), "r"(u32(b >> 64)), "r"(u32(b >> 96)));
}
HELPER u128 multiply_with_carries(u32 a, u32 b, u128 sum) {
  ON_FOUR_WORDS(sum, "mad.lo.cc.u32 %0, %4, %5, %0; madc.hi.cc.u32 %1, %4, %5, %1;"
                     "madc.lo.cc.u32 %2, %4, %4, %2; madc.hi.u32 %3, %4, %4, %3;", "r"(a), "r"(b));
}

// Before sm_90, CUDA computes __viaddmax_s32 and its kin with a signed sum, which must not overflow.
#if __CUDA_ARCH__ >= 900
#define ADD_THEN(op, relu) \
  HELPER s32 add_then_##op##relu(s32 a, s32 b, s32 c) { return __viadd##op##_s32##relu(a, b, c); }
#else
#define ADD_THEN(op, relu) \
  HELPER s32 add_then_##op##relu(s32 a, s32 b, s32 c) { return __viadd##op##_s32##relu(u32(a) + u32(b), 0, c); }
#endif
ADD_THEN(max, ) ADD_THEN(min, ) ADD_THEN(max, _relu) ADD_THEN(min, _relu)

// These intrinsics also tell which operand won, and that must show in the result.
#define WITH_WINNER(function, a, b) \
  [](auto x, auto y) { bool first; const u32 best = function(x, y, &first); return first ? best : best ^ 0x55; }(a, b)
#define WITH_WINNERS(function, a, b)                   \
  [](u32 x, u32 y) {                                   \
    bool high, low;                                    \
    const u32 best = function(x, y, &high, &low);      \
    return best + (high ? 0x300 : 0) + (low ? 5 : 0);  \
  }(a, b)

// Saturating values to 8 or 16 bits and packing them, the first at the bottom.
#if __CUDA_ARCH__ >= 720
HELPER u32 pack_s16(s32 a, s32 b) { return PTX2(u32, "cvt.pack.sat.s16.s32", b, a); }
HELPER u32 pack_u16(s32 a, s32 b) { return PTX2(u32, "cvt.pack.sat.u16.s32", b, a); }
#define PACK_FOUR(op) PTX3(u32, op, b, a, PTX3(u32, op, d, c, 0))
HELPER u32 pack_s8(s32 a, s32 b, s32 c, s32 d) { return PACK_FOUR("cvt.pack.sat.s8.s32.b32"); }
HELPER u32 pack_u8(s32 a, s32 b, s32 c, s32 d) { return PACK_FOUR("cvt.pack.sat.u8.s32.b32"); }
#else
HELPER u32 field(s32 value, s32 least, s32 most) { return clamp(value, least, most) & (most - least); }
HELPER u32 pack_s16(s32 a, s32 b) { return field(a, -32768, 32767) | field(b, -32768, 32767) << 16; }
HELPER u32 pack_u16(s32 a, s32 b) { return field(a, 0, 65535) | field(b, 0, 65535) << 16; }
#define PACK_FOUR(...) field(a, __VA_ARGS__) | field(b, __VA_ARGS__) << 8 | field(c, __VA_ARGS__) << 16 | field(d, __VA_ARGS__) << 24
HELPER u32 pack_s8(s32 a, s32 b, s32 c, s32 d) { return PACK_FOUR(-128, 127); }
HELPER u32 pack_u8(s32 a, s32 b, s32 c, s32 d) { return PACK_FOUR(0, 255); }
#endif

// nvcc leaves it to the assembler to make a table of jumps from a switch. This asks for one outright.
HELPER u32 by_jump_table(u32 way, u32 a, u32 b) {
  ASM(u32, "{ WAYS: .branchtargets SUM, PRODUCT, INVERSE, SUM; brx.idx %3, WAYS; SUM: add.u32 %0, %1, %2; bra DONE;"
           "  PRODUCT: mul.lo.u32 %0, %1, %2; bra DONE; INVERSE: not.b32 %0, %1; DONE: }", "r"(a), "r"(b), "r"(way));
}

// The targets of calls through a pointer.
__device__ __noinline__ u32 difference(u32 a, u32 b) { return a - b; }
__device__ __noinline__ u32 product(u32 a, u32 b) { return a * b + 1; }
__device__ __noinline__ u32 scramble(u32 a, u32 b) {
  for (u32 round = b % 4; round > 0; --round) a = (a >> 3) ^ (a * 5 + b);
  return a;
}
constexpr u32 kOperations = 3;
__device__ u32 (*operations[kOperations])(u32, u32) = {difference, product, scramble};
