// Runs the passes on each function of a kernel.
#include <algorithm>

#include "traces/ptx/lowering/finish/allocate.h"
#include "traces/ptx/lowering/finish/budget.h"
#include "traces/ptx/lowering/finish/emit.h"
#include "traces/ptx/lowering/finish/liveness.h"
#include "traces/ptx/lowering/finish/pipes.h"
#include "traces/ptx/lowering/finish/schedule.h"
#include "traces/ptx/lowering/finish/spill.h"
#include "traces/ptx/lowering/machine.h"
#include "traces/ptx/lowering/passes.h"

namespace warpsim::ptx {
namespace lowering {
namespace {

void select_optimized(Body& body) {
  unroll_loops(body);
  select_instructions(body);
  simplify(body);
  find_known_zeros(body);
  simplify(body);
  gather_offsets(body);
  simplify(body);
  find_known_zeros(body);
  vectorize(body);
  fuse(body);
  split_wide(body);
  hoist_invariants(body);
  simplify(body);
  find_divergence(body);
  aggregate_atomics(body);
  if (body.architecture < 70) expand_multiplies(body);
  resolve_merges(body);
  if (body.architecture >= 75) use_uniform_datapath(body);
  lower_pressure(body);
  arrange_loop_variables(body);
}

void select_for_debugging(Body& body) {
  select_instructions(body);
  split_wide(body);
  find_divergence(body);
  resolve_merges(body);
}

std::uint32_t local_bytes(const Program& program) {
  std::uint64_t bytes = 0;
  for (const Function* function : program.functions) {
    for (const Variable& variable : function->variables) {
      if (variable.space == StateSpace::local) bytes += round_up<std::uint64_t>(variable.bytes, 16);
    }
  }
  return static_cast<std::uint32_t>(bytes);
}

// Returns the registers that the function needs. Its spills go after the first `stack` bytes of local memory.
unsigned lower_function(LoweredKernel& kernel, std::uint32_t index, const LoweringTarget& target, std::uint32_t stack) {
  const Program& program = *kernel.program;
  Body body(program, index, target.architecture);
  plan_blocks(body);
  (body.optimized ? select_optimized : select_for_debugging)(body);
  legalize_operands(body);
  add_control_code(body);

  // Short of registers, ptxas computes values again instead of keeping them, so that code fits which here would not.
  const unsigned cap = register_cap(program.kernel(), target);
  const unsigned needed = Liveness(body).peak_pressure() + kOverheadRegisters;
  const unsigned least = Liveness(body).peak_pressure(SetAside::recomputable) + kOverheadRegisters;
  const unsigned budget = register_budget(program.kernel(), target, (needed + least) / 2);
  const std::vector<unsigned> caps = block_caps(body, cap);
  kernel.spill_bytes += spill(body, caps, stack + kernel.spill_bytes);
  if (index != 0) save_registers(body, stack + kernel.spill_bytes);

  const Homes homes = coalesce(body);
  std::vector<unsigned> budgets = caps;
  for (unsigned& of_block : budgets) of_block = (of_block == cap ? budget : of_block) - kOverheadRegisters;
  if (body.optimized) schedule(body, homes, budgets);
  const std::vector<Reg> registers = allocate_registers(body, homes);
  const unsigned peak = std::min(Liveness(body).peak_pressure(), budget - kOverheadRegisters);
  balance_pipes(body);
  add_fillers(body);
  emit(body, registers, kernel);
  return peak;
}

}  // namespace
}  // namespace lowering

std::shared_ptr<const LoweredKernel> lower(std::shared_ptr<const Program> program, const LoweringTarget& target) {
  auto kernel = std::make_shared<LoweredKernel>();
  kernel->segments.resize(program->segments.size());
  kernel->program = std::move(program);
  if (kernel->program->is_machine_code()) {
    take_machine_ops(*kernel);
    return kernel;
  }
  const std::uint32_t stack = lowering::local_bytes(*kernel->program);
  const unsigned own = lowering::lower_function(*kernel, 0, target, stack);
  unsigned of_callees = 0;
  for (std::uint32_t index = 1; index < kernel->program->functions.size(); ++index) {
    of_callees = std::max(of_callees, lowering::lower_function(*kernel, index, target, stack));
  }
  const unsigned needed = own + of_callees + lowering::kOverheadRegisters;
  const Function& entry = kernel->program->kernel();
  const unsigned cap = lowering::register_cap(entry, target);
  kernel->registers = lowering::trades_registers(entry) ? cap : std::min(needed, cap);
  if (target.registers != 0) kernel->registers = target.registers;
  return kernel;
}

unsigned registers_per_thread(const LoweredKernel& kernel) { return kernel.registers; }
unsigned spill_bytes(const LoweredKernel& kernel) { return kernel.spill_bytes; }

}  // namespace warpsim::ptx
