// Kernel names as people write them.
#pragma once

#include <array>
#include <string>
#include <string_view>

namespace warpsim {

// "void scale<4>(float*, int)" for "_Z5scaleILi4EEvPfi". A name that is not mangled comes back as it is.
std::string demangled(std::string_view symbol);

// "scale<4>": without the return type and the parameters.
std::string short_kernel_name(std::string_view symbol);

// The names that a user may know a kernel by, the most exact first: mangled, "void a::f<4>(int)", "a::f<4>", "a::f",
// "f".
using KernelSpellings = std::array<std::string, 5>;
KernelSpellings spellings_of(std::string_view symbol);

}  // namespace warpsim
