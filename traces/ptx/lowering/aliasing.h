// Which memory instructions must keep their order.
#pragma once

#include "traces/ptx/lowering/code.h"

namespace warpsim::ptx::lowering {

inline bool touches_memory(const Instr& instr) { return instr.effect >= Effect::load && !instr.access.read_only; }

inline bool have_same_base(const Instr& a, const Instr& b) {
  return a.access.space == b.access.space && a.access.bytes != 0 && b.access.bytes != 0 &&
         a.sources.front().bare() == b.sources.front().bare();
}

// Like ptxas, it tells accesses apart only by their space, or by their offsets from one register.
inline bool must_keep_order(const Instr& a, const Instr& b) {
  if (!touches_memory(a) || !touches_memory(b)) return false;
  if (a.effect >= Effect::fence || b.effect >= Effect::fence) return true;
  if (a.effect == Effect::load && b.effect == Effect::load) return false;
  const auto is_anywhere = [](const Access& access) {
    return access.space == StateSpace::generic || access.space == StateSpace::shared_cluster;
  };
  if (a.access.space != b.access.space) return is_anywhere(a.access) || is_anywhere(b.access);
  if (!have_same_base(a, b)) return true;
  return a.access.offset < b.access.offset + b.access.bytes && b.access.offset < a.access.offset + a.access.bytes;
}

}  // namespace warpsim::ptx::lowering
