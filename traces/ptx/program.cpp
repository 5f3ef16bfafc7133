#include "traces/ptx/program.h"

#include <fmt/format.h>

#include <unordered_set>

#include "traces/base/error.h"
#include "traces/ptx/machine_code.h"
#include "traces/ptx/segments.h"

namespace warpsim::ptx {
namespace {

const Function& find_kernel(const Module& module, std::string_view name) {
  const Function* kernel = module.find_function(name);
  if (kernel != nullptr && kernel->is_kernel && kernel->has_body) return *kernel;
  constexpr std::size_t kMostListed = 12;
  std::vector<std::string_view> names;
  for (const Function& function : module.functions) {
    if (function.is_kernel && function.has_body && names.size() <= kMostListed) {
      names.push_back(names.size() < kMostListed ? std::string_view(function.name) : "...");
    }
  }
  if (names.empty()) throw InputError(fmt::format("{}: there is no kernel '{}', nor any other", module.name, name));
  throw InputError(fmt::format("{}: there is no kernel '{}'; it has {}", module.name, name, fmt::join(names, ", ")));
}

class CallClosure {
 public:
  CallClosure(const Module& module, const Function& kernel) : module_(module), functions_{&kernel} {}

  std::vector<const Function*> find() {
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way
    for (std::size_t index = 0; index < functions_.size(); ++index) add_callees(*functions_[index]);
    return functions_;
  }

 private:
  void add_callees(const Function& caller) {
    if (!caller.error.empty()) throw InputError(caller.error);
    for (const Instruction& instruction : caller.instructions) {
      if (instruction.opcode != "call") continue;
      if (instruction.operands[1].kind == Operand::Kind::symbol) {
        add(instruction.operands[1].name);
      } else if (!has_indirect_call_) {
        has_indirect_call_ = true;
        add_all_with_address_taken();
      }
    }
  }

  void add_all_with_address_taken() {
    for (const Variable& variable : module_.variables) {
      for (const Variable::Pointer& pointer : variable.pointers) add(pointer.symbol);
    }
    for (const Function& function : module_.functions) {
      for (const Instruction& instruction : function.instructions) {
        if (instruction.opcode == "call") continue;
        for (const Operand& operand : instruction.operands) {
          if (operand.kind == Operand::Kind::symbol) add(operand.name);
        }
      }
    }
  }

  // Functions with no body (printf, malloc) are the executor's to provide or refuse.
  void add(std::string_view name) {
    const Function* function = module_.find_function(name);
    if (function == nullptr || !function->has_body || function->is_kernel) return;
    if (added_.insert(function).second) functions_.push_back(function);
  }

  const Module& module_;
  std::vector<const Function*> functions_;
  std::unordered_set<const Function*> added_;
  bool has_indirect_call_ = false;
};

}  // namespace

std::shared_ptr<const Program> build_program(std::shared_ptr<const Module> module, std::string_view kernel) {
  if (module->machine) module = module->machine->translate(find_kernel(*module, kernel).name);
  auto program = std::make_shared<Program>();
  program->functions = CallClosure(*module, find_kernel(*module, kernel)).find();
  program->module = std::move(module);
  for (std::uint32_t index = 0; index < program->functions.size(); ++index) append_segments(*program, index);
  return program;
}

}  // namespace warpsim::ptx
