// A lowered kernel as text.
#include <fmt/format.h>

#include "traces/ptx/lowering/kernel.h"

namespace warpsim::ptx {
namespace {

std::string register_name(Reg reg, unsigned width = 1) {
  std::string_view file = "P";
  unsigned number = reg - predicate_reg(0);
  if (reg >= uniform_reg(0)) {
    file = reg >= general_reg(0) ? "R" : "UR";
    number = reg - (reg >= general_reg(0) ? general_reg(0) : uniform_reg(0));
  }
  return width > 1 ? fmt::format("{}{}:{}", file, number, number + width - 1) : fmt::format("{}{}", file, number);
}

std::string describe(const Op& op, const Site& site) {
  std::string text = op.guard == kNoReg ? site.opcode : fmt::format("@{} {}", register_name(op.guard), site.opcode);
  if (op.result != kNoReg) text += " " + register_name(op.result, op.result_width);
  if (op.second_result != kNoReg) text += " " + register_name(op.second_result);
  if (op.sources.front() != kNoReg) text += " <-";
  for (std::size_t index = 0; index < op.sources.size() && op.sources[index] != kNoReg; ++index) {
    text += " " + register_name(op.sources[index], op.extra_width[index] + 1U);
  }
  return text;
}

}  // namespace

std::string listing(const LoweredKernel& kernel) {
  std::string text = fmt::format("{}: {} registers, {} bytes spilled\n", kernel.program->kernel().name,
                                 kernel.registers, kernel.spill_bytes);
  for (const Region& region : kernel.regions) {
    if (region.ops.empty()) continue;
    text += "\n";
    const std::size_t trips = region.slots.size();
    if (trips > 1 && region.slots[0].segment == region.slots[1].segment)
      text += fmt::format("  {} trips of a loop\n", trips);
    for (const Op& op : region.ops) {
      const Site& site = kernel.sites[op.site];
      text += fmt::format("  {:04x}  {:<52} {:>5}: {:.72}\n", op.pc, describe(op, site), site.line, site.text);
    }
  }
  return text;
}

}  // namespace warpsim::ptx
