// Floating-point operations that give the same bits on every GPU. Where an older one lacks one, it is computed the long way.
#define COMPARE_FTZ(test, a, b) \
  [](f32 x, f32 y) { ASM(u32, "{ .reg .pred p; setp." test ".ftz.f32 p, %1, %2; selp.u32 %0, 1, 0, p; }", "f"(x), "f"(y)); }(a, b)

#if __CUDA_ARCH__ >= 800
HELPER f32 min_or_nan(f32 a, f32 b) { return PTX2(f32, "min.NaN.f32", a, b); }
HELPER f32 max_or_nan(f32 a, f32 b) { return PTX2(f32, "max.NaN.f32", a, b); }
HELPER bf16 min_or_nan(bf16 a, bf16 b) { return __hmin_nan(a, b); }
HELPER bf16 max_or_nan(bf16 a, bf16 b) { return __hmax_nan(a, b); }
HELPER bf16x2 min_or_nan(bf16x2 a, bf16x2 b) { return __hmin2_nan(a, b); }
HELPER bf16x2 max_or_nan(bf16x2 a, bf16x2 b) { return __hmax2_nan(a, b); }
HELPER bf16 fused(bf16 a, bf16 b, bf16 c) { return __hfma(a, b, c); }
HELPER bf16x2 fused(bf16x2 a, bf16x2 b, bf16x2 c) { return __hfma2(a, b, c); }
HELPER f16 fused_relu(f16 a, f16 b, f16 c) { return __hfma_relu(a, b, c); }
HELPER bf16 fused_relu(bf16 a, bf16 b, bf16 c) { return __hfma_relu(a, b, c); }
HELPER f16x2 fused_relu(f16x2 a, f16x2 b, f16x2 c) { return __hfma2_relu(a, b, c); }
HELPER bf16x2 fused_relu(bf16x2 a, bf16x2 b, bf16x2 c) { return __hfma2_relu(a, b, c); }
#else
HELPER f32 min_or_nan(f32 a, f32 b) { return isnan(a) ? a : isnan(b) ? b : fminf(a, b); }
HELPER f32 max_or_nan(f32 a, f32 b) { return isnan(a) ? a : isnan(b) ? b : fmaxf(a, b); }
// CUDA's own stand-ins for these do not put -0 below +0, as the instructions do.
HELPER bf16 min_or_nan(bf16 a, bf16 b) { return min_or_nan(f32(a), f32(b)); }
HELPER bf16 max_or_nan(bf16 a, bf16 b) { return max_or_nan(f32(a), f32(b)); }
HELPER bf16x2 min_or_nan(bf16x2 a, bf16x2 b) { return {min_or_nan(a.x, b.x), min_or_nan(a.y, b.y)}; }
HELPER bf16x2 max_or_nan(bf16x2 a, bf16x2 b) { return {max_or_nan(a.x, b.x), max_or_nan(a.y, b.y)}; }
// Rounding twice could go wrong at a tie. It cannot if the first rounding takes the neighbour whose last bit is 1.
__device__ __noinline__ bf16 fused(bf16 a, bf16 b, bf16 c) {
  const f64 x = __bfloat162float(a), y = __bfloat162float(b), z = __bfloat162float(c);
  const f64 below = __fma_rd(x, y, z), above = __fma_ru(x, y, z);
  return __double2bfloat16(__double_as_longlong(below) & 1 ? below : above);
}
HELPER bf16x2 fused(bf16x2 a, bf16x2 b, bf16x2 c) { return {fused(a.x, b.x, c.x), fused(a.y, b.y, c.y)}; }
HELPER f16 fused_relu(f16 a, f16 b, f16 c) { return __hmax_nan(__hfma(a, b, c), __ushort_as_half(0)); }
HELPER bf16 fused_relu(bf16 a, bf16 b, bf16 c) { return max_or_nan(fused(a, b, c), __ushort_as_bfloat16(0)); }
template <typename Pair>
HELPER Pair fused_relu(Pair a, Pair b, Pair c) { return {fused_relu(a.x, b.x, c.x), fused_relu(a.y, b.y, c.y)}; }
#endif

// Before sm_89 a conversion of 8-bit floats is long, and copies of it would slow the compiler down.
#if __CUDA_ARCH__ >= 890
#define FP8_HELPER HELPER
#else
#define FP8_HELPER __device__ __noinline__
#endif

// Every NaN becomes the same 8-bit NaN, so these need no care.
template <__nv_fp8_interpretation_t kFormat>
FP8_HELPER u32 pack_fp8(f32 a, f32 b, f32 c, f32 d) {
  const u32 upper = __nv_cvt_float2_to_fp8x2({c, d}, __NV_SATFINITE, kFormat);
  return upper << 16 | __nv_cvt_float2_to_fp8x2({a, b}, __NV_SATFINITE, kFormat);
}
template <__nv_fp8_interpretation_t kFormat>
FP8_HELPER u32 pack_fp8(f16x2 low, f16x2 high) {
  const u32 upper = __nv_cvt_halfraw2_to_fp8x2(high, __NV_SATFINITE, kFormat);
  return upper << 16 | __nv_cvt_halfraw2_to_fp8x2(low, __NV_SATFINITE, kFormat);
}
template <__nv_fp8_interpretation_t kFormat>
FP8_HELPER f16x2 unpack_fp8(u16 pair) { return __nv_cvt_fp8x2_to_halfraw2(pair, kFormat); }
