// Hopper's ways to wait and to move data: mbarriers, bulk copies, clusters and their shared memory, and a few others.
// Where a variant waits on an mbarrier, its last result tells whether the wait ended.
#include "tensor_copies.cuh"

// The harness numbers tuples for a row of blocks of kBlock threads. This makes up for any other shape.
__device__ __forceinline__ Io io_for_any_grid(const u64* operands, u64* results) {
  const u32 shift = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x - blockIdx.x * kBlock;
  return {operands + shift, results + shift};
}

// A variant whose kernel has attributes and a launch shape of its own.
#define SHAPED_(id, name, attributes, grid, threads, result_kinds, operand_kinds, prepare, ...)                         \
  __global__ void attributes variant_##id(const u64* operands, u64* results) {                                          \
    const Io io = io_for_any_grid(operands, results);                                                                   \
    __VA_ARGS__;                                                                                                        \
  }                                                                                                                     \
  static void launch_##id(const Table&, const u64* operands, u64* results) {                                            \
    variant_##id<<<grid, threads>>>(operands, results);                                                                 \
    CUDA_CHECK(cudaGetLastError());                                                                                     \
  }                                                                                                                     \
  static const bool declared_##id = declare({name, result_kinds, operand_kinds, prepare, launch_##id, Approximation{}});
#define SHAPED(id, ...) SHAPED_(id, __VA_ARGS__)

#define ASM(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")
// The value that `text` leaves in %0, or the predicate that it leaves in p.
#define VALUE(T, text, ...) [&] { TYPE(T) value; asm volatile(text : "=" REG(T)(value) : __VA_ARGS__ : "memory"); return value; }()
#define HOLDS(text, ...) VALUE(I32, "{ .reg .pred p; " text " selp.u32 %0, 1, 0, p; }", __VA_ARGS__)

// ---- Each thread has an mbarrier to itself, so it knows at every step whether the phase has ended.

// `few` is from 1 to 32, and `many` is up to 2^19. Each SEE adds a result.
#define OWN_BARRIER(name, result_count, ...)                                                          \
  VARIANT(name, times(result_count, I32), kinds(LANE, I32), nullptr, __shared__ u64 storage[kBlock];  \
          const Mbarrier barrier{shared_address(&storage[threadIdx.x])}; int seen = 0;                \
          [[maybe_unused]] const u32 few = io.in(0) + 1; [[maybe_unused]] const u32 many = io.in(1) % (1 << 19) + 1; __VA_ARGS__)
#define SEE(value) io.out(seen++, value)
#define ARRIVE(form, count) VALUE(I64, "mbarrier." form ".shared.b64 %0, [%1], %2;", "r"(barrier.address), "r"(count))
#define BYTES(form, count) ASM("mbarrier." form ".relaxed.cta.shared.b64 [%0], %1;", "r"(barrier.address), "r"(count))
#define ENDED(state) HOLDS("mbarrier.test_wait.shared.b64 p, [%1], %2;", "r"(barrier.address), "l"(state))
#define PARITY_ENDED(parity) HOLDS("mbarrier.test_wait.parity.shared.b64 p, [%1], %2;", "r"(barrier.address), "r"(parity))
#define PENDING(state) VALUE(I32, "mbarrier.pending_count.b64 %0, %1;", "l"(state))

OWN_BARRIER("mbarrier.arrive/count", 6, barrier.init(few + many);
            for (int phase = 0; phase < 2; ++phase) {
              const u64 early = ARRIVE("arrive", few); SEE(ENDED(early));
              const u64 late = ARRIVE("arrive", many); SEE(ENDED(early)); SEE(ENDED(late));
            })
OWN_BARRIER("mbarrier.test_wait.parity", 5, barrier.init(2);
            for (int step = 0; step < 5; ++step) { barrier.arrive(); SEE(PARITY_ENDED(0) + 2 * PARITY_ENDED(1)); })
OWN_BARRIER("mbarrier.pending_count", 4, barrier.init(few + many + 1);
            const u64 first = ARRIVE("arrive.noComplete", few), second = ARRIVE("arrive.noComplete", many);
            SEE(PENDING(first)); SEE(PENDING(second)); SEE(ENDED(second)); barrier.arrive(); SEE(ENDED(second)))
OWN_BARRIER("mbarrier.arrive_drop", 4, barrier.init(few + many + 1);
            const u64 dropped = ARRIVE("arrive_drop", few); SEE(ENDED(dropped)); ARRIVE("arrive", many + 1); SEE(ENDED(dropped));
            const u64 next = ARRIVE("arrive.noComplete", many); SEE(PENDING(next)); barrier.arrive(); SEE(ENDED(next)))
OWN_BARRIER("mbarrier.arrive_drop.noComplete", 3, barrier.init(few + many);
            const u64 dropped = ARRIVE("arrive_drop.noComplete", many); SEE(PENDING(dropped));
            ARRIVE("arrive", few); SEE(ENDED(dropped)); const u64 next = ARRIVE("arrive", few); SEE(ENDED(next)))
