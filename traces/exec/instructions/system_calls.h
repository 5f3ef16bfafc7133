// The functions that a kernel calls and the driver provides.
#pragma once

#include <string_view>

#include "traces/exec/decode/kernel_code.h"
#include "traces/exec/decoder.h"

namespace warpsim::exec {

// A call to any other function with no body faults if it is ever made.
Operation decode_system_call(Decoder& decoder, std::string_view name, CallSite site);

}  // namespace warpsim::exec
