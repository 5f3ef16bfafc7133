// One machine instruction, said again in PTX.
#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <vector>

#include "traces/sass/cubin.h"

namespace warpsim::sass {

using Text = std::string;

// R0 to R254, and then UR0 to UR62.
inline constexpr unsigned kFirstUniform = 256, kRegisterCount = kFirstUniform + 64;
using RegisterSet = std::bitset<kRegisterCount>;

// PTX keeps a 64-bit value in one register, so each even pair has a second, wide name: %RD2 for R2 and R3.
Text register_name(unsigned index);
Text pair_name(unsigned first);
Text label_of(CodeAddress address);

struct Flow {
  enum class Kind : std::uint8_t { next, jump, call, indirect_jump, indirect_call, ret, exit };

  Kind kind = Kind::next;
  std::vector<CodeAddress> targets{};
  Text selector{};       // of the indirect kinds and `ret`: a register that gives the target,
  CodeAddress base = 0;  // counted from here
};

struct Translation {
  CodeAddress address = 0;
  std::string_view text;  // "" for the stand-in of a function of the driver
  std::string_view source_file;
  std::uint32_t source_line = 0;

  std::vector<Text> lines;
  Text guard;    // "@%P0 ", or ""
  Text refusal;  // why it has no meaning here, if it has none
  Op op;
  Flow flow;
  RegisterSet reads, writes;              // by their narrow names
  RegisterSet pair_reads, pair_writes;    // the first of each pair
  std::vector<std::uint32_t> successors;  // indices of translations

  [[nodiscard]] bool may_fall_through() const { return flow.kind == Flow::Kind::next || !guard.empty(); }
};

}  // namespace warpsim::sass
