#include "tools/cudart/client/libraries.h"

#include <cuda.h>
#include <elf.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <list>

#include "tools/cudart/client/registry.h"

namespace warpsim::cudart {
namespace {

std::list<Library>& libraries() {
  static auto* const kLibraries = new std::list<Library>;  // never destroyed: static destructors may unload
  return *kLibraries;
}

template <typename T>
T read_at(const char* place) {
  return from_bytes<T>(std::as_bytes(std::span(place, sizeof(T))));
}

// The tables of sections and of segments come last.
std::size_t cubin_bytes(const char* first) {
  const auto header = read_at<Elf64_Ehdr>(first);
  return std::max(header.e_shoff + std::size_t{header.e_shnum} * header.e_shentsize,
                  header.e_phoff + std::size_t{header.e_phnum} * header.e_phentsize);
}

bool is_ptx(std::string_view image) { return !image.starts_with("\177ELF") && !image.starts_with("\x50\xed\x55\xba"); }

}  // namespace

JitOptions::JitOptions(unsigned count, const void* names, void** values) {
  require(count == 0 || (names != nullptr && values != nullptr));
  const auto value_of = [&](CUjit_option name) -> void** {
    const std::span all(static_cast<const CUjit_option*>(names), count);
    const auto found = std::ranges::find(all, name);
    return found == all.end() ? nullptr : values + (found - all.begin());
  };
  // A number is in the place of a pointer, and only its low half need be set.
  const auto number_in = [](void** value) { return value == nullptr ? 0U : static_cast<unsigned>(number_of(*value)); };
  const auto empty_log = [&](CUjit_option buffer, CUjit_option size) {
    if (value_of(buffer) == nullptr || *value_of(buffer) == nullptr || number_in(value_of(size)) == 0)
      return std::span<char>();
    const std::span log(static_cast<char*>(*value_of(buffer)), number_in(value_of(size)));
    log.front() = '\0';
    return log;
  };
  max_registers_ = number_in(value_of(CU_JIT_MAX_REGISTERS));
  empty_log(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES);
  error_log_ = empty_log(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  if (void** milliseconds = value_of(CU_JIT_WALL_TIME)) *milliseconds = nullptr;
}

std::string JitOptions::applied_to(std::string image) const {
  if (max_registers_ != 0 && is_ptx(image))
    image += std::string(kRegisterLimitMark) + std::to_string(max_registers_) + '\n';
  return image;
}

void JitOptions::fail(const Message& log, cudaError_t code) const {
  if (!error_log_.empty()) {
    const std::size_t length = std::min(log.body.size(), error_log_.size() - 1);
    std::memcpy(error_log_.data(), log.body.data(), length);
    error_log_[length] = '\0';
  }
  ask(Warn{}, log.body);
  throw Failure{code};
}

std::string image_at(const void* first) {
  const char* const bytes = &at(static_cast<const char*>(first));
  const std::string_view start(bytes, strnlen(bytes, 4));
  if (start == "\xb1\x43\x62\x46") return image_at(read_at<const void*>(bytes + 8));  // nvcc's wrapper of a fatbin
  if (start == "\177ELF") return {bytes, cubin_bytes(bytes)};
  if (is_ptx(start)) return bytes;
  return {bytes, read_at<std::uint16_t>(bytes + 6) + read_at<std::uint64_t>(bytes + 8)};  // its header, and the rest
}

std::string image_in_file(const char* path) {
  std::ifstream file(&at(path), std::ios::binary);
  require(file.is_open(), cudaErrorFileNotFound);
  return {std::istreambuf_iterator<char>(file), {}};
}

const Library* load_library(const std::string& image, const JitOptions& options) {
  const Message answer = ask(LoadImage{}, bytes_of_text(options.applied_to(image)));
  if (answer.value == 0) options.fail(answer, is_ptx(image) ? cudaErrorInvalidPtx : cudaErrorInvalidKernelImage);
  Library& library = libraries().emplace_back(Library{answer.value, {}});
  const std::vector<char> names = items_in<char>(answer);
  for (const char* name = names.data(); name != names.data() + names.size(); name += std::strlen(name) + 1) {
    const std::string& kernel = *library.kernels.emplace(name).first;
    add_loaded_kernel(&kernel, library.module, kernel);
  }
  return &library;
}

const Library& library_at(const void* handle) {
  const auto found = std::ranges::find(libraries(), handle, [](const Library& one) -> const void* { return &one; });
  require(found != libraries().end(), cudaErrorInvalidResourceHandle);
  return *found;
}

const Library& library_of_kernel(const void* kernel) {
  const std::string& name = kernel_at(kernel).name;
  const auto found = std::ranges::find_if(libraries(), [&](const Library& library) {
    return library.kernels.contains(name) && &*library.kernels.find(name) == kernel;
  });
  if (found == libraries().end()) unsupported("finding the module of a kernel that is compiled into the program");
  return *found;
}

void unload_library(const void* handle) {
  const Library& library = library_at(handle);
  ask(UnloadModule{library.module});
  for (const std::string& kernel : library.kernels) remove_loaded_kernel(&kernel);
  libraries().remove_if([&](const Library& one) { return &one == handle; });
}

}  // namespace warpsim::cudart
