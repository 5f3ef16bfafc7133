// Ways for threads to wait for each other since sm_80: libcu++'s barriers and pipelines, cooperative groups, barriers and
// shuffles that a warp reaches in pieces, locks and flags. No result depends on the order in which threads run.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

#include "harness.cuh"

// Barriers in shared memory are set up by hand, so it does not matter that their constructors do not run.
#pragma nv_diag_suppress static_var_with_dynamic_init

namespace cg = cooperative_groups;
using Barrier = cuda::barrier<cuda::thread_scope_block>;

constexpr u32 kFull = 0xffffffff;
constexpr u32 kRounds = 5;

// Thread `t` has a `value` of its own, which is the first result at the end, and a `choice` from 0 to 31.
#define TOGETHER(name, more_results, ...)                                                                       \
  VARIANT(name, times(1 + more_results, I32), kinds(I32, LANE), nullptr, [[maybe_unused]] const u32 t = threadIdx.x; \
          [[maybe_unused]] const cg::thread_block block = cg::this_thread_block();                              \
          u32 value = io.in(0) + 0x9e3779b9u * tuple_index(); [[maybe_unused]] const u32 choice = io.in(1);     \
          __VA_ARGS__; io.out(0, value))
#define WORDS __shared__ __align__(16) u32 words[kBlock]

// ---- cuda::barrier

#define BARRIER(arrivals) __shared__ Barrier barrier; if (t == 0) init(&barrier, arrivals); __syncthreads()

TOGETHER("barrier/arrive_and_wait", 0, WORDS; BARRIER(kBlock);
         for (u32 round = 0; round < kRounds; ++round) {
           words[t] = value; barrier.arrive_and_wait();
           value = value * 31 + words[(t + 33 * round + choice) % kBlock]; barrier.arrive_and_wait();
         })
TOGETHER("barrier/work_between_arrive_and_wait", 0, WORDS; BARRIER(kBlock); words[t] = value; auto token = barrier.arrive();
         for (u32 k = 0; k < choice; ++k) value = value * 5 + k;
         barrier.wait(std::move(token)); value ^= words[kBlock - 1 - t])
TOGETHER("barrier/wait_parity", 0, WORDS; BARRIER(kBlock);
         for (u32 round = 0; round < kRounds; ++round) {
           words[t] = value; (void)barrier.arrive(); barrier.wait_parity(false);
           value = value * 31 + words[t ^ (round + 60)]; (void)barrier.arrive(); barrier.wait_parity(true);
         })
TOGETHER("barrier/arrive_for_a_warp", 0, WORDS; BARRIER(kBlock); words[t] = value; __syncwarp();
         if (lane_index() == 0) barrier.wait(barrier.arrive(32));
         __syncwarp(); value += words[t ^ 99])
// Threads leave in different rounds. Each round has a total of its own, which those who stay read.
TOGETHER("barrier/arrive_and_drop", 0, __shared__ u32 totals[kRounds]; if (t < kRounds) totals[t] = 0; BARRIER(kBlock);
         for (u32 round = 0; round < kRounds; ++round) {
           atomicAdd(&totals[round], value);
           if (t != 0 && choice % 8 == round) { barrier.arrive_and_drop(); break; }
           barrier.arrive_and_wait(); value = value * 3 + totals[round];
         })

struct SumWords {
  const u32* words;
  u32* total;
  __device__ void operator()() const noexcept {
    for (int k = 0; k < kBlock; ++k) *total = *total * 3 + words[k];
  }
};
using SummingBarrier = cuda::barrier<cuda::thread_scope_block, SumWords>;
TOGETHER("barrier/completion_function", 0, WORDS; __shared__ u32 total;
         __shared__ __align__(8) char storage[sizeof(SummingBarrier)]; auto* barrier = reinterpret_cast<SummingBarrier*>(storage);
         if (t == 0) { total = 0; new (barrier) SummingBarrier(kBlock, SumWords{words, &total}); }
         __syncthreads();
         for (u32 round = 0; round < kRounds; ++round) { words[t] = value; barrier->arrive_and_wait(); value += total; })

// ---- Copies that a barrier or a pipeline waits for

// A part of the operands that differs by block and by round, as kBlock words.
__device__ __forceinline__ const u32* batch(Io io, u32 round) {
  return reinterpret_cast<const u32*>(io.operands) + (2 * blockIdx.x + 3 * round) % (2 * kBlocks) * kBlock;
}
constexpr size_t kBatchBytes = kBlock * sizeof(u32);
#define ALIGNED(bytes, to) cuda::aligned_size_t<to>(bytes)

