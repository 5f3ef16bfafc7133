#include "traces/exec/decode/decode_kernel.h"

#include <algorithm>

#include "traces/exec/decode/function_scope.h"
#include "traces/exec/decode/trail_probe.h"
#include "traces/exec/memory/aligned_bytes.h"

namespace warpsim::exec {
namespace {

// All functions use the same rows: a call saves those that its caller still needs.
std::array<Slot, kWidthCount> add_program_rows(const std::vector<FunctionScope>& functions, RowPool& rows) {
  std::array<Slot, kWidthCount> first_rows;
  for (unsigned width = 0; width < kWidthCount; ++width) {
    std::uint32_t most = 0;
    for (const FunctionScope& function : functions) most = std::max(most, function.rows_needed()[width]);
    first_rows[width] = rows.add_registers(static_cast<Width>(width), most);
  }
  return first_rows;
}

void add_exchange_rows(KernelCode& code, RowPool& rows) {
  if (std::ranges::none_of(code.stretches, [](const Stretch& stretch) { return stretch.gather == Gather::members; }))
    return;
  code.exchanged_predicate = rows.add_registers(Width::predicate);
  code.exchanged_narrow = rows.add_registers(Width::narrow);
  code.exchanged_wide = rows.add_registers(Width::wide);
}

}  // namespace

Kernel decode_kernel(const LoadedModule& module, std::string_view name, const std::shared_ptr<WarpTrail>& trail) {
  Kernel kernel;
  kernel.program = ptx::build_program(module.module(), name);
  const ptx::Program& program = *kernel.program;
  const auto code = std::make_shared<KernelCode>();
  const VariableLayout variables(module, kernel, *code);
  RowPool rows(*code);
  if (code->has_stack) {
    code->frame = rows.add_registers(Width::narrow);
    code->stack_top = rows.add_registers(Width::narrow);
  }
  const KernelScope scope{module, program, *code, rows, variables, trail ? make_trail_writer(trail) : nullptr};
  std::vector<FunctionScope> functions;
  functions.reserve(program.functions.size());
  for (std::uint32_t index = 0; index < program.functions.size(); ++index) {
    functions.emplace_back(scope, index);
    const std::optional<Address> address = module.function_address(program.functions[index]->name);
    if (index > 0 && address) code->functions_by_address[*address] = &code->functions[index];
  }
  const std::array<Slot, kWidthCount> first_rows = add_program_rows(functions, rows);
  code->stretches.resize(program.segments.size());
  for (FunctionScope& function : functions) function.decode(first_rows);
  add_exchange_rows(*code, rows);
  code->register_bytes = round_up<std::uint32_t>(code->register_bytes, AlignedBytes::kAlignment);
  kernel.code = code;
  return kernel;
}

}  // namespace warpsim::exec