OWN_BARRIER("mbarrier.arrive_drop.expect_tx", 3, barrier.init(few + 1);
            const u64 dropped = ARRIVE("arrive_drop.expect_tx", many); ARRIVE("arrive", few); SEE(ENDED(dropped));
            BYTES("complete_tx", many); SEE(barrier.wait()); const u64 next = ARRIVE("arrive", few); SEE(ENDED(next)))
OWN_BARRIER("mbarrier.expect_tx", 3, barrier.init(1); BYTES("expect_tx", many);
            const u64 state = ARRIVE("arrive.expect_tx", few); SEE(ENDED(state));
            BYTES("complete_tx", few); SEE(ENDED(state)); BYTES("complete_tx", many); SEE(barrier.wait()))
OWN_BARRIER("mbarrier.complete_tx/before_expect_tx", 2, barrier.init(1); BYTES("complete_tx", many); SEE(PARITY_ENDED(0));
            barrier.arrive_expecting(many); SEE(barrier.wait()))
#define TRY(limit, ...) HOLDS("mbarrier.try_wait.shared.b64 p, [%1], %2" limit ";", "r"(barrier.address), "l"(state), ##__VA_ARGS__)
OWN_BARRIER("mbarrier.try_wait/time_limit", 4, barrier.init(2); const u64 state = ARRIVE("arrive", 1);
            SEE(TRY(", 500")); SEE(TRY(", %3", "r"(few * 20))); ARRIVE("arrive", 1); SEE(TRY(", %3", "r"(few * 20))); SEE(TRY("")))
// The memory serves as a plain word between its two lives as a barrier.
OWN_BARRIER("mbarrier.inval", 4, barrier.init(1); const u64 old = ARRIVE("arrive", 1); SEE(ENDED(old));
            ASM("mbarrier.inval.shared.b64 [%0];", "r"(barrier.address));
            volatile u64& word = storage[threadIdx.x]; word = many; SEE(word);
            barrier.init(few); SEE(PARITY_ENDED(0)); ARRIVE("arrive", few); SEE(PARITY_ENDED(0)))
OWN_BARRIER("mbarrier/generic_address", 2, u64* const pointer = &storage[threadIdx.x];
            ASM("mbarrier.init.b64 [%0], %1;", "l"(pointer), "r"(few + 1));
            for (u32 count : {few, 1u}) {
              const u64 state = VALUE(I64, "mbarrier.arrive.b64 %0, [%1], %2;", "l"(pointer), "r"(count));
              SEE(HOLDS("mbarrier.test_wait.b64 p, [%1], %2;", "l"(pointer), "l"(state)));
            }
            ASM("mbarrier.inval.b64 [%0];", "l"(pointer)))

// ---- Copies within a block. Each thread has a cell of 16 bytes, which starts as operand 0 and its inverse.

struct alignas(16) Cell {
  u64 low, high;
};
constexpr u32 kCellsBytes = kBlock * sizeof(Cell);
#define CELLS                                                                   \
  __shared__ Cell cells[kBlock];                                                \
  [[maybe_unused]] const u32 own_cell = shared_address(&cells[threadIdx.x]);    \
  cells[threadIdx.x] = {io.in<u64>(0), ~io.in<u64>(0)}
#define SHOW_CELL(thread) io.out(0, cells[thread].low); io.out(1, cells[thread].high)
#define CELL_AND_WAIT kinds(I64, I64, I32)

// Operands 1 and 2 lie one after the other, which makes 16 bytes to copy for each tuple.
__device__ __forceinline__ u64 source_of(Io io, u32 tuple) { return __cvta_generic_to_global(io.operands + kTuples + 2 * tuple); }

// Each thread shows a cell that another warp fetched. %2 is a source size from 0 to 16.
#define TRACKED_COPY(name, arrivals, copy, track)                                                         \
  VARIANT(name, CELL_AND_WAIT, times(3, I64) + kinds(LANE), nullptr, CELLS;                               \
          const Mbarrier barrier = block_mbarrier(arrivals);                                              \
          ASM(copy, "r"(own_cell), "l"(source_of(io, tuple_index())), "r"(io.in(3) % 17));                \
          ASM(track, "r"(barrier.address)); barrier.arrive(); io.out(2, barrier.wait()); SHOW_CELL(threadIdx.x ^ 77))
#define COUNTED "cp.async.mbarrier.arrive.shared.b64 [%0];"
#define UNCOUNTED "cp.async.mbarrier.arrive.noinc.shared.b64 [%0];"