#define COPY_WITH_BARRIER(name, ...)                                                                  \
  TOGETHER("memcpy_async/barrier_" name, 0, WORDS; words[t] = 7; BARRIER(kBlock);                     \
           __VA_ARGS__; barrier.arrive_and_wait(); value += words[t ^ 70])

COPY_WITH_BARRIER("by_thread", cuda::memcpy_async(&words[t], batch(io, 0) + t, ALIGNED(4, 4), barrier))
COPY_WITH_BARRIER("by_block", cuda::memcpy_async(block, words, batch(io, 0), ALIGNED(kBatchBytes, 16), barrier))
COPY_WITH_BARRIER("unaligned", cuda::memcpy_async(block, reinterpret_cast<char*>(words) + 1, reinterpret_cast<const char*>(batch(io, 0)) + 2,
                                                  size_t{301}, barrier))

TOGETHER("memcpy_async/thread_pipeline", 0, __shared__ u32 stages[3][kBlock]; auto pipeline = cuda::make_pipeline();
         for (u32 round = 0; round < 3; ++round) {
           pipeline.producer_acquire();
           cuda::memcpy_async(&stages[round][t], batch(io, round) + t, ALIGNED(4, 4), pipeline);
           pipeline.producer_commit();
         }
         cuda::pipeline_consumer_wait_prior<2>(pipeline); value += stages[0][t];
         cuda::pipeline_consumer_wait_prior<0>(pipeline); __syncthreads(); value = value * stages[1][t ^ 64] + stages[2][t ^ 2])

#define STAGES __shared__ __align__(16) u32 stages[2][kBlock]; __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state
TOGETHER("memcpy_async/block_pipeline", 0, STAGES; auto pipeline = cuda::make_pipeline(block, &state);
         for (u32 round = 0, fetched = 0; round < kRounds; ++round) {
           for (; fetched < kRounds && fetched < round + 2; ++fetched) {
             pipeline.producer_acquire();
             cuda::memcpy_async(block, stages[fetched % 2], batch(io, fetched), ALIGNED(kBatchBytes, 16), pipeline);
             pipeline.producer_commit();
           }
           pipeline.consumer_wait(); value = value * 31 + stages[round % 2][(t + 4 * choice) % kBlock]; pipeline.consumer_release();
         })
// 32 threads produce and the others consume. `place` numbers the producers.
#define PARTITIONED(name, produces, place)                                                                                  \
  TOGETHER("memcpy_async/" name, 0, STAGES;                                                                                 \
           auto pipeline = cuda::make_pipeline(block, &state, produces ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer); \
           for (u32 round = 0; round < kRounds; ++round) {                                                                  \
             if (produces) {                                                                                                \
               pipeline.producer_acquire();                                                                                 \
               cuda::memcpy_async(&stages[round % 2][4 * (place)], batch(io, round) + 4 * (place), ALIGNED(16, 16), pipeline); \
               pipeline.producer_commit();                                                                                  \
             } else {                                                                                                       \
               pipeline.consumer_wait(); value = value * 31 + stages[round % 2][(t + choice) % kBlock]; pipeline.consumer_release(); \
             }                                                                                                              \
           }                                                                                                                \
           __syncthreads())

PARTITIONED("producer_warp", t < 32, t)
PARTITIONED("producer_lanes", t % 4 == 0, t / 4)
TOGETHER("memcpy_async/group", 0, WORDS; cg::memcpy_async(block, words, batch(io, 0), sizeof words); cg::wait(block); value += words[t ^ 70])

// ---- Cooperative groups

#define GROUP_RESULTS 7
template <typename Group>
__device__ __forceinline__ u32 work_as_group(Io io, const Group& group, u32 value, u32 source) {
  io.out(1, group.thread_rank() | group.size() << 8);
  io.out(2, group.shfl(value, source % group.size()));
  io.out(3, group.any(value % 8 == 0) | group.all(value % 8 != 0) << 1);
  io.out(4, cg::reduce(group, value, cg::plus<u32>()));
  io.out(5, cg::reduce(group, static_cast<int>(value), cg::less<int>()));
  io.out(6, cg::reduce(group, u64{value} * value, [](u64 a, u64 b) { return a ^ b; }) >> 16);
  io.out(7, cg::inclusive_scan(group, value));
  group.sync();
  return cg::exclusive_scan(group, value);
}
// What only groups within one warp can do.
template <typename Group>
__device__ __forceinline__ u32 work_within_warp(Io io, const Group& group, u32 value, u32 source) {
  const u32 scanned = work_as_group(io, group, value, source);
  const u32 above = group.shfl_down(value, 1), below = group.shfl_up(value, 2), ballot = group.ballot(value & 16);
  const u32 inside = (group.thread_rank() + 1 < group.size() ? above : 0) + (group.thread_rank() >= 2 ? 3 * below : 0);
  return scanned + inside + 5 * ballot + 7 * group.match_any(value % 3);
}
#define IN_WARP(name, group) TOGETHER("group/" name, GROUP_RESULTS, value = work_within_warp(io, group, value, choice))

