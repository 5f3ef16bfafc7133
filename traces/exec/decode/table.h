// Finds an instruction's row in the table.
#pragma once

#include "traces/exec/decoder.h"

namespace warpsim::exec {

Operation decode_with_table(Decoder& decoder);

}  // namespace warpsim::exec
