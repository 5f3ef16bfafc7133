// The runtime's calls on libraries, which the driver's forward to. Headers before CUDA 12.8 lack them and their
// types, so they go by other names here. Trailing arguments that are not used are left out.
#pragma once

#include <driver_types.h>

#include <cstddef>

namespace warpsim::cudart {

cudaError_t library_load_data(const void** library, const void* image, const void* option_names, void** option_values,
                              unsigned options) asm("cudaLibraryLoadData");
cudaError_t library_load_file(const void** library, const char* path, const void* option_names, void** option_values,
                              unsigned options) asm("cudaLibraryLoadFromFile");
cudaError_t library_unload(const void* library) asm("cudaLibraryUnload");
cudaError_t library_get_kernel(const void** kernel, const void* library, const char* name) asm("cudaLibraryGetKernel");
cudaError_t library_count_kernels(unsigned* count, const void* library) asm("cudaLibraryGetKernelCount");
cudaError_t library_list_kernels(const void** kernels, unsigned room,
                                 const void* library) asm("cudaLibraryEnumerateKernels");
cudaError_t library_get_global(void** address, std::size_t* bytes, const void* library,
                               const char* name) asm("cudaLibraryGetGlobal");

}  // namespace warpsim::cudart