IN_WARP("tile_of_32", cg::tiled_partition<32>(block))
IN_WARP("tile_of_8", cg::tiled_partition<8>(block))
IN_WARP("tile_of_2_in_16", cg::tiled_partition<2>(cg::tiled_partition<16>(block)))
IN_WARP("binary_partition", cg::binary_partition(cg::tiled_partition<32>(block), choice % 3 == 0))
IN_WARP("labeled_partition", cg::labeled_partition(cg::tiled_partition<32>(block), choice % 5))
// All threads of a tile that spans warps must ask for the same source.
TOGETHER("group/tile_of_64", GROUP_RESULTS, value = work_as_group(io, cg::tiled_partition<64>(block), value, 9 * blockIdx.x))
TOGETHER("group/tiles_that_part_ways", 0, const auto tile = cg::tiled_partition<4>(block);
         for (u32 round = tile.shfl(choice, 0) % 4; round > 0; --round) value = value * 3 + cg::reduce(tile, value, cg::greater<u32>());
         value += tile.meta_group_rank() + 100 * tile.meta_group_size() + tile.shfl_xor(value, 3))
// Which lanes are found together is up to the hardware, so only totals over all such groups are shown.
TOGETHER("group/coalesced_threads", 1, __shared__ u32 totals[2]; if (t < 2) totals[t] = 0; __syncthreads();
         if (choice % 3) {
           const cg::coalesced_group group = cg::coalesced_threads(); const u32 sum = cg::reduce(group, value, cg::plus<u32>());
           u32 first = 0;
           if (group.thread_rank() == 0) { atomicAdd(&totals[0], sum); first = atomicAdd(&totals[1], group.size() << 16); }
           atomicAdd(&totals[0], (group.shfl(first, 0) >> 16) + group.thread_rank());  // tickets 0, 1, 2 and so on, once each
         }
         __syncthreads(); value = totals[0]; io.out(1, totals[1]))

// ---- Lanes of one warp that meet from different places in the code

// Three ways, each with other work around MEET, so that the compiler cannot fold them into one. The last is in a call.
#define FROM_THREE_PLACES(name, function, ...)                                                                    \
  __device__ __forceinline__ u32 function([[maybe_unused]] u32* words, u32 value) { __VA_ARGS__; }                \
  __device__ __noinline__ u32 function##_in_a_call(u32* words, u32 value) { return function(words, ~value) + 1; } \
  TOGETHER(name "/divergent", 1, WORDS;                                                                           \
           if (choice % 3 == 0) { io.out(1, 1); value = function(words, value * 3) ^ 0x55; }                      \
           else if (choice % 3 == 1) { for (u32 k = 0; k < choice; ++k) value = value * 5 + k;                    \
                                       io.out(1, function(words, value)); }                                       \
           else value = function##_in_a_call(words, value);                                                       \
           __syncthreads())

FROM_THREE_PLACES("shfl.sync.bfly", swap_lanes, return __shfl_xor_sync(kFull, value, 5))
FROM_THREE_PLACES("shfl.sync.idx", pick_lane, return __shfl_sync(kFull, value, value >> 27))
FROM_THREE_PLACES("vote.sync.ballot", take_ballot, return __ballot_sync(kFull, value & 64))
FROM_THREE_PLACES("match.any.sync", find_equals, return __match_any_sync(kFull, value % 5))
FROM_THREE_PLACES("redux.sync.add", add_lanes, return __reduce_add_sync(kFull, value))
FROM_THREE_PLACES("bar.warp.sync", meet_warp, words[threadIdx.x] = value; __syncwarp(); return words[threadIdx.x ^ 9])
// __syncthreads would not do here: a warp must reach that one all together.
FROM_THREE_PLACES("barrier.sync", meet_block, words[threadIdx.x] = value; __barrier_sync(0); return words[threadIdx.x ^ 73])
FROM_THREE_PLACES("barrier.sync/pair_of_warps", meet_pair,
                  words[threadIdx.x] = value; __barrier_sync_count(1 + threadIdx.x / 64, 64); return words[threadIdx.x ^ 41])
// Every lane meets the others four times, but each leaves the first loop for the second at a time of its own.
TOGETHER("shfl.sync/in_different_loops", 0, u32 round = 0;
         for (; round < choice % 5; ++round) value += __shfl_xor_sync(kFull, value, 1 + round);
         for (; round < 4; ++round) value = value * 3 ^ __shfl_xor_sync(kFull, ~value, 7))
