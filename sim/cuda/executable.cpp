#include "sim/cuda/executable.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "sim/cuda/process.h"
#include "traces/base/elf.h"
#include "traces/base/text_file.h"

namespace warpsim::cudart {
namespace {

constexpr std::uint64_t kLargestProgram = std::uint64_t{4} << 30;
constexpr std::string_view kRuntimePrefix = "libcudart.so.";
constexpr std::string_view kLaunchFileAdvice = "or put its kernels' PTX in a launch file (docs/cuda-programs.md)";

struct ClosedLibrary {
  std::string_view prefix, name;
};
constexpr auto kClosedLibraries = std::to_array<ClosedLibrary>({{"libcudnn", "cuDNN"},
                                                                {"libcufft", "cuFFT"},
                                                                {"libcusolver", "cuSOLVER"},
                                                                {"libcusparse", "cuSPARSE"},
                                                                {"libcutensor", "cuTENSOR"},
                                                                {"libnccl", "NCCL"},
                                                                {"libnpp", "NPP"},
                                                                {"libnvjpeg", "nvJPEG"},
                                                                {"libnvinfer", "TensorRT"}});

bool is_runtime(const std::string& library) { return library.starts_with(kRuntimePrefix); }

// Everything that the program would load, as its dynamic loader lists it without running it.
std::vector<std::string> all_libraries(const std::filesystem::path& program, std::string_view loader) {
  const std::string path(loader);
  if (path.empty() || access(path.c_str(), X_OK) != 0) return {};
  std::istringstream lines(
      run_capturing({.words = {path, absolute(program)}, .variables = {{"LD_TRACE_LOADED_OBJECTS", "1"}}}).output);
  std::vector<std::string> libraries;
  for (std::string word; lines >> word;) {
    if (word.starts_with("lib")) libraries.push_back(word);
  }
  return libraries;
}

void refuse_other_libraries(const std::vector<std::string>& libraries, const std::string& name) {
  for (const ClosedLibrary& closed : kClosedLibraries) {
    const auto found = std::ranges::find_if(libraries, [&](const auto& one) { return one.starts_with(closed.prefix); });
    if (found == libraries.end()) continue;
    throw InputError(fmt::format(
        "{} needs {} ({}), a closed library whose kernels warpsim cannot run. Link without it if it is not called; "
        "otherwise record the program on a GPU with `warpsim capture`, use kernels that you have the source of "
        "(CUTLASS, CUB, Triton), {}",
        name, closed.name, *found, kLaunchFileAdvice));
  }
  if (std::ranges::any_of(libraries, [](const auto& one) { return one.starts_with("libcuda.so"); })) {
    throw InputError(fmt::format(
        "{} needs the CUDA driver API (libcuda.so), and warpsim provides only the runtime API. Link without -lcuda "
        "(cudaGetDriverEntryPointByVersion gives cuTensorMapEncodeTiled), {}",
        name, kLaunchFileAdvice));
  }
}

std::filesystem::path stand_in(const std::string& library, const std::string& name) {
  if (library != "libcudart.so.12" && library != "libcudart.so.13") {
    throw InputError(fmt::format("{} needs {}; build it with CUDA 12 or 13", name, library));
  }
  Dl_info self{};
  dladdr(&kClosedLibraries, &self);
  std::filesystem::path path = std::filesystem::absolute(self.dli_fname).parent_path() / "warpsim-cudart" / library;
  if (!exists(path)) {
    throw InputError(fmt::format(
        "{} is a CUDA program, and this warpsim has no stand-in runtime ({} is missing), because CUDA's headers were "
        "not found when it was built. Put nvcc on PATH, or set CUDA_HOME, and build warpsim again",
        name, path.string()));
  }
  return path;
}

}  // namespace

std::filesystem::path runtime_for(const std::filesystem::path& program, const std::string& name) {
  const std::string bytes = read_bytes(program, kLargestProgram);
  const ElfFile elf(bytes, name);
  if (elf.machine() == EM_CUDA) {
    throw InputError(
        fmt::format("{} is a cubin, which has no launches: give the program, or name the cubin in a launch file "
                    "(docs/launch-files.md)",
                    name));
  }
  if (elf.interpreter().empty() && elf.section(".nv_fatbin") && !elf.section(".init")) {
    throw InputError(fmt::format("{} is an object file; link it with nvcc -cudart shared", name));
  }

  std::vector<std::string> libraries = elf.needed_libraries();
  if (std::ranges::none_of(libraries, is_runtime)) {
    std::ranges::move(all_libraries(program, elf.interpreter()), std::back_inserter(libraries));
  }
  refuse_other_libraries(libraries, name);
  const std::optional<ByteReader> device_code = elf.section(".nv_fatbin");
  const auto runtime = std::ranges::find_if(libraries, is_runtime);
  if (runtime == libraries.end()) {
    throw InputError(fmt::format("{} {}; build it with nvcc -cudart shared", name,
                                 device_code ? "has the CUDA runtime linked statically, which is nvcc's default"
                                             : "does not load the CUDA runtime (libcudart.so)"));
  }
  if (elf.interpreter().empty()) throw InputError(fmt::format("{} is a library; give a program that uses it", name));
  return stand_in(*runtime, name);
}

}  // namespace warpsim::cudart
