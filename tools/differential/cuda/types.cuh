// The types of the random kernels, and how a value becomes a result. The generator pastes this folder's files in order.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

// Random code has variables that nothing reads, and comparisons and constants that make no sense.
#pragma nv_diag_suppress 68, 177, 186, 514, 550

using u8 = unsigned char;
using s8 = signed char;
using u16 = unsigned short;
using s16 = short;
using u32 = unsigned;
using s32 = int;
using u64 = unsigned long long;
using s64 = long long;
using u128 = unsigned __int128;
using f32 = float;
using f64 = double;
using f16 = __half;
using f16x2 = __half2;
using bf16 = __nv_bfloat16;
using bf16x2 = __nv_bfloat162;

constexpr u32 kBlock = 64, kBlocks = 4, kThreads = kBlock * kBlocks;

#define HELPER __device__ __forceinline__

// One PTX instruction as an expression, for what C++ has no way to say. T is the type of the result.
#define REG_u16 "h"
#define REG_s16 "h"
#define REG_u32 "r"
#define REG_s32 "r"
#define REG_f32 "f"
#define ASM(T, text, ...) T result; asm(text : "=" REG_##T(result) : __VA_ARGS__); return result
#define PTX1(T, op, From, a) [](From x) { ASM(T, op " %0, %1;", REG_##From(x)); }(a)
#define PTX2(T, op, a, b) [](T x, T y) { ASM(T, op " %0, %1, %2;", REG_##T(x), REG_##T(y)); }(a, b)
#define PTX3_WITH(T, op, a, b, c, more) \
  [](T x, T y, T z) { ASM(T, op " %0, %1, %2, %3" more ";", REG_##T(x), REG_##T(y), REG_##T(z)); }(a, b, c)
#define PTX3(T, op, a, b, c) PTX3_WITH(T, op, a, b, c, "")

HELPER u32 raw(f16x2 pair) { return reinterpret_cast<const u32&>(pair); }
HELPER u32 raw(bf16x2 pair) { return reinterpret_cast<const u32&>(pair); }
HELPER f16x2 as_f16x2(u32 word) { return __halves2half2(__ushort_as_half(word), __ushort_as_half(word >> 16)); }

// Which NaN an operation gives is not defined, so all of them become the same one. This is done on the bits, because
// a compiler may think that one NaN is as good as another and drop a test made on the float.
template <typename Bits>
HELPER Bits one_nan(Bits value, Bits infinity) {
  const Bits all_but_sign = Bits(~Bits{0}) >> 1;
  return (value & all_but_sign) > infinity ? all_but_sign : value;
}
template <typename Integer>
HELPER Integer bits(Integer value) { return value; }
HELPER u32 bits(f32 value) { return one_nan<u32>(__float_as_uint(value), 0x7f800000); }
HELPER u64 bits(f64 value) { return one_nan<u64>(__double_as_longlong(value), 0x7ff0000000000000); }
HELPER u32 bits(f16 value) { return one_nan<u16>(__half_as_ushort(value), 0x7c00); }
HELPER u32 bits(bf16 value) { return one_nan<u16>(__bfloat16_as_ushort(value), 0x7f80); }
HELPER u32 bits(f16x2 pair) { return bits(pair.x) | bits(pair.y) << 16; }
HELPER u32 bits(bf16x2 pair) { return bits(pair.x) | bits(pair.y) << 16; }
HELPER u64 bits(u128 value) { return u64(value) + 3 * u64(value >> 64); }
HELPER f32 canonical(f32 value) { return __uint_as_float(bits(value)); }
HELPER f64 canonical(f64 value) { return __longlong_as_double(bits(value)); }

// Keeps the compiler from knowing where a value came from. Without this, CUDA 13.0 can drop the stores to a local array
// that is read through a pointer which might also be to global memory.
template <typename T>
HELPER T* hidden(T* pointer) { asm volatile("" : "+l"(pointer) :: "memory"); return pointer; }
HELPER u32 hidden(u32 value) { asm("" : "+r"(value)); return value; }

HELPER u64 mix(u64 total, u64 value) { return total * 33 + value; }

// A result is stored at its own width, which makes for stores of every size.
template <typename T>
HELPER void store(u64* place, T value) { *reinterpret_cast<T*>(place) = value; }
#define RECORD(row, value) store(&results[row * kThreads + thread], bits(value))