TOGETHER("shfl.sync/after_lanes_exit", 0, const u32 staying = __ballot_sync(kFull, choice % 4); if (choice % 4 == 0) return;
         if (choice & 4) value += __shfl_sync(staying, value, __ffs(staying) - 1);
         else io.out(0, value ^= __shfl_sync(staying, value * 3, 31 - __clz(staying))))

// ---- Named barriers between producers and consumers

#define NAMED(op, number, threads) asm volatile(op " %0, %1;" ::"r"(number), "r"(threads) : "memory")
// One warp fills two buffers in turn for three warps. Barriers 1 and 2 mean full, and 3 and 4 mean empty.
TOGETHER("named_barriers/two_buffers", 0, __shared__ u32 buffers[2][32];
         for (u32 round = 0; round < 6; ++round) {
           const u32 buffer = round % 2;
           if (t < 32) {
             if (round >= 2) NAMED("bar.sync", 3 + buffer, kBlock);
             buffers[buffer][t] = value = value * 5 + round; NAMED("bar.arrive", 1 + buffer, kBlock);
           } else {
             NAMED("bar.sync", 1 + buffer, kBlock); value = value * 31 + buffers[buffer][choice];
             if (round < 4) NAMED("bar.arrive", 3 + buffer, kBlock);
           }
         }
         __syncthreads())
// Each warp waits for the one before it, and then lets the next one go.
TOGETHER("named_barriers/chain", 0, WORDS; const u32 warp = t / 32;
         if (warp > 0) { NAMED("barrier.sync", 12 + warp, 64); value += words[(warp - 1) * 32 + choice]; }
         words[t] = value;
         if (warp < 3) NAMED("barrier.arrive", 13 + warp, 64);
         __syncthreads())

// ---- Locks and flags

// Since Volta a lane that waits like this lets the rest of its warp run. If it did not, the limit would spoil the result
// rather than hang the card.
#define SPIN_WHILE(condition) _Pragma("unroll 1") for (u32 tries = 0; (condition) && tries < 1 << 20; ++tries)

// Sums that lose an update unless the lock keeps the threads apart.
#define LOCKED(name, locks, which, take, release)                                                            \
  TOGETHER("lock/" name, 1, __shared__ u32 all_locks[locks]; __shared__ volatile u32 sums[locks][2];         \
           if (t < locks) { all_locks[t] = 0; sums[t][0] = 0; sums[t][1] = 0; }                              \
           __syncthreads(); const u32 mine = which; u32& lock = all_locks[mine];                             \
           for (u32 round = choice % 2; round < 2; ++round) {                                                \
             take; sums[mine][0] = sums[mine][0] + value; sums[mine][1] = sums[mine][1] + 1; release;        \
           }                                                                                                 \
           __syncthreads(); value = sums[mine][0]; io.out(1, sums[mine][1]))
using BlockAtomic = cuda::atomic_ref<u32, cuda::thread_scope_block>;

LOCKED("one_for_each_warp", 4, t / 32, SPIN_WHILE(atomicCAS(&lock, 0, 1) != 0) {} __threadfence_block(),
       __threadfence_block(); atomicExch(&lock, 0))
LOCKED("several_across_warps", 8, choice / 4, SPIN_WHILE(BlockAtomic(lock).exchange(1, cuda::memory_order_acquire)) __nanosleep(20),
       BlockAtomic(lock).store(0, cuda::memory_order_release))
// The upper half of the word hands out tickets, and the lower half tells whose turn it is.
LOCKED("tickets", 4, t / 32, const u32 ticket = atomicAdd(&lock, 1 << 16) >> 16;
       SPIN_WHILE(BlockAtomic(lock).load(cuda::memory_order_acquire) % (1 << 16) != ticket) {},
       BlockAtomic(lock).fetch_add(1, cuda::memory_order_release))

// A thread for which `waits` holds takes over the value of thread `from`, once that one has raised its flag.
#define HAND_OVER(name, waits, from)                                                                          \
  TOGETHER("volatile_flag/" name, 0, __shared__ volatile u32 flags[kBlock]; __shared__ volatile u32 values[kBlock]; \
           flags[t] = 0; __syncthreads();                                                                     \
           if (waits) { SPIN_WHILE(!flags[from]) {} __threadfence_block(); value = value * 3 + values[from]; }    \
           values[t] = value; __threadfence_block(); flags[t] = 1)

HAND_OVER("from_the_next_warp", t < 96, t / 32 * 32 + 32 + choice)
HAND_OVER("from_odd_lanes", t % 2 == 0, t + 1)
HAND_OVER("down_the_lanes", lane_index() < 31, t + 1)
HAND_OVER("through_the_block", t > 0, t - 1 - choice % 2 * (t > 1))

int main(int argc, char** argv) { return run_variants(argc, argv); }