TRACKED_COPY("cp.async.mbarrier.arrive", kBlock, "cp.async.cg.shared.global [%0], [%1], 16;", COUNTED)
TRACKED_COPY("cp.async.mbarrier.arrive.noinc", 2 * kBlock, "cp.async.ca.shared.global [%0], [%1], 16;", UNCOUNTED)
TRACKED_COPY("cp.async.mbarrier.arrive/no_copies", 2 * kBlock, "", COUNTED UNCOUNTED)
TRACKED_COPY("cp.async/any_source_size", kBlock, "cp.async.ca.shared.global.L2::128B [%0], [%1], 16, %2;", COUNTED)
TRACKED_COPY("cp.async/fixed_source_size", 2 * kBlock, "cp.async.cg.shared.global [%0], [%1], 16, 5;", UNCOUNTED)
TRACKED_COPY("cp.async/two_partial_copies", kBlock,
             "cp.async.ca.shared.global [%0], [%1], 4, 3; cp.async.ca.shared.global [%0 + 8], [%1 + 8], 8, 0;", COUNTED)

#define BULK_LOAD "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
#define WITH_POLICY(text) "{ .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy, 1.0; " text " }"
// The threads for which `chosen` holds each fetch `bytes`, from their own cell on.
#define FETCH(name, chosen, bytes, text)                                                                              \
  VARIANT("cp.async.bulk/" name, CELL_AND_WAIT, times(3, I64), nullptr, CELLS; const Mbarrier barrier = block_mbarrier(kBlock); \
          barrier.arrive_expecting(chosen ? bytes : 0);                                                               \
          if (chosen) ASM(text, "r"(own_cell), "l"(source_of(io, tuple_index())), "r"(bytes), "r"(barrier.address));  \
          io.out(2, barrier.wait()); SHOW_CELL(threadIdx.x))

FETCH("to_shared", threadIdx.x == 3, 16 + 256 * blockIdx.x, BULK_LOAD " [%0], [%1], %2, [%3];")
FETCH("to_shared_by_many_lanes", threadIdx.x % 4 == 0, 16 * (1 + threadIdx.x % 3), BULK_LOAD " [%0], [%1], %2, [%3];")
FETCH("to_shared_with_hints", threadIdx.x == 0, kCellsBytes,
      "cp.async.bulk.prefetch.L2.global [%1], %2;" WITH_POLICY(BULK_LOAD ".L2::cache_hint [%0], [%1], %2, [%3], policy;"))

// The results start as operand 0. The copy or reduction then brings operand 1 to them from shared memory.
#define SEND(name, T, chosen, bytes, text)                                                                            \
  VARIANT(name, kinds(T), times(2, T), nullptr, __shared__ __align__(16) u64 words[kBlock];                           \
          io.out(0, io.in<u64>(0)); words[threadIdx.x] = io.in<u64>(1); __threadfence(); fence_for_copies(); __syncthreads(); \
          if (chosen) ASM(text " cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0; cp.async.bulk.wait_group 0;",   \
                          "l"(__cvta_generic_to_global(io.results + tuple_index())), "r"(shared_address(&words[threadIdx.x])), "r"(bytes)))
#define BULK_STORE "cp.async.bulk.global.shared::cta.bulk_group"

SEND("cp.async.bulk/to_global", I64, threadIdx.x == 2, 16 + 128 * blockIdx.x, BULK_STORE " [%0], [%1], %2;")
SEND("cp.async.bulk/to_global_by_many_lanes", I64, threadIdx.x % 8 == 0, 16 * (1 + threadIdx.x % 3),
     WITH_POLICY(BULK_STORE ".L2::cache_hint [%0], [%1], %2, policy;"))
#define REDUCE_TO_GLOBAL(op, T)                                              \
  SEND("cp.reduce.async.bulk.global" op, T, threadIdx.x == 0, 8 * kBlock,    \
       "cp.reduce.async.bulk.global.shared::cta.bulk_group" op " [%0], [%1], %2;")

REDUCE_TO_GLOBAL(".add.u32", I32)
REDUCE_TO_GLOBAL(".add.u64", I64)
REDUCE_TO_GLOBAL(".add.f32", F32)
REDUCE_TO_GLOBAL(".add.f64", F64)
REDUCE_TO_GLOBAL(".add.noftz.f16", F16X2)
REDUCE_TO_GLOBAL(".add.noftz.bf16", BF16X2)
REDUCE_TO_GLOBAL(".min.s32", I32)
REDUCE_TO_GLOBAL(".min.u64", I64)
REDUCE_TO_GLOBAL(".min.f16", F16X2)
REDUCE_TO_GLOBAL(".max.u32", I32)
REDUCE_TO_GLOBAL(".max.s64", I64)
REDUCE_TO_GLOBAL(".max.bf16", BF16X2)
REDUCE_TO_GLOBAL(".inc.u32", I32)
REDUCE_TO_GLOBAL(".dec.u32", I32)
REDUCE_TO_GLOBAL(".and.b32", I32)
REDUCE_TO_GLOBAL(".or.b64", I64)
REDUCE_TO_GLOBAL(".xor.b32", I32)

// ---- Clusters

