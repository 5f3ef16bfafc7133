// Device code that a program loads as it runs. The runtime's libraries, and the driver's libraries and modules, are
// all this one thing, and their kernels can be launched through either API.
#pragma once

#include <set>
#include <string>

#include "tools/cudart/client/connection.h"

namespace warpsim::cudart {

// Its address is its handle.
struct Library {
  Handle module = 0;
  std::set<std::string, std::less<>> kernels;  // the address of a name is the kernel's handle
};

// The options of the JIT compiler that have an effect, from the program's two arrays.
class JitOptions {
 public:
  JitOptions(unsigned count, const void* names, void** values);

  // PTX text gets the limit on registers.
  [[nodiscard]] std::string applied_to(std::string image) const;
  // Writes the program's log of errors, and ends the call.
  [[noreturn]] void fail(const Message& log, cudaError_t code) const;

 private:
  std::uint64_t max_registers_ = 0;
  std::span<char> error_log_;
};

// A fatbin or cubin tells its size, and PTX ends with a zero.
std::string image_at(const void* first);
std::string image_in_file(const char* path);

const Library* load_library(const std::string& image, const JitOptions& options);
void unload_library(const void* handle);
const Library& library_at(const void* handle);
const Library& library_of_kernel(const void* kernel);

}  // namespace warpsim::cudart
