// Machine-like operations: the static half of what the timing model reads.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "traces/stream/basics.h"
#include "traces/stream/cache_hints.h"

namespace warpsim {

// Selects a pipe, a latency and a rate. Comments give typical machine opcodes, and what `Op::amount`,
// `Op::detail` and the op's records (record.h) hold.
enum class OpClass : std::uint8_t {
  alu,                // IADD3, LOP3, SHF, LEA, MOV, SEL, PRMT, ISETP, FSETP, FMNMX, VOTE, F2FP, I2FP
  int_multiply,       // IMAD and its MOV, IADD and SHL forms, IDP
  int_multiply_wide,  // IMAD.WIDE, IMAD.HI
  fp32,               // FADD, FMUL, FFMA
  fp16,               // HADD2, HMUL2, HFMA2
  bf16,               // the same with .BF16_V2
  fp64,               // DADD, DMUL, DFMA, DSETP
  special,            // MUFU, POPC, FLO, BREV
  convert,            // F2I, I2F, F2F, FRND
  convert_wide,       // the same, to or from a 64-bit type
  uniform,            // the uniform datapath, ULDC included
  system_register,    // S2R, S2UR
  clock,              // CS2R
  tensor,             // HMMA, IMMA, DMMA; amount: multiply-adds; detail: TensorType
  tensor_async,       // HGMMA; amount: this warp's multiply-adds; detail: TensorType; offset: shared bytes it reads
  shuffle,            // SHFL, MOVM
  match,              // MATCH; one optional record: Record::value(distinct values among the lanes)
  warp_reduce,        // REDUX
  constant_load,      // LDC; one record, or none to read the kernel's parameters at `offset`
  load,               // one record, or none for `amount` bytes of each lane's stack at `offset`; detail: CacheHint
  store,              // as load
  atomic,             // returns the old value; one record; detail: AtomicKind
  reduction,          // an atomic with no result
  texture,            // one record, of the texels' global addresses
  prefetch,           // CCTL.PF1, CCTL.PF2; one record; detail: CacheHint
  async_copy,         // LDGSTS; two records: the global source, the shared destination; detail: CacheHint
  bulk_load,          // UBLKCP, UTMALDG; two records: Record::runs in global memory, Record::signal
  bulk_store,         // one record: Record::runs
  commit_group,       // detail: AsyncQueue
  wait_group,         // detail: AsyncQueue; amount: groups that may stay unfinished
  barrier,            // BAR.SYNC, BAR.RED; one record (Record::barrier), or none for barrier 0 of the whole block
  barrier_arrive,     // BAR.ARV
  cluster_arrive,     // one optional record: Record::barrier
  cluster_wait,       //
  signal,             // an arrival on an mbarrier; one record: Record::signal; detail: 1 if it follows async copies
  wait_signals,       // a wait on an mbarrier that succeeded; one record: Record::wait
  fence,              // MEMBAR; detail: FenceScope
  sleep,              // NANOSLEEP; one record: Record::value(nanoseconds)
  branch,             // BRA, CALL, RET, EXIT; detail: 1 if it is taken although its step goes on
  converge,           // BSSY, BSYNC, WARPSYNC, YIELD
  nop,                //
  added,              // by a plug-in; detail: its place in added_opcodes()
  await,              // no instruction: holds the warp until its sources are ready, before the next step is fetched
};
inline constexpr unsigned kOpClassCount = static_cast<unsigned>(OpClass::await) + 1;

enum class TensorType : std::uint8_t { fp16, fp16_fp32, bf16, tf32, fp64, int8, fp8 };  // fp16_fp32: FP32 sums
inline constexpr unsigned kTensorTypeCount = static_cast<unsigned>(TensorType::fp8) + 1;

constexpr bool has_cache_hint(OpClass kind) {
  return kind == OpClass::load || kind == OpClass::store || (kind >= OpClass::prefetch && kind <= OpClass::bulk_store);
}

enum class AtomicKind : std::uint8_t { integer, floating, compare_swap };
// `counted`: the ops on a scoreboard that machine code waits on until only so many are left. Each is a group.
enum class AsyncQueue : std::uint8_t { copy, bulk, tensor, counted };
inline constexpr unsigned kAsyncQueueCount = static_cast<unsigned>(AsyncQueue::counted) + 1;
enum class FenceScope : std::uint8_t { block, device, acquire };  // acquire: only empties L1

// The detail of a barrier, with no record, for the warps of one warpgroup: warps 4n to 4n + 3 of a block.
inline constexpr std::uint8_t kWarpgroupBarrier = 1;
inline constexpr unsigned kWarpgroupWarps = 4;

// How many records an op of that class has in a stored trace, and the largest detail that it may have.
struct RecordRange {
  std::uint32_t least, most;
};
RecordRange records_of(OpClass kind);
std::uint8_t last_detail_of(OpClass kind);

std::optional<OpClass> op_class_named(std::string_view name);  // never `await`
std::string_view name_of(OpClass kind);
std::string_view name_of(TensorType type);

// A register's place in a warp's scoreboard. All register files share one numbering.
using Reg = std::uint16_t;
inline constexpr Reg kNoReg = 0;
constexpr Reg predicate_reg(unsigned index) { return static_cast<Reg>(1 + index % 15); }
constexpr Reg uniform_predicate_reg(unsigned index) { return static_cast<Reg>(16 + index % 8); }
constexpr Reg uniform_reg(unsigned index) { return static_cast<Reg>(24 + index % 64); }
constexpr Reg general_reg(unsigned index) { return static_cast<Reg>(88 + index); }

inline constexpr std::uint16_t kNoRecord = 0xffff;

// The fields with which machine code tells the hardware its dependences. For other ops, the SM works them out.
struct Control {
  static constexpr std::uint8_t kNoScoreboard = 6;

