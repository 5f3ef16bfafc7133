#include "tools/cudart/client/library_calls.h"

#include "tools/cudart/client/libraries.h"

namespace warpsim::cudart {

cudaError_t library_load_data(const void** library, const void* image, const void* option_names, void** option_values,
                              unsigned options) {
  return api([&] { at(library) = load_library(image_at(image), {options, option_names, option_values}); });
}

cudaError_t library_load_file(const void** library, const char* path, const void* option_names, void** option_values,
                              unsigned options) {
  return api([&] { at(library) = load_library(image_in_file(path), {options, option_names, option_values}); });
}

cudaError_t library_unload(const void* library) {
  return api([&] { unload_library(library); });
}

cudaError_t library_get_kernel(const void** kernel, const void* library, const char* name) {
  return api([&] {
    const auto& kernels = library_at(library).kernels;
    const auto found = kernels.find(&at(name));
    require(found != kernels.end(), cudaErrorSymbolNotFound);
    at(kernel) = &*found;
  });
}

cudaError_t library_count_kernels(unsigned* count, const void* library) {
  return api([&] { at(count) = static_cast<unsigned>(library_at(library).kernels.size()); });
}

cudaError_t library_list_kernels(const void** kernels, unsigned room, const void* library) {
  return api([&] {
    require(kernels != nullptr);
    unsigned listed = 0;
    for (const std::string& kernel : library_at(library).kernels) {
      if (listed < room) kernels[listed++] = &kernel;
    }
  });
}

cudaError_t library_get_global(void** address, std::size_t* bytes, const void* library, const char* name) {
  return api([&] {
    try {
      const auto facts = ask_for<SymbolFacts>(FindSymbol{library_at(library).module}, bytes_of_text(&at(name)));
      if (address != nullptr) *address = pointer_to(facts.address);
      if (bytes != nullptr) *bytes = facts.bytes;
    } catch (const Failure& failure) {
      throw Failure{failure.code == cudaErrorInvalidSymbol ? cudaErrorSymbolNotFound : failure.code};
    }
  });
}

}  // namespace warpsim::cudart
