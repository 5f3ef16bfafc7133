#include "tests/support/machine_code.h"

#include <algorithm>
#include <cstdlib>

#include "sim/cuda/toolkit.h"

namespace warpsim::test {

MachineCode::MachineCode() { unsetenv("WARPSIM_NVDISASM"); }
MachineCode::~MachineCode() { setenv("WARPSIM_NVDISASM", "none", 1); }

bool MachineCode::is_possible(unsigned architecture) {
  const auto knows_it = [&](const std::filesystem::path& tool) {
    return architecture > 70 || cudart::run_tool({tool}, {"--version"}, "").find("release 12") != std::string::npos;
  };
  return std::ranges::any_of(cudart::find_tools("nvcc"), knows_it) &&
         std::ranges::any_of(cudart::find_tools("nvdisasm"), knows_it);
}

}  // namespace warpsim::test
