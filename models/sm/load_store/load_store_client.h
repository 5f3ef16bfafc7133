// What the load/store unit and the rest of its SM tell each other.
#pragma once

#include <cstdint>

#include "models/core/launch.h"
#include "models/sm/pipes.h"
#include "models/sm/scoreboards.h"

namespace warpsim {

// Who waits for a memory operation, and for what. The unit only hands it back.
struct Ticket {
  enum class Kind : std::uint8_t { registers, copy_group, bulk_group, counted, signal, fence, code };

  Kind kind = Kind::registers;
  std::uint8_t warp = 0;
  std::uint8_t scoreboard = Scoreboards::kNone;  // of its result
  Stall reason = Stall::long_scoreboard;         // what a wait for that is called
  std::uint32_t ranks = 0;
  std::uint64_t key = 0;  // a group's number, or a signal's key
};

struct LoadStoreInstruction {
  Ticket ticket;
  Launch* launch = nullptr;
  std::uint32_t pc = 0, block = 0;
  std::uint8_t sub_core = 0;
  Pipe pipe = Pipe::none;                      // says which of the sub-core's queues it takes a place in
  std::uint8_t operands = Scoreboards::kNone;  // the scoreboard that is up until its registers have been read
};

// It is told whatever was not yet known when an instruction issued.
class LoadStoreClient {
 public:
  virtual ~LoadStoreClient() = default;
  // The instruction has left its sub-core's queue. Its sub-core can add another at `room_at`, or kNever if it is still
  // full.
  virtual void on_operands_read(const LoadStoreInstruction& instruction, Cycle operands_read, Cycle room_at) = 0;
  virtual void on_done(const Ticket& ticket, Cycle done) = 0;
};

}  // namespace warpsim
