// A short way to declare the SM's many delays.
#pragma once

#include "models/core/config.h"

namespace warpsim {

inline Param<unsigned> cycles_param(std::string_view key, unsigned fallback, double least, std::string_view doc) {
  return Param<unsigned>(
      {.key = key, .fallback = fallback, .min = least, .max = 100000, .unit = Unit::cycles, .doc = doc});
}

}  // namespace warpsim