#define SPECIAL(name) VALUE(I32, "mov.u32 %0, %%" name ";", )
#define XYZ(name) SPECIAL(name ".x") | SPECIAL(name ".y") << 8 | SPECIAL(name ".z") << 16
__device__ __forceinline__ void show_cluster(Io io) {
  const u32 values[] = {XYZ("clusterid"), XYZ("nclusterid"), XYZ("cluster_ctaid"), XYZ("cluster_nctaid"), XYZ("ctaid"),
                        SPECIAL("cluster_ctarank"), SPECIAL("cluster_nctarank"), HOLDS("mov.pred p, %%is_explicit_cluster;", )};
  for (int k = 0; k < 8; ++k) io.out(k, values[k]);
}
#define REGISTERS(name, attributes, grid) \
  SHAPED(__COUNTER__, "cluster_registers/" name, attributes, grid, kBlock, times(8, I32), kinds(I32), nullptr, show_cluster(io))

REGISTERS("no_cluster", , dim3(4, 2))
REGISTERS("3", __cluster_dims__(3, 1, 1), 6)
REGISTERS("2_by_2", __cluster_dims__(2, 2, 1), dim3(4, 2))
REGISTERS("2_by_3", __cluster_dims__(2, 3, 1), dim3(2, 3))
REGISTERS("1_by_2", __cluster_dims__(1, 2, 1), dim3(2, 4))

__device__ __forceinline__ void sync_cluster() { ASM("barrier.cluster.arrive; barrier.cluster.wait;"); }
__device__ __forceinline__ u32 rank() { return __clusterRelativeBlockRank(); }
__device__ __forceinline__ u32 next_rank() { return (rank() + 1) % __clusterSizeInBlocks(); }
__device__ __forceinline__ u32 in_block(u32 block, u32 address) {
  return VALUE(I32, "mapa.shared::cluster.u32 %0, %1, %2;", "r"(address), "r"(block));
}
__device__ __forceinline__ u64 in_block(u32 block, const void* pointer) {
  return VALUE(I64, "mapa.u64 %0, %1, %2;", "l"(pointer), "r"(block));
}

// Every block has its cells and barrier ready before the statements, and stays until no other block can touch them.
// `far_cell` and `far_barrier` are in the next block. No two threads have the same far cell.
#define IN_CLUSTER_OF(size, grid, name, results, operands, prepare, arrivals, ...)                          \
  SHAPED(__COUNTER__, name, __cluster_dims__ size, grid, kBlock, results, operands, prepare, CELLS;         \
         const Mbarrier barrier = block_mbarrier(arrivals);                                                 \
         ASM("fence.mbarrier_init.release.cluster;"); sync_cluster();                                       \
         [[maybe_unused]] const u32 far_cell = in_block(next_rank(), shared_address(&cells[threadIdx.x ^ 37])); \
         [[maybe_unused]] const u32 far_barrier = in_block(next_rank(), barrier.address);                   \
         __VA_ARGS__; sync_cluster())
#define IN_CLUSTER(name, results, operands, arrivals, ...) \
  IN_CLUSTER_OF((4, 1, 1), kBlocks, name, results, operands, nullptr, arrivals, __VA_ARGS__)

// Each lane picks a block, perhaps its own. The addresses themselves are the card's business, so they are not shown.
__device__ __forceinline__ void examine_addresses(Io io, const Cell* cell) {
  const u32 block = io.in(1) % __clusterSizeInBlocks(), address = in_block(block, shared_address(cell));
  const u64 pointer = in_block(block, cell);
  io.out(0, VALUE(I64, "ld.shared::cluster.u64 %0, [%1];", "r"(address)));
  io.out(1, VALUE(I64, "ld.u64 %0, [%1 + 8];", "l"(pointer)));
  io.out(2, VALUE(I32, "getctarank.shared::cluster.u32 %0, %1;", "r"(address)));
  io.out(3, VALUE(I32, "getctarank.u64 %0, %1;", "l"(pointer)));
  io.out(4, VALUE(I32, "getctarank.shared::cluster.u32 %0, %1;", "r"(shared_address(cell))));
  io.out(5, VALUE(I32, "getctarank.shared::cluster.u32 %0, %1;", "r"(in_block(next_rank(), address))));
}
#define ADDRESSES(name, size, grid)                                                                      \
  IN_CLUSTER_OF(size, grid, "mapa/" name, times(2, I64) + times(4, I32), kinds(I64, LANE), nullptr, 1,   \
                examine_addresses(io, &cells[threadIdx.x]))

ADDRESSES("3", (3, 1, 1), 6)
ADDRESSES("8", (8, 1, 1), 8)
ADDRESSES("2_by_2", (2, 2, 1), dim3(4, 2))
IN_CLUSTER("isspacep/cluster", times(3, I32), kinds(I64, LANE), 1,
           const u64 pointers[] = {in_block(next_rank(), cells), in_block(rank(), cells), u64(cells), u64(io.results)};
           const u64 pointer = pointers[io.in(1) % 4];
           io.out(0, HOLDS("isspacep.shared::cluster p, %1;", "l"(pointer)));
           io.out(1, HOLDS("isspacep.shared::cta p, %1;", "l"(pointer))); io.out(2, HOLDS("isspacep.global p, %1;", "l"(pointer))))
