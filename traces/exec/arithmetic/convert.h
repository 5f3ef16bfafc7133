// The parts of cvt, by what it converts between.
#pragma once

#include "traces/exec/decoder.h"

namespace warpsim::exec {

Operation decode_float_to_float(Decoder& decoder);  // packed and 8-bit formats too

}  // namespace warpsim::exec
