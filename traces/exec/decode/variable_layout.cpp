#include "traces/exec/decode/variable_layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "traces/base/error.h"
#include "traces/exec/memory/spaces.h"
#include "traces/ptx/machine_code.h"

namespace warpsim::exec {
namespace {

using ptx::StateSpace;

constexpr std::uint64_t kMaxParameterBytes = 32764;
constexpr std::uint64_t kMaxLocalBytes = std::uint64_t{512} << 10;
constexpr std::uint32_t kDynamicSharedAlignment = 16;

// Places variables one after another.
class Packer {
 public:
  Packer(const ptx::Module& module, std::string_view what, std::uint64_t limit)
      : module_(module), what_(what), limit_(limit) {}

  FramePart place(const ptx::Variable& variable) {
    const auto offset = round_up<std::uint64_t>(end_, std::max(variable.alignment, 1U));
    if (offset > limit_ || variable.bytes > limit_ - offset) {
      throw InputError(fmt::format("{}:{}: '{}' takes the kernel's {} past {} bytes; make it smaller", module_.name,
                                   variable.line, variable.name, what_, limit_));
    }
    end_ = static_cast<std::uint32_t>(offset + variable.bytes);
    return {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(variable.bytes)};
  }
  [[nodiscard]] std::uint32_t end() const { return end_; }
  void rewind(std::uint32_t end) { end_ = end; }

 private:
  const ptx::Module& module_;
  std::string_view what_;
  std::uint64_t limit_;
  std::uint32_t end_ = 0;
};

struct Mentions {
  std::uint32_t first = 0, last = 0;  // instructions
};
using MentionMap = std::map<std::string_view, Mentions>;

void note_symbols(const ptx::Operand& operand, std::uint32_t instruction, MentionMap& mentions) {
  if (operand.kind == ptx::Operand::Kind::symbol) {
    mentions.try_emplace(operand.name, Mentions{instruction}).first->second.last = instruction;
  }
  for (const ptx::Operand& element : operand.elements) note_symbols(element, instruction, mentions);
}

void note_symbols(const ptx::Function& function, MentionMap& mentions) {
  for (std::uint32_t index = 0; index < function.instructions.size(); ++index) {
    for (const ptx::Operand& operand : function.instructions[index].operands) note_symbols(operand, index, mentions);
  }
}

// The variables of calls with their mentions, in order. One that a branch may cross counts as mentioned throughout.
std::vector<std::pair<Mentions, const ptx::Variable*>> call_variables(const ptx::Function& function) {
  MentionMap mentions;
  note_symbols(function, mentions);
  const auto branches = [](const ptx::Instruction& code) { return code.opcode == "bra" || code.opcode == "brx"; };
  std::vector<std::pair<Mentions, const ptx::Variable*>> variables;
  for (const ptx::Variable& variable : function.variables) {
    const auto found = mentions.find(variable.name);
    if (variable.space != StateSpace::param || found == mentions.end()) continue;
    Mentions span = found->second;
    const auto code = function.instructions.begin();
    if (std::any_of(code + span.first, code + span.last, branches))
      span = {0, std::numeric_limits<std::uint32_t>::max()};
    variables.emplace_back(span, &variable);
  }
  std::ranges::stable_sort(variables, {}, [](const auto& entry) { return entry.first.first; });
  return variables;
}

// The greatest sum of `bytes` along a chain of direct calls that enters no function twice.
class DeepestChain {
 public:
  DeepestChain(const std::vector<std::vector<std::uint32_t>>& callees, std::vector<std::uint32_t> bytes)
      : total_(std::move(bytes)) {
    enum class State : std::uint8_t { unseen, open, done };
    std::vector<State> states(callees.size());
    for (std::vector<std::uint32_t> stack{0}; !stack.empty();) {
      const std::uint32_t function = stack.back();
      if (states[function] == State::unseen) {
        states[function] = State::open;
        for (const std::uint32_t callee : callees[function]) {
          recursive_ = recursive_ || states[callee] == State::open;
          if (states[callee] == State::unseen) stack.push_back(callee);
        }
        continue;
      }
      stack.pop_back();
      if (states[function] == State::done) continue;
      std::uint32_t deepest = 0;
      for (const std::uint32_t callee : callees[function]) {
        if (states[callee] == State::done) deepest = std::max(deepest, total_[callee]);
      }
      total_[function] = std::min<std::uint32_t>(total_[function] + deepest, 2 * kMaxLocalBytes);
      states[function] = State::done;
    }
  }

