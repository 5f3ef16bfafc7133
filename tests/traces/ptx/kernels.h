// Small kernels for tests, written without their declarations.
#pragma once

#include <string>
#include <vector>

#include "traces/ptx/lowering/kernel.h"

namespace warpsim::ptx::test {

inline constexpr unsigned kVolta = 70, kHopper = 90;

// The kernel `k`. On entry %r0 is the thread's index, %r1 a parameter, %rd0 a global address that differs from lane
// to lane, %rd1 one that does not, and %r2 the address of an aligned shared array. `body` starts on line 10.
std::string kernel_text(const std::string& body, const std::string& directives = "");
std::shared_ptr<const Program> program_of(const std::string& text);
std::shared_ptr<const LoweredKernel> lowered(const std::string& body, unsigned architecture = kHopper);

std::string repeated(const std::string& text, unsigned times);  // with each # replaced by 4 times the count so far
std::vector<Op> ops_of(const LoweredKernel& kernel);
std::vector<std::string> opcodes_of(const LoweredKernel& kernel);
// Of the ops whose opcodes start with `prefix`.
std::size_t count_of(const LoweredKernel& kernel, std::string_view prefix);
std::size_t first_of(const LoweredKernel& kernel, std::string_view prefix);
std::size_t last_of(const LoweredKernel& kernel, std::string_view prefix);

}  // namespace warpsim::ptx::test
