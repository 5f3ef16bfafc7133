#include "traces/ptx/lowering/machine.h"

#include "traces/ptx/machine_code.h"

namespace warpsim::ptx {
namespace {

Site site_of(const Module& module, const Instruction& anchor, const MachineInstruction& machine) {
  Site site{machine.op.kind, machine.op.detail, machine.opcode, anchor.text, anchor.line};
  if (const auto file = module.files.find(anchor.source.file); file != module.files.end()) {
    site.source_file = file->second;
    site.source_line = anchor.source.line;
  }
  return site;
}

// What follows the segment needs the values of its atomics.
Op await_atomics(const std::vector<Op>& ops) {
  Op await{.kind = OpClass::await, .pc = ops.back().pc, .site = ops.back().site, .control = {.given = true}};
  for (const Op& op : ops) {
    if (op.kind == OpClass::atomic && op.control.result != Control::kNoScoreboard)
      await.control.waits |= static_cast<std::uint8_t>(1U << op.control.result);
  }
  return await;
}

}  // namespace

void take_machine_ops(LoweredKernel& kernel) {
  const Program& program = *kernel.program;
  const Function& function = program.kernel();
  auto machine = function.machine->instructions.begin();
  for (std::uint32_t index = 0; index < program.segments.size(); ++index) {
    const Segment& segment = program.segments[index];
    Region region{.slots = {{index}}};
    unsigned records = 0;
    for (std::uint32_t place = segment.first; place < segment.end; ++place) {
      const Instruction& instruction = function.instructions[place];
      if (machine != function.machine->instructions.end() && machine->anchor == place) {
        Op& op = region.ops.emplace_back(machine->op);
        if (op.record != kNoRecord) op.record = static_cast<std::uint16_t>(op.record + records);
        op.site = static_cast<std::uint32_t>(kernel.sites.size());
        kernel.sites.push_back(site_of(*program.module, instruction, *machine++));
      }
      records += record_count(instruction);
    }
    if (region.ops.empty()) continue;
    region.pc = region.ops.front().pc;
    region.next_pc = region.ops.back().pc + kOpBytes;
    if (segment.awaits) region.ops.push_back(await_atomics(region.ops));
    kernel.segments[index] = {static_cast<std::uint32_t>(kernel.regions.size()), 0, 1};
    kernel.regions.push_back(std::move(region));
  }
  kernel.registers = function.max_registers.value_or(1);
}

}  // namespace warpsim::ptx
