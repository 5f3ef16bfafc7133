// Modules, libraries and the linker.
#include <list>

#include "tools/cudart/client/libraries.h"
#include "tools/cudart/client/library_calls.h"
#include "tools/driver/api/entry.h"

namespace warpsim::cudart {
namespace {

cudaError_t load_module(const void** module, const void* image, unsigned options, const void* names, void** values) {
  return library_load_data(module, image, names, values, options);
}

cudaError_t load_module_data(const void** module, const void* image) {
  return library_load_data(module, image, nullptr, nullptr, 0);
}

cudaError_t load_module_file(const void** module, const char* path) {
  return library_load_file(module, path, nullptr, nullptr, 0);
}

void get_module_of_library(const void** module, const void* library) { at(module) = &library_at(library); }
void get_module_of_kernel(const void** module, const void* kernel) { at(module) = &library_of_kernel(kernel); }
void get_loading_mode(CUmoduleLoadingMode* mode) { at(mode) = CU_MODULE_LAZY_LOADING; }

struct Link {
  JitOptions options;
  std::string inputs{};  // as LinkImages takes them
  std::string output{};
};

std::list<Link>& links() {
  static auto* const kLinks = new std::list<Link>;
  return *kLinks;
}

Link& link_at(const void* handle) {
  const auto found = std::ranges::find(links(), handle, [](const Link& one) -> const void* { return &one; });
  require(found != links().end(), CUDA_ERROR_INVALID_HANDLE);
  return *found;
}

void create_link(unsigned options, const void* names, void** values, Link** link) {
  at(link) = &links().emplace_back(Link{{options, names, values}});
}

void add_to_link(const void* link, CUjitInputType type, const char* bytes, std::size_t size) {
  if (type > CU_JIT_INPUT_LIBRARY) unsupported("linking NVVM's intermediate code");
  const std::uint64_t count = size;
  link_at(link).inputs.append(reinterpret_cast<const char*>(&count), sizeof(count)).append(&at(bytes), size);
}

// warpsim has the functions of the device's runtime itself.
void add_file_to_link(const void* link, CUjitInputType type, const char* path) {
  if (std::string_view(&at(path)).ends_with("libcudadevrt.a")) return;
  const std::string image = image_in_file(path);
  add_to_link(link, type, image.data(), image.size());
}

// Where all inputs have PTX, so has the output, which is as good for loading.
void complete_link(const void* handle, void** image, std::size_t* size) {
  Link& link = link_at(handle);
  const Message answer = ask(LinkImages{}, bytes_of_text(link.inputs));
  if (answer.value == 0) link.options.fail(answer, cudaErrorInvalidPtx);
  link.output = link.options.applied_to({reinterpret_cast<const char*>(answer.body.data()), answer.body.size()});
  at(image) = link.output.data();
  if (size != nullptr) *size = link.output.size() + 1;
}

void destroy_link(const void* handle) {
  links().remove_if([link = &link_at(handle)](const Link& one) { return &one == link; });
}

}  // namespace

WARPSIM_DRIVER(cuModuleLoad, context, load_module_file);
WARPSIM_DRIVER(cuModuleLoadData, context, load_module_data);
WARPSIM_DRIVER(cuModuleLoadDataEx, context, load_module);
WARPSIM_DRIVER(cuModuleLoadFatBinary, context, load_module_data);
WARPSIM_DRIVER(cuModuleUnload, start, library_unload);
WARPSIM_DRIVER(cuModuleGetFunction, start, library_get_kernel);
WARPSIM_DRIVER(cuModuleGetFunctionCount, start, library_count_kernels);
WARPSIM_DRIVER(cuModuleEnumerateFunctions, start, library_list_kernels);
WARPSIM_DRIVER(cuModuleGetGlobal_v2, context, library_get_global);
WARPSIM_DRIVER(cuModuleGetLoadingMode, start, get_loading_mode);
WARPSIM_DRIVER(cuFuncGetModule, start, get_module_of_kernel);

WARPSIM_DRIVER(cuLibraryLoadData, start, library_load_data);
WARPSIM_DRIVER(cuLibraryLoadFromFile, start, library_load_file);
WARPSIM_DRIVER(cuLibraryUnload, start, library_unload);
WARPSIM_DRIVER(cuLibraryGetKernel, start, library_get_kernel);
WARPSIM_DRIVER(cuLibraryGetKernelCount, start, library_count_kernels);
WARPSIM_DRIVER(cuLibraryEnumerateKernels, start, library_list_kernels);
WARPSIM_DRIVER(cuLibraryGetGlobal, context, library_get_global);
WARPSIM_DRIVER(cuLibraryGetModule, context, get_module_of_library);
WARPSIM_DRIVER(cuKernelGetLibrary, start, get_module_of_kernel);

WARPSIM_DRIVER(cuLinkCreate, context, create_link);
WARPSIM_DRIVER(cuLinkCreate_v2, context, create_link);
WARPSIM_DRIVER(cuLinkAddData, start, add_to_link);
WARPSIM_DRIVER(cuLinkAddData_v2, start, add_to_link);
WARPSIM_DRIVER(cuLinkAddFile, start, add_file_to_link);
WARPSIM_DRIVER(cuLinkAddFile_v2, start, add_file_to_link);
WARPSIM_DRIVER(cuLinkComplete, start, complete_link);
WARPSIM_DRIVER(cuLinkDestroy, start, destroy_link);

}  // namespace warpsim::cudart