  bool given : 1 = false;
  bool commits : 1 = false;                   // a tensor_async op that also closes its group
  bool counted : 1 = false;                   // it is in AsyncQueue::counted
  std::uint8_t stall : 4 = 0;                 // cycles until its warp may issue again
  std::uint8_t result : 3 = kNoScoreboard;    // the scoreboard that is up until its result is there
  std::uint8_t operands : 3 = kNoScoreboard;  // and the one that is up until its registers have been read
  std::uint8_t waits = 0;                     // a bit for each scoreboard that must be down
};

struct Op {
  OpClass kind = OpClass::nop;
  std::uint8_t detail = 0;
  std::uint8_t visit = 0;            // which of the step's visits gives its mask and records
  std::uint8_t result_width = 0;     // consecutive registers written from `result` on
  std::uint16_t record = kNoRecord;  // its first record, counted from the visit's first
  Reg result = kNoReg;
  Reg second_result = kNoReg;  // a predicate or carry
  Reg guard = kNoReg;
  std::array<Reg, 4> sources{};
  std::array<std::uint8_t, 4> extra_width{};  // further consecutive registers that each source spans
  std::uint8_t reused = 0;                    // bit i: sources[i] comes from the reuse cache, not from a bank
  bool yields = false;                        // its warp lets another issue in the next cycle
  std::uint32_t pc = 0;                       // byte address, for the instruction caches
  std::uint32_t site = 0;                     // index into KernelSource::sites()
  std::uint32_t amount = 0;
  std::uint32_t offset = 0;
  Control control{};
};
inline constexpr std::uint32_t kOpBytes = 16;

// What people are told about an op. Statistics are kept per site; several ops may share one.
struct Site {
  OpClass kind = OpClass::nop;
  std::uint8_t detail = 0;
  std::string opcode;      // machine-like spelling, such as "IMAD.WIDE"
  std::string text;        // the PTX, machine instruction or trace line that it came from
  std::uint32_t line = 0;  // of `text` in the PTX or trace; 0 if there is none
  std::string source_file;
  std::uint32_t source_line = 0;  // in the CUDA or Triton source; 0 if unknown
};

}  // namespace warpsim
