// A kernel and the functions it reaches, decoded for the interpreter.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "traces/exec/operation.h"
#include "traces/ptx/program.h"

namespace warpsim::exec {

struct SpecialRegister;

// How a row holds its lanes. Rows of different widths never share storage, since diverged lanes would overlap.
enum class Width : std::uint8_t { predicate, narrow, wide, quad };
inline constexpr unsigned kWidthCount = 4;

constexpr Width width_of(ptx::Type type, unsigned bits) {
  if (type == ptx::Type::pred) return Width::predicate;
  if (bits <= 32) return Width::narrow;
  return bits == 64 ? Width::wide : Width::quad;
}
inline Width width_of(ptx::Type type) { return width_of(type, ptx::bits_of(type)); }

constexpr std::uint32_t row_bytes(Width width) {
  return width == Width::predicate ? sizeof(LaneMask) : kRowBytes << (static_cast<unsigned>(width) - 1);
}

struct Row {
  Slot slot;
  Width width = Width::narrow;
};

// Gives every lane of the row that starts at `first` the same value.
void fill_row(std::byte* first, Width width, std::uint64_t value);

enum class Exit : std::uint8_t {
  next,
  pause,  // as next, but the warp may first have to wait for a barrier or a commit
  branch,
  converge,  // BSYNC: the lanes wait for the others of the barrier `target`
  yield,     // to the other lanes of the warp
  separate,  // into a path for each value of the selector
  table,
  call,
  ret,
  exit,
};

// Whom the first operation of a stretch waits for.
enum class Gather : std::uint8_t {
  none,
  members,     // the lanes that its mask names, at any such instruction
  barrier,     // all lanes that have not exited, at any barrier instruction
  whole_warp,  // every lane that can still come to this very place
  phase,       // the end of an mbarrier's phase
};

inline constexpr std::uint32_t kNoStretch = ptx::kNoSegment;

// What the interpreter runs without looking up: a segment, cut again where lanes may have to wait for each other.
// A segment's first stretch has the segment's index.
struct alignas(64) Stretch {
  std::uint32_t first = 0, end = 0;  // into KernelCode::operations
  std::uint32_t next = kNoStretch;
  std::uint32_t target = kNoStretch;  // of a branch; for a call, the index into KernelCode::calls
  std::uint32_t reconvergence = kNoStretch;
  std::uint32_t segment = 0;
  std::uint32_t meeting = kNoStretch;  // where lanes that gathered here can go on as one
  std::uint32_t instructions = 0;      // of the whole segment, on its first stretch
  std::uint32_t place = 0;             // of the last instruction
  std::uint32_t loop = kNoStretch;     // if it branches back, an index into KernelCode::loop_states
  Slot condition = kTrue;              // the lanes that take the exit
  Slot selector;                       // the index of brx.idx, or the pointer of an indirect call
  Exit exit = Exit::next;
  Gather gather = Gather::none;
  bool starts_segment = false;
  bool starts_loop = false;
  bool timed = false;
};

// Bytes within a function's frame in local memory.
struct FramePart {
  std::uint32_t offset = 0, bytes = 0;
};

struct FunctionCode {
  const ptx::Function* source = nullptr;
  std::uint32_t entry = 0;
  std::uint32_t frame_bytes = 0;
  std::uint32_t frame_alignment = 16;
  std::vector<FramePart> parameters, results;
};

struct CallSite {
  const FunctionCode* callee = nullptr;  // none if it is indirect
  std::vector<FramePart> arguments, results;
  std::vector<Row> saved;  // the caller's live registers: all functions use the same rows
  std::uint32_t resume = kNoStretch;
};

// Constant rows that get their values when a launch is made.
struct ParameterRow {
  Row row;
  std::uint32_t offset = 0;
  ptx::Type type = ptx::Type::b32;
};

struct SpecialRow {
  Row row;
  const SpecialRegister* special = nullptr;
};

struct KernelCode {
  std::vector<Operation> operations;
  std::vector<std::uint8_t> record_counts;  // of each operation
  std::vector<Stretch> stretches;
  std::vector<const ptx::Instruction*> places;
  std::vector<FunctionCode> functions;  // as in the program
  std::map<Address, const FunctionCode*> functions_by_address;
  std::vector<CallSite> calls;
  std::vector<std::vector<Row>> loop_states;  // the registers on which the rest of a loop depends

  std::vector<std::byte> constants;
  std::vector<ParameterRow> parameter_rows;
  std::vector<SpecialRow> special_rows;  // among the constants or the registers, as their scope allows

  std::uint32_t register_bytes = 0;                            // of one warp
  Slot frame, stack_top;                                       // each lane's local addresses; only if `has_stack`
  Slot exchanged_narrow, exchanged_wide, exchanged_predicate;  // operands of lanes that gathered from several places
  bool has_stack = false;
  bool unbounded_stack = false;   // recursion, indirect calls or alloca
  std::uint32_t stack_bytes = 0;  // along the deepest chain of calls that is known
  std::uint32_t dynamic_shared_offset = 0;

  // Of machine code.
  std::vector<std::byte> constant_banks;  // without the user's, the parameters and the driver's words
  std::vector<std::pair<const ptx::Instruction*, std::string>> refusals;  // which stop a warp that reaches them

  std::vector<std::shared_ptr<const void>> kept;
};

}  // namespace warpsim::exec
