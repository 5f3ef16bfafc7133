#include "tools/libraries/common/runtime.h"

#include <dlfcn.h>

#include <algorithm>
#include <climits>
#include <cstdio>

namespace warpsim::libraries {
namespace {

// The runtime that is loaded already, or else the stand-in beside this library.
void* open_runtime() {
  for (const char* name : {"libcudart.so.13", "libcudart.so.12"}) {
    if (void* const loaded = dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) return loaded;
  }
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(open_runtime), &self);
  const std::string path = self.dli_fname;
  return dlopen((path.substr(0, path.rfind('/') + 1) + "libcudart.so.13").c_str(), RTLD_LAZY);
}

}  // namespace

void* runtime_symbol(const char* name) {
  static void* const kRuntime = open_runtime();
  require(kRuntime != nullptr, Failure::Reason::no_handle);
  return dlsym(kRuntime, name);
}

int Library::report(const char* function, const Failure& failure) const {
  if (failure.reason == Failure::Reason::not_supported) {
    const std::string message = std::string(function) + (failure.what.empty() ? "" : " with " + failure.what) +
                                " is not in warpsim's stand-in for " + name +
                                ", so the program was given an error. To simulate the real library, record the "
                                "program on a GPU with `warpsim capture`";
    if (const auto warn = runtime_function<void(const char*)>("__cudaWarnThroughWarpsim")) {
      warn(message.c_str());
    } else {
      static_cast<void>(std::fprintf(stderr, "%s\n", message.c_str()));
    }
  }
  return codes.at(static_cast<std::size_t>(failure.reason));
}

int device_attribute(cudaDeviceAttr attribute) {
  int device = 0, value = 0;
  check(WARPSIM_RUNTIME(cudaGetDevice)(&device));
  check(WARPSIM_RUNTIME(cudaDeviceGetAttribute)(&value, attribute, device));
  return value;
}

// These are the calls that nvcc writes into every program. The address of a kernel's name stands for the kernel.
Kernels::Kernels(const char* fatbin, const std::string& prefix, std::initializer_list<const char*> names)
    : wrapper_{.fatbin = fatbin}, prefix_(prefix) {
  for (const char* name : names) names_.push_back(prefix + name);
  using Register = void(void**, const void*, const char*, const char*, int, void*, void*, void*, void*, void*);
  void** const module = runtime_function<void**(void*)>("__cudaRegisterFatBinary")(&wrapper_);
  for (const std::string& name : names_) {
    runtime_function<Register>("__cudaRegisterFunction")(module, &name, name.c_str(), name.c_str(), -1, nullptr,
                                                         nullptr, nullptr, nullptr, nullptr);
  }
  runtime_function<void(void**)>("__cudaRegisterFatBinaryEnd")(module);
}

void Kernels::start(const std::string& name, const LaunchShape& shape, void** arguments) const {
  if (shape.blocks == 0) return;
  const auto kernel = std::ranges::find(names_, prefix_ + name);
  if (kernel == names_.end()) refuse("elements of type " + name);
  if (shape.blocks > INT_MAX) refuse("more elements than one grid can hold");
  if (shape.shared_bytes != 0) {
    check(WARPSIM_RUNTIME(cudaFuncSetAttribute)(&*kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                                shape.shared_bytes));
  }
  check(WARPSIM_RUNTIME(cudaLaunchKernel)(&*kernel, dim3(static_cast<unsigned>(shape.blocks)), dim3(shape.threads),
                                          arguments, shape.shared_bytes, shape.stream));
}

void copy_and_wait(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  check(WARPSIM_RUNTIME(cudaMemcpyAsync)(to, from, bytes, cudaMemcpyDefault, stream));
  check(WARPSIM_RUNTIME(cudaStreamSynchronize)(stream));
}

}  // namespace warpsim::libraries
