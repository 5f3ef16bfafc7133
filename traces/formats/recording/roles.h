// What each run of a PTX kernel does that other warps could notice, found from its instructions alone.
#pragma once

#include <string>
#include <vector>

#include "traces/formats/listing.h"

namespace warpsim::formats {

// Of one record.
enum class Effect : std::uint8_t {
  none,
  read,             // a plain load, which another block's write would race with
  write,            // a plain store
  signal,           // a volatile or scoped store
  update,           // an atomic that is not a poll; on global memory it takes effect at the next commit
  rounding_update,  // the same on floating point, where the order changes the sum
};

struct Role {
  std::span<const ptx::Instruction> instructions;
  std::vector<Effect> effects;  // beside the run's records
  bool polls_global = false;    // its first record may read what another warp signals, if it is in that space
  bool polls_shared = false;    //
  bool spins = false;           // a short loop can repeat that poll
  bool swaps = false;           // that poll is a cas or an exch
  bool may_lock = false;        // and it can change the word
  bool signals = false;         // it has a signal or an update
  bool quiet = true;            // it changes nothing that another warp sees, so it may be part of a polling loop

  [[nodiscard]] bool polls(const Record& first) const {
    return first.space == Space::global ? polls_global : first.space == Space::shared && polls_shared;
  }
};

struct Roles {
  std::vector<Role> of_run;
  bool polls_global = false, polls_shared = false;  // anywhere in the kernel

  [[nodiscard]] bool polls() const { return polls_global || polls_shared; }
};

// A run for each segment.
std::vector<Run> runs_of(const ptx::Program& program);

// The segment that holds an instruction of Program::functions[function].
std::uint32_t segment_holding(const ptx::Program& program, std::uint32_t function, std::uint32_t instruction);

// Run::function counts Program::functions here.
Roles roles_of(const ptx::Program& program, std::span<const Run> runs);

// Whether a branch in `poll` or in `rest` depends on the value that `poll` reads first. A counted loop's does not.
bool steered_by_poll(const Role& poll, std::span<const Visit> rest, const Roles& roles);

// Why the kernel may do something else under other timing, as far as its text shows: "reads the clock", ...
std::vector<std::string> timing_hazards(const ptx::Program& program, const Roles& roles);

}  // namespace warpsim::formats
