#include "traces/stream/kernel_name.h"

#include <cxxabi.h>

#include <algorithm>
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
  // Numba puts a long hash of its options into such tags.
  for (std::size_t tag = name.find("[abi:"); tag != std::string::npos; tag = name.find("[abi:", tag)) {
    name.erase(tag, std::min(name.find(']', tag), name.size()) + 1 - tag);
  }
  if (!name.ends_with(')')) return name;
  int depth = 0;
  for (std::size_t at = name.size(); at-- > 1;) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) return name.substr(0, at);
  }
  return name;
}

KernelSpellings spellings_of(std::string_view symbol) {
  const std::string name = short_kernel_name(symbol);
  const std::string bare = name.substr(0, name.find('<'));
  return {std::string(symbol), demangled(symbol), name, bare, bare.substr(bare.rfind(':') + 1)};
}

}  // namespace warpsim
