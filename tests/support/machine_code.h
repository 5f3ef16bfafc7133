// Lets a test, and the programs that it starts, find the installed nvdisasm.
#pragma once

namespace warpsim::test {

class MachineCode {
 public:
  MachineCode();
  MachineCode(const MachineCode&) = delete;
  MachineCode& operator=(const MachineCode&) = delete;
  ~MachineCode();

  // Whether the installed tools can build and read code for that architecture, such as 90.
  [[nodiscard]] static bool is_possible(unsigned architecture = 90);
};

}  // namespace warpsim::test
