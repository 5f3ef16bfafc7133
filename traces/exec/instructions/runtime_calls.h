// The CUDA runtime's calls that a kernel can make: launches, streams, events, copies and errors.
#pragma once

#include <optional>
#include <string_view>

#include "traces/exec/decode/kernel_code.h"
#include "traces/exec/decoder.h"

namespace warpsim::exec {

// Nothing if that is not the name of one.
std::optional<Operation> decode_runtime_call(Decoder& decoder, std::string_view name, const CallSite& site);

}  // namespace warpsim::exec
