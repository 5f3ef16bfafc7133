// Writes a kernel's translations out as a PTX module, with the marks of traces/ptx/machine_marks.h.
#pragma once

#include <string>
#include <vector>

#include "traces/sass/constant_banks.h"
#include "traces/sass/translation.h"

namespace warpsim::sass {

std::string kernel_text(const Cubin& cubin, const KernelFacts& kernel, const ConstantBanks& banks,
                        const std::vector<Translation>& code);

}  // namespace warpsim::sass