IN_CLUSTER("cvta.shared::cluster", times(2, I64), kinds(I64), 1,
           const u64 pointer = VALUE(I64, "cvta.shared::cluster.u64 %0, %1;", "l"(u64{far_cell}));
           const u64 address = VALUE(I64, "cvta.to.shared::cluster.u64 %0, %1;", "l"(pointer + 8));
           io.out(0, VALUE(I64, "ld.u64 %0, [%1];", "l"(pointer)));
           io.out(1, VALUE(I64, "ld.shared::cluster.u64 %0, [%1];", "l"(address))))

IN_CLUSTER("ld.shared::cluster", times(4, I32) + times(2, I64), kinds(I64), 1,
           io.out(0, VALUE(I32, "ld.shared::cluster.s8 %0, [%1 + 1];", "r"(far_cell)));
           io.out(1, VALUE(I32, "ld.shared::cluster.u16 %0, [%1 + 10];", "r"(far_cell)));
           io.out(2, VALUE(I32, "ld.volatile.shared::cluster.u32 %0, [%1 + 4];", "r"(far_cell)));
           io.out(3, VALUE(I32, "ld.acquire.cluster.shared::cluster.u32 %0, [%1];", "r"(far_cell))); Cell cell;
           asm volatile("ld.shared::cluster.v2.u64 {%0, %1}, [%2];" : "=l"(cell.low), "=l"(cell.high) : "r"(far_cell) : "memory");
           io.out(4, cell.low); io.out(5, cell.high))

// %2 and %3 are words, and %4 and %5 are double words.
#define FAR_OPERANDS "r"(far_cell), "r"(far_barrier), IN(I32, 1), IN(I32, 2), IN(I64, 1), IN(I64, 2)
#define FAR_STORE(op, tail)                                                       \
  IN_CLUSTER(op, times(2, I64), times(3, I64), 1, ASM(op " " tail ";", FAR_OPERANDS); sync_cluster(); SHOW_CELL(threadIdx.x))

FAR_STORE("st.shared::cluster.u8", "[%0 + 3], %2")
FAR_STORE("st.shared::cluster.u16", "[%0 + 6], %2")
FAR_STORE("st.release.cluster.shared::cluster.u32", "[%0 + 12], %2")
FAR_STORE("st.shared::cluster.u64", "[%0 + 8], %4")
FAR_STORE("st.shared::cluster.v4.u32", "[%0], {%2, %3, %3, %2}")

// Operand 0 is what the cell holds. The results are the value returned and the cell's new value. A packed operand is
// loaded at its own width, to keep clear of the fault in ptxas that memory.cu describes.
#define NARROW_IN(T, k) REG(T)(*reinterpret_cast<const volatile TYPE(T)*>(&io.operands[k * kTuples + tuple_index()]))
#define FAR_UPDATE(name, T, prepare, ...)                                                      \
  IN_CLUSTER_OF((4, 1, 1), kBlocks, name, times(2, T), times(3, T), prepare, 1, __VA_ARGS__;   \
                sync_cluster(); io.out(1, cells[threadIdx.x].low))
#define FAR_ATOM(op, T)                                                                        \
  FAR_UPDATE("atom.shared::cluster" op, T, nullptr,                                            \
             io.out(0, VALUE(T, "atom.cluster.shared::cluster" op " %0, [%1], %2;", "r"(far_cell), NARROW_IN(T, 1))))
#define FAR_RED(op, T)                                                                         \
  FAR_UPDATE("red.shared::cluster" op, T, nullptr, ASM("red.cluster.shared::cluster" op " [%0], %1;", "r"(far_cell), NARROW_IN(T, 1)))
// Lanes pick different blocks, their own among them, and still never the same cell.
#define GENERIC_ATOM(op, T)                                                                    \
  FAR_UPDATE("atom" op "/generic_in_cluster", T, nullptr, const u64 pointer = in_block((rank() + threadIdx.x) % 4, &cells[threadIdx.x]); \
             io.out(0, VALUE(T, "atom" op " %0, [%1], %2;", "l"(pointer), NARROW_IN(T, 1))))
// Makes every third comparison succeed.
static void some_matching(Table& table) {
  for (int i = 0; i < kTuples; i += 3) table[1][i] = table[0][(i / (4 * kBlock) * 4 + (i / kBlock + 1) % 4) * kBlock + (i % kBlock ^ 37)];
}
#define FAR_CAS(op, T)                                                                         \
  FAR_UPDATE("atom.shared::cluster" op, T, some_matching,                                      \
             io.out(0, VALUE(T, "atom.cluster.shared::cluster" op " %0, [%1], %2, %3;", "r"(far_cell), IN(T, 1), IN(T, 2))))

