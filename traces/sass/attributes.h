// The .nv.info sections of a cubin, in which the assembler describes each function.
#pragma once

#include <cstdint>
#include <map>

#include "traces/base/byte_reader.h"
#include "traces/ptx/machine_code.h"

namespace warpsim::sass {

struct FunctionSizes {
  std::uint32_t registers = 0, stack_bytes = 0;
};

// From .nv.info, by symbol.
std::map<std::uint32_t, FunctionSizes> read_function_sizes(const ByteReader& section);
// From .nv.info.KERNEL: the parameters and the launch directives.
void read_kernel_attributes(const ByteReader& section, ptx::Function& header, ptx::MachineMemory& memory);

}  // namespace warpsim::sass
