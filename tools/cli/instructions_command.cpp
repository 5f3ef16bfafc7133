#include <fmt/core.h>

#include "tools/cli/command.h"
#include "traces/exec/decoder.h"

namespace warpsim::cli {
namespace {

constexpr std::string_view kIntroduction = R"(# PTX instructions

These are the instructions that warpsim executes, through `sm_90a`. Any other instruction or modifier is refused with its
file and line, and stops only the kernels that use it. [Numerical behaviour](numerics.md) says how the results compare
with a real card's.

`warpsim instructions` prints this page from the table that the executor decodes with.
)";

int list_instructions(const Arguments& /*arguments*/) {
  fmt::print("{}", kIntroduction);
  std::string_view group;
  for (const exec::InstructionKind& kind : exec::supported_instructions()) {
    if (kind.group != group) fmt::print("\n## {}\n\n| Instruction | Forms |\n| --- | --- |\n", kind.group);
    group = kind.group;
    fmt::print("| `{}` | {} |\n", kind.mnemonic, kind.forms);
  }
  return kSuccess;
}

const RegisterCommand kInstructions{{.name = "instructions",
                                     .summary = "List the PTX instructions that can be executed",
                                     .example = "warpsim instructions | grep mma",
                                     .run = list_instructions}};

}  // namespace
}  // namespace warpsim::cli
