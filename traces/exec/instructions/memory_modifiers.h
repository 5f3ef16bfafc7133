// Modifiers that order or cache an access. They change its timing, never its values.
#pragma once

#include "traces/exec/decoder.h"

namespace warpsim::exec {

inline void take_ordering(Decoder& decoder) {
  decoder.allow(
      {"weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "sc", "mmio", "cta", "cluster", "gpu", "sys"});
}

inline void take_cache_hints(Decoder& decoder) {
  decoder.allow({"ca", "cg", "cs", "lu", "cv", "wb", "wt", "nc"});
  while (decoder.take_starting("L1::") || decoder.take_starting("L2::")) {
  }
}

}  // namespace warpsim::exec
