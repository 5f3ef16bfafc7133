// Tensor-core forms beyond tensor.cu: sub-byte and sparse products, the loss of TF32, the rounding of FP64, and which
// register of a wmma fragment holds which element.
#include "harness.cuh"

// Lists of registers out of the asm operands: D is %0..%7, A %8..%11, B %12..%15, C %16..%23, and the metadata %24.
#define D_1 "{%0}"
#define D_2 "{%0, %1}"
#define D_4 "{%0, %1, %2, %3}"
#define D_8 "{%0, %1, %2, %3, %4, %5, %6, %7}"
#define A_1 "{%8}"
#define A_2 "{%8, %9}"
#define A_4 "{%8, %9, %10, %11}"
#define B_1 "{%12}"
#define B_2 "{%12, %13}"
#define B_4 "{%12, %13, %14, %15}"
#define C_2 "{%16, %17}"
#define C_4 "{%16, %17, %18, %19}"
#define C_8 "{%16, %17, %18, %19, %20, %21, %22, %23}"
#define FOUR(constraint, x, i) constraint(x[i]), constraint(x[i + 1]), constraint(x[i + 2]), constraint(x[i + 3])
#define EIGHT(constraint, x) FOUR(constraint, x, 0), FOUR(constraint, x, 4)

// The last operand of the tuple is the metadata of a sparse product; `tail` is the text that uses it.
#define PRODUCT(name, op, tail, prepare, na, nb, A, AB, nc, C, nd, D)                                      \
  VARIANT(name, times(nd, D), times(na + nb, A) + times(nc, C) + kinds(I32), prepare,                      \
          TYPE(AB) a[4] = {}, b[4] = {}; TYPE(AB) c[8] = {}, d[8];                                         \
          for (int k = 0; k < na; ++k) a[k] = io.in<TYPE(AB)>(k);                                          \
          for (int k = 0; k < nb; ++k) b[k] = io.in<TYPE(AB)>(na + k);                                     \
          for (int k = 0; k < nc; ++k) c[k] = io.in<TYPE(AB)>(na + nb + k);                                \
          asm volatile(op " " D_##nd ", " A_##na ", " B_##nb ", " C_##nc tail ";" : EIGHT("=" REG(AB), d)  \
                       : FOUR(REG(AB), a, 0), FOUR(REG(AB), b, 0), EIGHT(REG(AB), c), "r"(io.in(na + nb + nc))); \
          for (int k = 0; k < nd; ++k) io.out(k, d[k]))
#define INTEGER(op, na, nb, nc) PRODUCT(op, op, "", nullptr, na, nb, I32, I32, nc, I32, nc, I32)

INTEGER("mma.sync.aligned.m8n8k32.row.col.s32.s4.u4.s32", 1, 1, 2)
INTEGER("mma.sync.aligned.m16n8k32.row.col.s32.u4.s4.s32", 2, 1, 4)
INTEGER("mma.sync.aligned.m16n8k64.row.col.s32.s4.s4.s32", 4, 2, 4)
INTEGER("mma.sync.aligned.m16n8k16.row.col.satfinite.s32.s8.s8.s32", 2, 1, 4)
INTEGER("mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc", 1, 1, 2)
INTEGER("mma.sync.aligned.m16n8k128.row.col.s32.b1.b1.s32.and.popc", 2, 1, 4)
INTEGER("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc", 4, 2, 4)
INTEGER("wmma.mma.sync.aligned.row.col.m8n8k32.s32.s4.s4.s32", 1, 1, 2)
INTEGER("wmma.mma.xor.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32", 1, 1, 2)

#define MIXED(op) PRODUCT(op, op, "", nullptr, 2, 2, SMALL_F16X2, I32, 4, SMALL_F16X2, 8, F32)
MIXED("mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f16")
#define FP8_TO_HALF(op) PRODUCT(op, op, "", nullptr, 4, 2, SMALL_E4M3X4, I32, 2, SMALL_F16X2, 2, F16X2)
FP8_TO_HALF("mma.sync.aligned.m16n8k32.row.col.f16.e4m3.e4m3.f16")

// Sets the 13 bits of each factor that TF32 does not have.
static void low_bits_set(Table& table) {
  for (int k = 0; k < 6; ++k) {
    for (u64& bits : table[k]) bits |= bits ? 0x1fff : 0;
  }
}
#define TRUNCATED(op) PRODUCT(op "/truncated", op, "", low_bits_set, 4, 2, SMALL_F32, I32, 4, SMALL_F32, 4, F32)
TRUNCATED("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32")

