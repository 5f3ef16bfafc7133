// Finding the driver's functions by name.
#include <dlfcn.h>

#include <algorithm>
#include <string>

#include "tools/driver/api/entry.h"

namespace warpsim::cudart {
namespace {

// Forms whose arguments changed so lately that programs still ask for the earlier ones, each with its first release.
constexpr auto kLateForms = std::to_array<std::pair<std::string_view, int>>({
    {"cuCtxCreate_v3", 11040},
    {"cuCtxCreate_v4", 12050},
    {"cuCtxGetDevice_v2", 13000},
    {"cuCtxSynchronize_v2", 13000},
    {"cuGetProcAddress_v2", 12000},
    {"cuGraphAddDependencies_v2", 12030},
    {"cuGraphAddKernelNode_v2", 12000},
    {"cuGraphAddNode_v2", 12030},
    {"cuGraphExecKernelNodeSetParams_v2", 12000},
    {"cuGraphExecUpdate_v2", 12000},
    {"cuGraphGetEdges_v2", 12030},
    {"cuGraphKernelNodeGetParams_v2", 12000},
    {"cuGraphKernelNodeSetParams_v2", 12000},
    {"cuGraphNodeGetDependencies_v2", 12030},
    {"cuGraphNodeGetDependentNodes_v2", 12030},
    {"cuGraphRemoveDependencies_v2", 12030},
    {"cuMemAdvise_v2", 12020},
    {"cuMemPrefetchAsync_v2", 12020},
    {"cuStreamGetCaptureInfo_v2", 11030},
    {"cuStreamGetCaptureInfo_v3", 12030},
    {"cuStreamGetCtx_v2", 12050},
    {"cuStreamUpdateCaptureDependencies_v2", 12030},
});

void* newest_form(const std::string& name, int version, bool own_stream) {
  static void* const kSelf = dlopen("libcuda.so.1", RTLD_NOW);
  for (const char* revision : {"_v4", "_v3", "_v2", ""}) {
    const std::string form = name + revision;
    const auto is_too_new = [&](const auto& late) { return late.first == form && late.second > version; };
    if (std::ranges::any_of(kLateForms, is_too_new)) continue;
    for (const std::string_view suffix : {"_ptsz", "_ptds", ""}) {
      if (!own_stream && !suffix.empty()) continue;
      if (void* found = dlsym(kSelf, (form + suffix.data()).c_str())) return found;
    }
  }
  dlerror();  // the program should not find our misses
  return nullptr;
}

void find_function(const char* name, void** function, int version, cuuint64_t flags,
                   CUdriverProcAddressQueryResult* result) {
  const bool own_stream = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  const bool is_drivers = std::string_view(&at(name)).starts_with("cu") && !std::string_view(name).starts_with("cuda");
  at(function) = is_drivers ? newest_form(name, version, own_stream) : nullptr;
  if (result != nullptr)
    *result = *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
}

void find_function_or_fail(const char* name, void** function, int version, cuuint64_t flags) {
  find_function(name, function, version, flags, nullptr);
  require(*function != nullptr, CUDA_ERROR_NOT_FOUND);
}

}  // namespace

WARPSIM_DRIVER(cuGetProcAddress, nothing, find_function_or_fail);
WARPSIM_DRIVER(cuGetProcAddress_v2, nothing, find_function);

// NVIDIA's own runtime and libraries ask for these undocumented tables before anything else, so this is where one that
// was not replaced shows itself.
extern "C" CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*which*/) {
  Dl_info caller{};
  const std::string file = dladdr(__builtin_return_address(0), &caller) != 0 ? caller.dli_fname : "a library";
  // The compilers ask too, and work as well without.
  const auto is_caller = [&](const char* library) { return file.find(library) != std::string::npos; };
  if (std::ranges::any_of(std::array{"libnvrtc", "libnvJitLink", "libnvvm"}, is_caller))
    return CUDA_ERROR_NOT_SUPPORTED;
  return driver_call(Needs::nothing, false, [&] {
    ask(Warn{},
        bytes_of_text(file + " needs the driver's private tables, which warpsim lacks. If it is your own, it has the "
                             "CUDA runtime linked statically and is stripped: build it without -s or strip, or with "
                             "nvcc -cudart shared. If it is a closed library, use `warpsim capture` on a real GPU"));
    throw Failure{cudaErrorNotSupported};
  });
}

}  // namespace warpsim::cudart
