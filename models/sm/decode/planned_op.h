// An op as a sub-core issues it: its registers have become a stall count and result slots, as in real machine code.
#pragma once

#include <array>
#include <cstdint>

#include "models/core/arithmetic.h"
#include "models/core/byte_lanes.h"
#include "models/sm/pipes.h"

namespace warpsim {

// A cycle, and what a wait for it is called. The largest of several is the one to wait for.
using Stamp = std::uint64_t;
constexpr Stamp stamp(Cycle cycle, Stall reason = {}) { return cycle << 4 | static_cast<Stamp>(reason); }
constexpr Cycle cycle_of(Stamp stamp) { return stamp >> 4; }
constexpr Stall reason_of(Stamp stamp) { return static_cast<Stall>(stamp & 15); }
static_assert(kStallCount <= 16);

// A result whose latency is not fixed has a slot until an op has waited for it. Slot 0 stands for none.
inline constexpr unsigned kResultSlots = 64;

// The cycles for which an op closes its pipe, up to 255, in that pipe's lane.
inline ByteLanes busy_lanes(Pipe pipe, Cycle cycles) {
  return all_lanes(least<Cycle>(cycles, 255)) & equal(kLaneNumbers, all_lanes(static_cast<unsigned>(pipe)));
}
static_assert(kPipeCount <= kByteLanes);

// An op's pipe, below what it probably takes to start it. A sub-core keeps this for each warp's next op, so that the
// host knows which way to go before it has found the op.
enum class Start : std::uint8_t { simple = 0, banks = 1 << 4, path = 2 << 4, constants = 3 << 4, other = 4 << 4 };
enum class Forecast : std::uint8_t {};
inline constexpr std::uint8_t kForecastPipeBits = 0xf;
constexpr Forecast forecast_of(Pipe pipe, Start start) {
  return static_cast<Forecast>(static_cast<unsigned>(pipe) | static_cast<unsigned>(start));
}
constexpr Start start_of(Forecast forecast) {
  return static_cast<Start>(static_cast<unsigned>(forecast) & ~unsigned{kForecastPipeBits});
}

struct alignas(64) PlannedOp {
  // What must be seen to before the op can wait for its operands.
  static constexpr std::uint8_t kNewCodeLine = 1, kMoreWaits = 2, kAwait = 4;
  static constexpr std::uint8_t kEnd = 8;  // no op: it follows a step's last, and has that one's site

  std::uint32_t site = 0;      // index into KernelSource::sites()
  std::uint32_t delay = 0;     // a Stamp, counted from the warp's last issue
  std::uint32_t latency = 0;   // a Stamp, counted from this issue, for a result that a plain op writes to a slot
  std::uint16_t interval = 1;  // until its pipe takes another op
  std::array<std::uint8_t, 2> waits{};
  std::uint8_t issue_cycles = 1;  // until its sub-core issues anything else
  std::uint8_t result = 0;
  std::uint8_t visit = 0;
  std::uint8_t flags = 0;
  bool has_record = false;
  bool plain = false;   // needs only a pipe and a latency
  bool routed = false;  // its work starts with a Route, and gives at most a register
  Pipe pipe = Pipe::none;
  Stall throttle = Stall::math_pipe;  // what a wait for the pipe is called
  OpClass kind = OpClass::nop;
  std::uint8_t detail = 0;
  Forecast forecast{};
  std::uint32_t pc = 0, amount = 0, offset = 0;
  std::uint64_t more_waits = 0;  // a bit for each slot beyond `waits`
  ByteLanes busy{};              // of `pipe` and `interval`
};

}  // namespace warpsim