FAR_ATOM(".add.u32", I32)
FAR_ATOM(".add.u64", I64)
FAR_ATOM(".add.f32", F32)
FAR_ATOM(".add.f64", F64)
FAR_ATOM(".min.s32", I32)
FAR_ATOM(".min.s64", I64)
FAR_ATOM(".max.u64", I64)
FAR_ATOM(".inc.u32", I32)
FAR_ATOM(".and.b32", I32)
FAR_ATOM(".xor.b64", I64)
FAR_ATOM(".exch.b32", I32)
FAR_ATOM(".exch.b64", I64)
FAR_CAS(".cas.b32", I32)
FAR_CAS(".cas.b64", I64)
FAR_RED(".add.f32", F32)
FAR_RED(".add.u64", I64)
FAR_RED(".max.u32", I32)
FAR_RED(".dec.u32", I32)
FAR_RED(".or.b32", I32)
GENERIC_ATOM(".add.u32", I32)
GENERIC_ATOM(".add.u64", I64)
GENERIC_ATOM(".add.f32", F32)
// All blocks add to the first block's cells. The sums of small whole numbers are exact in any order.
#define CONTENDED(op, T, Register)                                                                              \
  IN_CLUSTER("red.shared::cluster" op "/contended", kinds(T), kinds(T, T, LANE), 1,                             \
             ASM("red.cluster.shared::cluster" op " [%0], %1;", "r"(in_block(0, shared_address(&cells[io.in(2)]))), IN(Register, 1)); \
             sync_cluster(); io.out(0, cells[threadIdx.x].low))

CONTENDED(".add.u32", I32, I32)
CONTENDED(".add.u64", I64, I64)
CONTENDED(".add.f32", SMALL_F32, F32)

// Each thread writes its far cell and then arrives on that block's barrier. %0 is the barrier, and %1 its generic address.
#define FAR_ARRIVE(name, arrivals, text)                                                                      \
  IN_CLUSTER(name, CELL_AND_WAIT, times(2, I64), arrivals, ASM("st.shared::cluster.u64 [%0], %1;", "r"(far_cell), IN(I64, 1)); \
             ASM(text, "r"(far_barrier), "l"(in_block(next_rank(), __cvta_shared_to_generic(barrier.address)))); \
             io.out(2, barrier.wait()); SHOW_CELL(threadIdx.x))
#define FAR ".release.cluster.shared::cluster.b64 _, [%0]"

FAR_ARRIVE("mbarrier.arrive/remote", kBlock, "mbarrier.arrive" FAR ";")
FAR_ARRIVE("mbarrier.arrive/remote_count", 3 * kBlock, "mbarrier.arrive" FAR ", 3;")
FAR_ARRIVE("mbarrier.arrive/remote_generic", kBlock, "mbarrier.arrive.release.cluster.b64 _, [%1];")
FAR_ARRIVE("mbarrier.arrive_drop/remote", 2 * kBlock, "mbarrier.arrive_drop" FAR "; mbarrier.arrive" FAR ";")
FAR_ARRIVE("mbarrier.expect_tx/remote", kBlock,
           "mbarrier.expect_tx.relaxed.cluster.shared::cluster.b64 [%0], 24; mbarrier.arrive.expect_tx" FAR ", 40;"
           "mbarrier.complete_tx.relaxed.cluster.shared::cluster.b64 [%0], 64;")

// The next block gets `bytes` in all, which its barrier counts.
#define DELIVER(name, bytes, ...)                                                                          \
  IN_CLUSTER(name, CELL_AND_WAIT, times(3, I64), 1, if (threadIdx.x == 0) barrier.arrive_expecting(bytes); \
             __VA_ARGS__; io.out(2, barrier.wait()); SHOW_CELL(threadIdx.x))
#define COUNTING ".shared::cluster.mbarrier::complete_tx::bytes"
#define ST_ASYNC(type, bytes, tail) DELIVER("st.async" type, bytes * kBlock, ASM("st.async" COUNTING type " " tail ", [%1];", FAR_OPERANDS))
#define RED_ASYNC(op, bytes, value) \
  DELIVER("red.async" op, bytes * kBlock, ASM("red.async.relaxed.cluster" COUNTING op " [%0], " value ", [%1];", FAR_OPERANDS))

ST_ASYNC(".b32", 4, "[%0 + 4], %2")
ST_ASYNC(".b64", 8, "[%0 + 8], %4")
ST_ASYNC(".v2.b32", 8, "[%0], {%2, %3}")
ST_ASYNC(".v4.b32", 16, "[%0], {%2, %3, %3, %2}")
ST_ASYNC(".v2.b64", 16, "[%0], {%4, %5}")
RED_ASYNC(".add.u32", 4, "%2")
RED_ASYNC(".add.u64", 8, "%4")
RED_ASYNC(".min.s32", 4, "%2")
RED_ASYNC(".max.u32", 4, "%2")
RED_ASYNC(".inc.u32", 4, "%2")
RED_ASYNC(".dec.u32", 4, "%2")
RED_ASYNC(".and.b32", 4, "%2")
RED_ASYNC(".or.b32", 4, "%2")
RED_ASYNC(".xor.b32", 4, "%2")

