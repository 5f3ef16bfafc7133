// Keeps the two names of a register pair in step: R2 and R3, and the 64-bit %RD2.
#pragma once

#include <vector>

#include "traces/sass/translation.h"

namespace warpsim::sass {

// Adds a sass.join before a read of a wide name that is out of date, and a sass.split after a write of one whose
// halves are read later. An address that is only ever used whole needs neither.
void add_joins_and_splits(std::vector<Translation>& code);

}  // namespace warpsim::sass
