// How a stand-in library reaches the CUDA runtime, and what each of its entry points does around its work.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

// A function of the runtime that the program uses. One libcurand.so.10 serves CUDA 12 and 13, so it links neither.
#define WARPSIM_RUNTIME(name) ::warpsim::libraries::runtime_function<decltype(name)>(#name)

namespace warpsim::libraries {

// Null if the runtime has no such symbol.
void* runtime_symbol(const char* name);

template <typename Function>
Function* runtime_function(const char* name) {
  return reinterpret_cast<Function*>(runtime_symbol(name));
}

// Ends an entry point. Each library has its own code for each reason.
struct Failure {
  enum class Reason { no_handle, invalid_value, not_supported, no_memory, runtime_error, wrong_length } reason;
  std::string what{};  // for not_supported: the part of the call that is, or nothing for all of it
};

inline void require(bool condition, Failure::Reason otherwise = Failure::Reason::invalid_value) {
  if (!condition) throw Failure{otherwise};
}

[[noreturn]] inline void refuse(std::string what) { throw Failure{Failure::Reason::not_supported, std::move(what)}; }

inline void check(cudaError_t code) {
  require(code != cudaErrorMemoryAllocation, Failure::Reason::no_memory);
  require(code == cudaSuccess, Failure::Reason::runtime_error);
}

// What a pointer argument points at. Null is refused.
template <typename T>
T& at(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

struct Library {
  const char* name;
  std::array<int, 6> codes;  // for each Failure::Reason

  // Gives the code, and tells the user of what is not supported.
  [[nodiscard]] int report(const char* function, const Failure& failure) const;

  // The body of an entry point.
  template <typename Work>
  int call(const char* function, Work&& work) const noexcept {
    try {
      work();
      return 0;
    } catch (const Failure& failure) {
      return report(function, failure);
    } catch (...) {
      return report(function, {Failure::Reason::no_memory});
    }
  }
};

int device_attribute(cudaDeviceAttr attribute);

struct LaunchShape {
  std::int64_t blocks;
  int threads;
  cudaStream_t stream;
  int shared_bytes = 0;
};

// The kernels of one source file, which the build turns into an array FILE_fatbin. Each is named `prefix` and then one
// of `names`. The runtime hears of them when the first is launched, so a program pays nothing for a library that it
// only links.
class Kernels {
 public:
  Kernels(const char* fatbin, const std::string& prefix, std::initializer_list<const char*> names);

  template <typename... Arguments>
  void launch(const std::string& name, const LaunchShape& shape, const Arguments&... arguments) const {
    std::array<const void*, sizeof...(Arguments)> pointers{&arguments...};
    start(name, shape, const_cast<void**>(pointers.data()));
  }

 private:
  void start(const std::string& name, const LaunchShape& shape, void** arguments) const;

  // What nvcc puts in front of a program's device code.
  struct Wrapper {
    std::uint32_t magic = 0x466243B1, version = 1;
    const char* fatbin;
    const void* linked = nullptr;
  } wrapper_;
  std::string prefix_;
  std::vector<std::string> names_;
};

// Device memory for one call, which is freed when the stream has got that far.
class Scratch {
 public:
  Scratch(std::size_t bytes, cudaStream_t stream) : stream_(stream) {
    check(WARPSIM_RUNTIME(cudaMallocAsync)(&data_, bytes, stream));
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { WARPSIM_RUNTIME(cudaFreeAsync)(data_, stream_); }

  [[nodiscard]] void* data() const { return data_; }

 private:
  void* data_ = nullptr;
  cudaStream_t stream_;
};

// Copies in the stream's order, and waits for it.
void copy_and_wait(void* to, const void* from, std::size_t bytes, cudaStream_t stream);

inline std::int64_t blocks_for(std::int64_t items, std::int64_t each) { return (items + each - 1) / each; }

}  // namespace warpsim::libraries
