// What the lanes of a warp do together.
constexpr u32 kFullWarp = 0xffffffff;

HELPER u32 lane() { u32 number; asm("mov.u32 %0, %%laneid;" : "=r"(number)); return number; }
HELPER u32 lanes_below() { u32 mask; asm("mov.u32 %0, %%lanemask_lt;" : "=r"(mask)); return mask; }

// A shuffle may only read from a lane that takes part.
HELPER u32 member_of(u32 mask, u32 wanted) { return mask >> wanted % 32 & 1 ? wanted % 32 : __ffs(mask) - 1; }

template <typename T>
HELPER u32 match_all(u32 mask, T value) {
  int all_equal;
  const u32 lanes = __match_all_sync(mask, value, &all_equal);
  return all_equal ? lanes : lanes + 7;
}

// Before sm_80, each lane fetches the others' values one at a time.
#if __CUDA_ARCH__ >= 800
#define REDUCTION(op, combined) \
  template <typename T> HELPER T reduce_##op(u32 mask, T value) { return __reduce_##op##_sync(mask, value); }
#else
#define REDUCTION(op, combined)                                     \
  template <typename T>                                             \
  HELPER T reduce_##op(u32 mask, T value) {                         \
    T total = __shfl_sync(mask, value, __ffs(mask) - 1);            \
    _Pragma("unroll 1")                                             \
    for (u32 rest = mask & (mask - 1); rest; rest &= rest - 1) {    \
      const T next = __shfl_sync(mask, value, __ffs(rest) - 1);     \
      total = combined;                                             \
    }                                                               \
    return total;                                                   \
  }
#endif
REDUCTION(add, total + next)
REDUCTION(min, min(total, next))
REDUCTION(max, max(total, next))
REDUCTION(and, total & next)
REDUCTION(or, total | next)
REDUCTION(xor, total ^ next)
