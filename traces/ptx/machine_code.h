// What a kernel keeps of the machine code that it was translated from (traces/sass).
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "traces/ptx/module.h"
#include "traces/stream/op.h"

namespace warpsim::ptx {

// The PTX of one machine instruction gives its values, and `op` its timing.
struct MachineInstruction {
  Op op;  // its `record` counts from the first of `anchor`
  std::string opcode;
  std::uint32_t anchor = 0;  // which of the function's instructions has to run for it to issue
};

// A word that the driver puts in constant bank 0, such as the size of the grid.
struct DriverWord {
  std::uint32_t offset = 0, bytes = 4;
  std::string_view special;  // the special register that has its value
};

struct ParameterPlace {
  std::uint32_t offset = 0, bytes = 0;
};

// The memory that a launch needs. The kernel's constant banks lie one after another, the user's constants last.
struct MachineMemory {
  Variable banks;  // all but the user's
  std::vector<DriverWord> driver_words;
  std::uint32_t first_parameter = 0, parameter_bytes = 0;
  std::vector<ParameterPlace> parameters;  // counted from the first
  std::uint32_t shared_bytes = 0;
  std::uint32_t reserved_shared_bytes = 0;  // before those, for the driver
  std::uint32_t stack_bytes = 0;
  bool stack_may_grow = false;  // by recursion or alloca
};

// A listing has a heading, and then a line for each instruction.
inline constexpr std::uint32_t kFirstListingLine = 2;

struct MachineKernel {
  std::vector<MachineInstruction> instructions;
  std::map<std::uint32_t, std::string> refusals;  // why it has no meaning here, by the index of its sass.refuse
  MachineMemory memory{};                         // a recording does not keep it
};

// A cubin, whose kernels are translated as they are needed.
class MachineModule {
 public:
  virtual ~MachineModule() = default;
  // A module with that kernel alone. Throws InputError.
  [[nodiscard]] virtual std::shared_ptr<const Module> translate(std::string_view kernel) const = 0;
};

}  // namespace warpsim::ptx
