// The video instructions: arithmetic on the bytes and half-words of a register.
#include "harness.cuh"

#define VIDEO2(op, d, a, b) PTX2(op "/" d "_" a "_" b, op " %0" d ", %1" a ", %2" b ";", I32, I32, I32)
#define VIDEO3(op, d, a, b) PTX3(op "/" d "_" a "_" b "_c", op " %0" d ", %1" a ", %2" b ", %3;", I32, I32, I32, I32)

#define SCALAR(op)                                \
  VIDEO2(op ".u32.u32.u32", "", "", "")           \
  VIDEO2(op ".s32.s32.u32.sat", "", "", "")       \
  VIDEO2(op ".u32.s32.s32.sat", "", ".b1", ".h1") \
  VIDEO3(op ".s32.s32.s32.add", "", ".h0", ".b3") \
  VIDEO3(op ".u32.u32.u32.add", "", "", "")       \
  VIDEO3(op ".u32.u32.u32.min", "", ".h1", ".b0") \
  VIDEO3(op ".s32.s32.s32.sat.max", "", "", "")   \
  VIDEO3(op ".s32.s32.s32", ".h0", "", ".h0")

SCALAR("vadd")
SCALAR("vsub")
SCALAR("vabsdiff")
SCALAR("vmin")
SCALAR("vmax")
VIDEO3("vadd.u32.u32.u32", ".b2", ".b0", ".b1")

#define SHIFT(op)                                           \
  VIDEO2(op ".u32.u32.u32.clamp", "", "", "")               \
  VIDEO2(op ".s32.s32.u32.wrap", "", "", ".b0")             \
  VIDEO3(op ".u32.u32.u32.clamp.add", "", "", "")

SHIFT("vshl")
SHIFT("vshr")

VIDEO2("vset.s32.u32.lt", "", "", "")
VIDEO2("vset.u32.u32.eq", "", ".b0", ".b1")
VIDEO3("vset.s32.s32.ge.add", "", ".h1", "")

VIDEO3("vmad.u32.u32.u32", "", "", "")
VIDEO3("vmad.s32.s32.u32", "", ".h0", ".b2")
VIDEO3("vmad.s32.s32.s32.sat", "", "", "")
VIDEO3("vmad.u32.u32.u32.po.shr7", "", ".b0", ".h1")
VIDEO3("vmad.s32.s32.s32.sat.shr15", "", ".h1", ".h0")
PTX3("vmad.s32.u32.u32/negated_product", "vmad.s32.u32.u32 %0, -%1.h0, %2.b1, %3;", I32, I32, I32, I32)
PTX3("vmad.s32.u32.u32/negated_addend", "vmad.s32.u32.u32 %0, %1.h0, %2.b1, -%3;", I32, I32, I32, I32)

#define PACKED(op)                                        \
  VIDEO3(op "2.u32.u32.u32", "", "", "")                  \
  VIDEO3(op "2.s32.s32.s32.sat", "", "", "")              \
  VIDEO3(op "2.s32.u32.s32.add", "", "", "")              \
  VIDEO3(op "2.u32.s32.u32.sat", ".h1", ".h03", ".h21")   \
  VIDEO3(op "4.u32.u32.u32.sat", "", "", "")              \
  VIDEO3(op "4.s32.s32.s32", "", "", "")                  \
  VIDEO3(op "4.u32.u32.u32.add", "", "", "")              \
  VIDEO3(op "4.s32.s32.u32.sat", ".b310", ".b0527", ".b6143")

PACKED("vadd")
PACKED("vsub")
PACKED("vavrg")
PACKED("vabsdiff")
PACKED("vmin")
PACKED("vmax")
VIDEO3("vset2.u32.u32.ne", "", "", "")
VIDEO3("vset2.s32.s32.lt.add", "", "", "")
VIDEO3("vset4.u32.u32.ge", "", "", "")
VIDEO3("vset4.s32.u32.gt", ".b20", ".b0123", "")
VIDEO3("vset4.s32.s32.le.add", ".b31", "", "")

int main(int argc, char** argv) { return run_variants(argc, argv); }