#define BULK_TO_NEXT_BLOCK(name, instruction, op)                                                                 \
  DELIVER(name, kCellsBytes, __shared__ Cell outgoing[kBlock]; outgoing[threadIdx.x] = {io.in<u64>(1), io.in<u64>(2)}; \
          fence_for_copies(); __syncthreads();                                                                    \
          if (threadIdx.x == 0) ASM(instruction ".shared::cluster.shared::cta.mbarrier::complete_tx::bytes" op " [%0], [%1], %2, [%3];", \
                                    "r"(in_block(next_rank(), own_cell)), "r"(shared_address(outgoing)), "r"(kCellsBytes), "r"(far_barrier)))
#define REDUCE_TO_NEXT_BLOCK(op) BULK_TO_NEXT_BLOCK("cp.reduce.async.bulk.shared::cluster" op, "cp.reduce.async.bulk", op)

BULK_TO_NEXT_BLOCK("cp.async.bulk/shared_to_next_block", "cp.async.bulk", "")
REDUCE_TO_NEXT_BLOCK(".add.s32")
REDUCE_TO_NEXT_BLOCK(".add.u64")
REDUCE_TO_NEXT_BLOCK(".min.u32")
REDUCE_TO_NEXT_BLOCK(".max.s32")
REDUCE_TO_NEXT_BLOCK(".inc.u32")
REDUCE_TO_NEXT_BLOCK(".dec.u32")
REDUCE_TO_NEXT_BLOCK(".and.b32")
REDUCE_TO_NEXT_BLOCK(".or.b32")
REDUCE_TO_NEXT_BLOCK(".xor.b32")
DELIVER("cp.async.bulk/global_to_next_block", kCellsBytes,
        if (threadIdx.x == 0) ASM(BULK_LOAD " [%0], [%1], %2, [%3];", "r"(in_block(next_rank(), own_cell)),
                                  "l"(source_of(io, tuple_index())), "r"(kCellsBytes), "r"(far_barrier)))

#define MULTICAST(bytes, blocks)                                                                                          \
  ASM(BULK_LOAD ".multicast::cluster [%0], [%1], %2, [%3], %4;", "r"(own_cell), "l"(source_of(io, tuple_index())), "r"(bytes), \
      "r"(barrier.address), "h"(u16{blocks}))
DELIVER("cp.async.bulk/multicast_to_three", rank() == 1 ? 0 : kCellsBytes,
        if (rank() == 2 && threadIdx.x == 0) MULTICAST(kCellsBytes, 0b1101))
DELIVER("cp.async.bulk/multicast_a_quarter_each", kCellsBytes, if (threadIdx.x == 32 * rank()) MULTICAST(kCellsBytes / 4, 0b1111))

// ---- The rest

__device__ __forceinline__ void elect(Io io, u32 members) {
  u32 leader, is_leader;
  asm volatile("{ .reg .pred p; elect.sync %0|p, %2; selp.u32 %1, 1, 0, p; }" : "=r"(leader), "=r"(is_leader) : "r"(members));
  io.out(0, leader);
  io.out(1, is_leader);
}
#define HAS_LANE(mask) ((mask) >> lane_index() & 1)
VARIANT("elect.sync", times(2, I32), kinds(MASK), nullptr, elect(io, 0xffffffff))
VARIANT("elect.sync/partial", times(2, I32), kinds(MASK), nullptr, if (HAS_LANE(io.in(0))) elect(io, io.in(0)))
VARIANT("elect.sync/split", times(2, I32), kinds(MASK), nullptr, elect(io, HAS_LANE(io.in(0)) ? io.in(0) : ~io.in(0)))

// Keeps `kCount` values alive at once.
template <int kCount>
__device__ __forceinline__ u32 use_registers(u32 seed, u32 rounds) {
  u32 values[kCount], total = 0;
  for (int k = 0; k < kCount; ++k) values[k] = seed + k;
#pragma unroll 1
  for (u32 round = 0; round < rounds; ++round) {
    for (int k = 0; k < kCount; ++k) values[k] = values[k] * values[(k + 7) % kCount] + round + 1;
  }
  for (int k = 0; k < kCount; ++k) total = total * 31 + values[k];
  return total;
}
// Two warpgroups start with 64 registers each. One takes just what the other gives up; asking for more would hang.
SHAPED(__COUNTER__, "setmaxnreg", __maxnreg__(64), kBlocks / 2, 2 * kBlock, kinds(I32), kinds(I32, LANE), nullptr,
       if (threadIdx.x < kBlock) { ASM("setmaxnreg.dec.sync.aligned.u32 32;"); io.out(0, use_registers<8>(io.in(0), io.in(1) % 4)); }
       else { ASM("setmaxnreg.inc.sync.aligned.u32 96;"); io.out(0, use_registers<72>(io.in(0), io.in(1) % 4)); })

