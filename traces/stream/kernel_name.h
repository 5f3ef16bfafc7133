// Kernel names as people write them.
#pragma once

#include <string>
#include <string_view>

namespace warpsim {

// "void scale<4>(float*, int)" for "_Z5scaleILi4EEvPfi". A name that is not mangled comes back as it is.
std::string demangled(std::string_view symbol);

// "scale<4>": without the return type and the parameters.
std::string short_kernel_name(std::string_view symbol);

}  // namespace warpsim
