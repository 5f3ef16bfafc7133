// An op as a sub-core issues it. Its registers have become the control fields that real machine code has.
#pragma once

#include <array>
#include <cstdint>

#include "models/sm/pipes.h"
#include "models/sm/scoreboards.h"

namespace warpsim {

struct PlannedOp {
  // What must be seen to before the op can be offered to the scheduler.
  static constexpr std::uint8_t kNewCodeLine = 1, kManyWaits = 2, kAwait = 4;
  static constexpr std::uint8_t kEnd = 8;  // no op: it follows a step's last, and has that one's site

  // The control fields.
  std::uint32_t stall = 0;                     // a WaitEnd, counted from the warp's last issue
  std::uint8_t waits = 0;                      // a bit for each scoreboard that must be down
  std::uint8_t result = Scoreboards::kNone;    // the scoreboard that is up until its result is there
  std::uint8_t operands = Scoreboards::kNone;  // and the one that is up until its operands have been read
  std::array<std::uint8_t, 2> first_waits{Scoreboards::kNone, Scoreboards::kNone};  // of `waits`; few ops have more

  std::uint8_t flags = 0;
  std::uint8_t visit = 0;
  std::uint8_t issue_cycles = 1;  // until its sub-core issues anything else
  std::uint16_t interval = 1;     // until its pipe takes another op
  ExecutionUnit unit = ExecutionUnit::arithmetic;
  Pipe pipe = Pipe::none;
  Stall throttle = Stall::math_pipe;  // what a wait for the pipe is called
  OpClass kind = OpClass::nop;
  std::uint8_t detail = 0;
  bool has_record : 1 = false;
  bool commits : 1 = false, counted : 1 = false;  // as in Control
  std::uint32_t site = 0;                         // index into KernelSource::sites()
  std::uint32_t latency = 0;  // a WaitEnd, counted from this issue, for arithmetic that raises a scoreboard
  std::uint32_t pc = 0, amount = 0, offset = 0;
};

}  // namespace warpsim