  [[nodiscard]] std::uint32_t bytes() const { return total_.front(); }
  [[nodiscard]] bool recursive() const { return recursive_; }

 private:
  std::vector<std::uint32_t> total_;
  bool recursive_ = false;
};

}  // namespace

VariableLayout::VariableLayout(const LoadedModule& module, Kernel& kernel, KernelCode& code)
    : module_(module), program_(*kernel.program), function_scopes_(program_.functions.size()) {
  if (!program_.is_machine_code()) {
    place_parameters(kernel);
    place_shared(kernel, code);
  }
  code.functions.resize(program_.functions.size());
  std::vector<std::uint32_t> local_bytes(program_.functions.size());
  for (std::uint32_t function = 0; function < program_.functions.size(); ++function) {
    local_bytes[function] = place_frame(function, code.functions[function]);
  }
  size_stack(kernel, code, local_bytes);
  if (program_.is_machine_code()) take_machine_layout(kernel, code);
}

// The assembler has placed everything. Its stack grows down, towards the arguments of the driver's functions.
void VariableLayout::take_machine_layout(Kernel& kernel, KernelCode& code) {
  const ptx::Function& function = program_.kernel();
  const ptx::MachineMemory& memory = function.machine->memory;
  if (memory.banks.bytes == 0)
    throw InputError(fmt::format("{} is part of a recording, and can only be replayed", program_.module->name));
  const ptx::Variable& banks = function.parameters.front();
  function_scopes_.front()[banks.name] = {StateSpace::param, 0, banks.bytes};
  code.constant_banks = module_.initial_value(memory.banks);
  kernel.parameters = memory.parameters;
  kernel.parameter_bytes = memory.parameter_bytes;
  kernel.static_shared_bytes = memory.shared_bytes;
  kernel.local_bytes = memory.stack_bytes;
  code.stack_bytes += memory.stack_bytes;
  code.unbounded_stack = memory.stack_may_grow;
}

void VariableLayout::place_parameters(Kernel& kernel) {
  Packer packer(*program_.module, "parameters", kMaxParameterBytes);
  for (const ptx::Variable& parameter : program_.kernel().parameters) {
    const FramePart part = packer.place(parameter);
    kernel.parameters.push_back({part.offset, part.bytes});
    function_scopes_.front()[parameter.name] = {StateSpace::param, part.offset, part.bytes};
  }
  kernel.parameter_bytes = packer.end();
}

// Only the variables that the kernel names take room. All unsized ones start where the dynamic part does.
void VariableLayout::place_shared(Kernel& kernel, KernelCode& code) {
  MentionMap mentions;
  for (const ptx::Function* function : program_.functions) note_symbols(*function, mentions);
  Packer packer(*program_.module, "shared memory", kSharedOffsetMask);
  ptx::Variable dynamic{.alignment = kDynamicSharedAlignment};
  std::vector<Location*> unsized;
  const auto place_all = [&](const std::vector<ptx::Variable>& variables, Scope& scope) {
    for (const ptx::Variable& variable : variables) {
      if (variable.space != StateSpace::shared || !mentions.contains(variable.name)) continue;
      Location& location = scope[variable.name] = {StateSpace::shared, 0, variable.bytes};
      if (variable.bytes != 0) {
        location.address = packer.place(variable).offset;
        continue;
      }
      if (variable.alignment > dynamic.alignment) dynamic = variable;
      unsized.push_back(&location);
    }
  };
  for (std::size_t function = 0; function < program_.functions.size(); ++function) {
    place_all(program_.functions[function]->variables, function_scopes_[function]);
  }
  place_all(program_.module->variables, module_scope_);
  if (!unsized.empty()) packer.place(dynamic);
  kernel.static_shared_bytes = code.dynamic_shared_offset = packer.end();
  for (Location* location : unsized) location->address = packer.end();
}

std::uint32_t VariableLayout::place_frame(std::uint32_t function, FunctionCode& code) {
  const ptx::Function& source = *program_.functions[function];
  code.source = &source;
  code.entry = program_.entry_segment[function];
  Packer packer(*program_.module, "local memory", kMaxLocalBytes);
  const auto place = [&](const ptx::Variable& variable) {
    const FramePart part = packer.place(variable);
    function_scopes_[function][variable.name] = {StateSpace::local, part.offset, part.bytes, !source.is_kernel};
    code.frame_alignment = std::max(code.frame_alignment, variable.alignment);
    code.frame_bytes = std::max(code.frame_bytes, packer.end());
    return part;
  };
  for (const ptx::Variable& variable : source.variables) {
    if (variable.space == StateSpace::local) place(variable);
  }
  const std::uint32_t local_bytes = packer.end();
  if (!source.is_kernel) {
    for (const ptx::Variable& parameter : source.parameters) code.parameters.push_back(place(parameter));
    for (const ptx::Variable& result : source.results) code.results.push_back(place(result));
  }
  // One call after another uses the same room.
  const std::uint32_t outgoing = packer.end();
  std::uint32_t busy_until = 0;
  for (const auto& [mentions, variable] : call_variables(source)) {
    if (mentions.first > busy_until) packer.rewind(outgoing);
    busy_until = std::max(busy_until, mentions.last);
    place(*variable);
  }
  // A call takes some room even if it has no variables, so endless recursion overflows.
  code.frame_bytes = round_up(std::max(code.frame_bytes, source.is_kernel ? 0U : 1U), 16U);
  return local_bytes;
}

void VariableLayout::size_stack(Kernel& kernel, KernelCode& code, const std::vector<std::uint32_t>& local_bytes) const {
  std::map<std::string_view, std::uint32_t> indices;
  for (std::uint32_t index = 0; index < code.functions.size(); ++index)
    indices[code.functions[index].source->name] = index;
  std::vector<std::vector<std::uint32_t>> callees(code.functions.size());
  std::vector<std::uint32_t> frame_bytes;
  for (const FunctionCode& function : code.functions) {
    std::vector<std::uint32_t>& called = callees[frame_bytes.size()];
    frame_bytes.push_back(function.frame_bytes + function.frame_alignment - 16);
    bool calls_any = false;
    for (const ptx::Instruction& instruction : function.source->instructions) {
      code.unbounded_stack =
          code.unbounded_stack || instruction.opcode == "alloca" || instruction.opcode == "stacksave";
      if (instruction.opcode != "call") continue;
      if (instruction.operands[1].kind != ptx::Operand::Kind::symbol) {
        code.unbounded_stack = true;
        if (std::exchange(calls_any, true)) continue;
        for (std::uint32_t index = 1; index < code.functions.size(); ++index) called.push_back(index);
      } else if (const auto callee = indices.find(instruction.operands[1].name); callee != indices.end()) {
        called.push_back(callee->second);
      }
    }
  }
  const DeepestChain frames(callees, frame_bytes);
  code.unbounded_stack = code.unbounded_stack || frames.recursive();
  code.has_stack = code.unbounded_stack || code.functions.size() > 1;
  code.stack_bytes = frames.bytes();
  kernel.local_bytes = DeepestChain(callees, local_bytes).bytes();
}

std::optional<Location> VariableLayout::find(std::uint32_t function, std::string_view name) const {
  for (const Scope* scope : {&function_scopes_[function], &module_scope_}) {
    if (const auto found = scope->find(name); found != scope->end()) return found->second;
  }
  if (const std::optional<Symbol> symbol = module_.symbol(name)) {
    const Address origin = symbol->space == StateSpace::constant ? module_.constant_bank().address : 0;
    return Location{symbol->space, symbol->address - origin, symbol->bytes};
  }
  if (const std::optional<Address> address = module_.function_address(name)) return Location{.address = *address};
  return std::nullopt;
}

}  // namespace warpsim::exec
