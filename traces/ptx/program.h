// A kernel and the functions it reaches, cut into segments: what the executor, lowering and recordings agree on.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "traces/ptx/module.h"

namespace warpsim::ptx {

inline constexpr std::uint32_t kNoSegment = 0xffffffff;

// A straight run of instructions: a basic block, cut again before each timed instruction and after each call and each
// instruction that may wait for other warps or lanes (barriers, mbarrier waits, bar.warp.sync, fences, nanosleep,
// wgmma.fence and wgmma.commit_group).
struct Segment {
  std::uint32_t function = 0;          // index into Program::functions
  std::uint32_t first = 0, end = 0;    // into that function's instructions
  std::uint32_t next = kNoSegment;     // where it falls through (or a call returns) to
  std::vector<std::uint32_t> targets;  // of its closing branch, in operand order
  std::uint32_t reconvergence =
      kNoSegment;             // where lanes that part at its end meet; none if only at the function's end
  std::uint32_t records = 0;  // records in each visit: the sum of record_count
  // Its first instruction reads time or talks to other warps, so it runs only when the timing model has reached it:
  // %clock, %globaltimer, volatile and scoped loads and stores, atomics that may be global and whose result is used,
  // cas and exch in any space, and reductions that release.
  bool timed = false;
  // It ends before the first use of a global atomic's result (or where the basic block ends), and what follows runs
  // only after the next commit. Lowering closes it with an `await` on those results. Further atomics before that
  // point stay in the segment, so independent ones overlap.
  bool awaits = false;
};

struct Program {
  std::shared_ptr<const Module> module;
  std::vector<const Function*> functions;    // the kernel first; with an indirect call, all whose address is taken
  std::vector<std::uint32_t> entry_segment;  // of each function
  std::vector<Segment> segments;             // function by function, in text order

  [[nodiscard]] const Function& kernel() const { return *functions.front(); }
  [[nodiscard]] bool is_machine_code() const { return kernel().machine != nullptr; }
};

// Throws InputError if there is no such kernel, or if it reaches a function that could not be read.
std::shared_ptr<const Program> build_program(std::shared_ptr<const Module> module, std::string_view kernel);

// How many records (traces/stream/record.h) one execution of the instruction adds to the stream, whatever its guard.
// They are those of the op class that it lowers to. Parameter accesses by name have none; wmma.load and wmma.store
// have one for each machine access.
unsigned record_count(const Instruction& instruction);
// Whether it brings data into L1 or L2.
bool is_prefetch(const Instruction& instruction);

}  // namespace warpsim::ptx