struct Words {
  u32 words[32];
};
__device__ __noinline__ u32 word_at(const Words* table, u32 index) { return table->words[index]; }
// The function that reads the parameter does not know which memory its pointer is to.
__global__ void by_address(const u64* operands, u64* results, const __grid_constant__ Words table) {
  __shared__ Words copy;
  const Io io{operands, results};
  if (threadIdx.x < 32) copy.words[threadIdx.x] = ~table.words[threadIdx.x];
  __syncthreads();
  const Words* const pointer = io.in(0) % 2 ? &table : &copy;
  io.out(0, word_at(&table, io.in(1)));
  io.out(1, word_at(pointer, io.in(1)));
  io.out(2, HOLDS("isspacep.param p, %1;", "l"(pointer)));
}
static void launch_by_address(const Table& table, const u64* operands, u64* results) {
  Words words;
  std::copy_n(table[0].rbegin(), 32, words.words);
  by_address<<<kBlocks, kBlock>>>(operands, results, words);
}
static const bool declared_by_address = declare({"grid_constant/by_address", times(3, I32), kinds(I32, LANE), nullptr, launch_by_address});

__global__ void map_parameter(const u64* operands, u64* results, const __grid_constant__ CUtensorMap map) {
  load_and_show({operands, results}, kBoxBytes, [&](u32 tile, u32 barrier) {
    ASM("prefetch.tensormap [%0];", "l"(&map));
    copy_matrix_box(&map, tile, barrier);
  });
}
static void launch_map_parameter(const Table&, const u64* operands, u64* results) {
  map_parameter<<<kBlocks, kBlock>>>(operands, results, matrix_map());
}
static const bool declared_map_parameter = declare({"grid_constant/tensor_map", TILE_RESULTS, kinds(I32), nullptr, launch_map_parameter});

// Operands 0 to 3 fill a cell, and 4 to 7 update it. The results are the cell's four words, and then those returned.
// In `text`, the words are w0 to w3, and their halves h0 to h7. They hold the update before, and the old values after.
__device__ uint4 global_cells[kTuples];
#define VECTOR_ATOMIC(name, T, text, collect)                                                                       \
  VARIANT(name, times(8, T), times(8, T), nullptr, uint4& cell = global_cells[tuple_index()];                       \
          cell = {io.in(0), io.in(1), io.in(2), io.in(3)}; u32 w[] = {io.in(4), io.in(5), io.in(6), io.in(7)};      \
          asm volatile("{ .reg .b32 w<4>; .reg .b16 h<8>; mov.b32 w0, %0; mov.b32 w1, %1; mov.b32 w2, %2; mov.b32 w3, %3;"  \
                       "mov.b32 {h0, h1}, w0; mov.b32 {h2, h3}, w1; mov.b32 {h4, h5}, w2; mov.b32 {h6, h7}, w3;" text collect " }" \
                       : "+r"(w[0]), "+r"(w[1]), "+r"(w[2]), "+r"(w[3]) : "l"(__cvta_generic_to_global(&cell)) : "memory"); \
          const uint4 now = __ldcg(&cell); io.out(0, now.x); io.out(1, now.y); io.out(2, now.z); io.out(3, now.w);  \
          for (int k = 0; k < 4; ++k) io.out(4 + k, w[k]))
#define FROM_w "mov.b32 %0, w0; mov.b32 %1, w1; mov.b32 %2, w2; mov.b32 %3, w3;"
#define FROM_h "mov.b32 %0, {h0, h1}; mov.b32 %1, {h2, h3}; mov.b32 %2, {h4, h5}; mov.b32 %3, {h6, h7};"
#define LIST_w2 "{w0, w1}"
#define LIST_w4 "{w0, w1, w2, w3}"
#define LIST_h2 "{h0, h1}"
#define LIST_h4 "{h0, h1, h2, h3}"
#define VECTOR_ATOM(op, T, part, count) \
  VECTOR_ATOMIC("atom.global" op, T, "atom.global" op " " LIST_##part##count ", [%4], " LIST_##part##count ";", FROM_##part)
#define VECTOR_RED(op, T, part, count) VECTOR_ATOMIC("red.global" op, T, "red.global" op " [%4], " LIST_##part##count ";", "")

VECTOR_ATOM(".add.v2.f32", F32, w, 2)
VECTOR_ATOM(".add.v4.f32", F32, w, 4)
VECTOR_ATOM(".add.noftz.v2.f16", F16X2, h, 2)
VECTOR_ATOM(".add.noftz.v4.bf16", BF16X2, h, 4)
VECTOR_ATOM(".max.noftz.v4.f16", F16X2, h, 4)
VECTOR_ATOM(".add.noftz.v4.f16x2", F16X2, w, 4)
VECTOR_ATOM(".min.noftz.v2.f16x2", F16X2, w, 2)
VECTOR_ATOM(".max.noftz.v4.bf16x2", BF16X2, w, 4)
VECTOR_RED(".add.v2.f32", F32, w, 2)
VECTOR_RED(".add.v4.f32", F32, w, 4)
VECTOR_RED(".add.noftz.v4.bf16x2", BF16X2, w, 4)
VECTOR_RED(".min.noftz.v4.bf16x2", BF16X2, w, 4)
VECTOR_RED(".max.noftz.v2.f16x2", F16X2, w, 2)

int main(int argc, char** argv) { return run_variants(argc, argv); }
