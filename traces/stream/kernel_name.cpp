#include "traces/stream/kernel_name.h"

#include <cxxabi.h>

#include <cstdlib>

namespace warpsim {

std::string demangled(std::string_view symbol) {
  std::string name(symbol);
  if (!symbol.starts_with("_Z")) return name;
  if (char* const text = abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr)) {
    name = text;
    std::free(text);
  }
  return name;
}

std::string short_kernel_name(std::string_view symbol) {
  std::string name = demangled(symbol);
  if (name.starts_with("void ")) name.erase(0, name.find(' ') + 1);
  if (!name.ends_with(')')) return name;
  int depth = 0;
  for (std::size_t at = name.size(); at-- > 1;) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) return name.substr(0, at);
  }
  return name;
}

}  // namespace warpsim