#define ROUNDED(op, na, nb, nc) PRODUCT(op, op, "", nullptr, na, nb, F64, F64, nc, F64, nc, F64)
ROUNDED("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64", 1, 1, 2)
ROUNDED("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64", 4, 2, 4)
ROUNDED("wmma.mma.sync.aligned.row.col.m8n8k4.rz.f64.f64.f64.f64", 1, 1, 2)

// Makes each four bits of the metadata two rising indices, which for TF32 must be a pair.
template <bool kPairs>
void valid_metadata(Table& table) {
  constexpr u64 kChoices[] = {0x4, 0xe, 0x8, 0xc, 0x9, 0xd};
  Random random(table.back()[kTuples - 1]);
  for (u64& metadata : table.back()) {
    metadata = 0;
    for (int group = 0; group < 8; ++group) metadata |= kChoices[random.below(kPairs ? 2 : 6)] << 4 * group;
  }
}
#define SPARSE(op, selector, pairs, n, A, nc, C, D)                                                          \
  PRODUCT("mma.sp." op "/" selector, "mma.sp::ordered_metadata.sync.aligned." op, ", %24, " selector,        \
          valid_metadata<pairs>, n, n, A, I32, nc, C, nc, D)

SPARSE("m16n8k16.row.col.f32.f16.f16.f32", "0", false, 2, SMALL_F16X2, 4, SMALL_F32, F32)
SPARSE("m16n8k16.row.col.f16.f16.f16.f16", "3", false, 2, SMALL_F16X2, 2, SMALL_F16X2, F16X2)
SPARSE("m16n8k32.row.col.f32.bf16.bf16.f32", "1", false, 4, SMALL_BF16X2, 4, SMALL_F32, F32)
SPARSE("m16n8k8.row.col.f32.tf32.tf32.f32", "2", true, 2, SMALL_F32, 4, SMALL_F32, F32)
SPARSE("m16n8k16.row.col.f32.tf32.tf32.f32", "1", true, 4, SMALL_F32, 4, SMALL_F32, F32)
SPARSE("m16n8k32.row.col.s32.s8.u8.s32", "1", false, 2, I32, 4, I32, I32)
SPARSE("m16n8k64.row.col.s32.s8.s8.s32", "0", false, 4, I32, 4, I32, I32)
SPARSE("m16n8k64.row.col.s32.s4.s4.s32", "1", false, 2, I32, 4, I32, I32)
SPARSE("m16n8k128.row.col.s32.u4.s4.s32", "0", false, 4, I32, 4, I32, I32)
SPARSE("m16n8k64.row.col.f32.e4m3.e4m3.f32", "0", false, 4, SMALL_E4M3X4, 4, SMALL_F32, F32)

// Loads a fragment from memory in which every word differs. `stride` is the text after the address.
#define FRAGMENT(form, type, count, stride)                                                         \
  VARIANT("wmma.load." form "." type, times(count, I32), kinds(I32), nullptr,                       \
          __shared__ __align__(128) u32 words[1024];                                                \
          for (u32 i = threadIdx.x; i < 1024; i += kBlock) words[i] = i * 0x9e3779b9u;              \
          __syncthreads(); u32 d[8];                                                                \
          asm volatile("wmma.load." form ".sync.aligned." type " " D_##count ", [%8]" stride ";"    \
                       : EIGHT("=r", d) : "l"(words) : "memory");                                   \
          for (int k = 0; k < count; ++k) io.out(k, d[k]))
#define BOTH_WAYS(matrix, shape, type, count) \
  FRAGMENT(matrix ".row." shape, type, count, ", 32") FRAGMENT(matrix ".col." shape, type, count, "")
#define SHAPE(shape, a16, b16, a8, b8)                                      \
  BOTH_WAYS("a", shape, "f16", 8) BOTH_WAYS("b", shape, "f16", 8)           \
  BOTH_WAYS("a", shape, "bf16", a16) BOTH_WAYS("b", shape, "bf16", b16)     \
  BOTH_WAYS("a", shape, "s8", a8) BOTH_WAYS("b", shape, "s8", b8)           \
  BOTH_WAYS("c", shape, "f16", 4) BOTH_WAYS("c", shape, "s32", 8)

SHAPE("m16n16k16", 4, 4, 2, 2)
SHAPE("m32n8k16", 8, 2, 4, 1)
SHAPE("m8n32k16", 2, 8, 1, 4)
BOTH_WAYS("a", "m16n16k8", "tf32", 4)
BOTH_WAYS("b", "m16n16k8", "tf32", 4)
FRAGMENT("a.row.m8n8k32", "s4", 1, ", 64")
FRAGMENT("b.col.m8n8k128", "b1", 1, "")

int main(int argc, char** argv) { return run_variants(argc, argv); }
