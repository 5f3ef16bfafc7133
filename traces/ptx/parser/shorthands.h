// PTX that the assembler turns into several plain instructions. So does the parser, and then neither the executor nor
// lowering needs to know of it.
#pragma once

#include "traces/ptx/module.h"
#include "traces/ptx/parser/lexer.h"

namespace warpsim::ptx {

// Until it is expanded, array[index] is an address of this name. Its elements are the array and the index.
inline constexpr std::string_view kArrayElement = "element";

struct AddedInstructions {
  std::vector<Instruction> before, after;
};

// Rewrites an instruction that has `register + number`, `array[index]`, an atomic on a vector of halves, or a 32-bit
// stack pointer. The function gets the registers that this takes.
AddedInstructions expand_shorthands(Instruction& instruction, Function& function,
                                    const std::vector<Variable>& module_variables, const Lexer& lexer);

// A kernel's `.ptr .const` parameter points into global memory. So in a module that has one, every 64-bit pointer to
// constants becomes a generic pointer.
void make_constant_pointers_generic(Module& module);

// A function's last parameter may be an array without a size. It gets the largest that any call may pass to it.
void size_open_parameters(Module& module);

}  // namespace warpsim::ptx
