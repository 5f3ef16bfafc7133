#include "sim/cuda/executable.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include "sim/cuda/process.h"
#include "sim/cuda/stand_ins.h"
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
  for (const std::string& library : libraries) {
    const bool needs_stand_in = library.starts_with("libcublas") || library.starts_with("libcurand");
    if (!needs_stand_in || exists(stand_in_folder(name) / library)) continue;
    throw InputError(fmt::format(
        "{} needs {}, and this warpsim has no stand-in for it. There are stand-ins for CUDA 12 and 13, if nvcc is on "
        "PATH when warpsim is built (docs/stand-in-libraries.md)",
        name, library));
  }
  for (const ClosedLibrary& closed : kClosedLibraries) {
    const auto found = std::ranges::find_if(libraries, [&](const auto& one) { return one.starts_with(closed.prefix); });
    if (found == libraries.end()) continue;
    throw InputError(fmt::format(
        "{} needs {} ({}), a closed library whose kernels warpsim cannot run. Link without it if it is not called; "
        "otherwise record the program on a GPU with `warpsim capture`, use kernels that you have the source of "
        "(CUTLASS, CUB, Triton), {}",
        name, closed.name, *found, kLaunchFileAdvice));
  }
}

// Its functions are redirected by their names.
void require_symbols(const ElfFile& elf, const std::string& name) {
  const auto is_of_runtime = [](const ElfFile::Symbol& symbol) { return symbol.name == "__cudaRegisterFatBinary"; };
  if (elf.section(".symtab") && std::ranges::any_of(elf.symbols(), is_of_runtime)) return;
  throw InputError(
      fmt::format("{} has the CUDA runtime linked statically, and is stripped; build it without -s or strip, or with "
                  "nvcc -cudart shared",
                  name));
}

}  // namespace

std::string head_of_file(const std::filesystem::path& path) {
  std::error_code ignored;
  std::array<char, 4> head{};
  if (is_regular_file(path, ignored)) std::ifstream(path, std::ios::binary).read(head.data(), head.size());
  return {head.begin(), std::ranges::find(head, '\0')};
}

bool uses_cuda(const std::filesystem::path& program, const std::string& name) {
  if (head_of_file(program).starts_with("#!")) return false;
  const std::string bytes = read_bytes(program, kLargestProgram);
  const ElfFile elf(bytes, name);
  if (elf.machine() == EM_CUDA) {
    throw InputError(
        fmt::format("{} is a cubin, which has no launches: give the program, or name the cubin in a launch file "
                    "(docs/launch-files.md)",
                    name));
  }
  if (elf.interpreter().empty() && elf.section(".nv_fatbin") && !elf.section(".init")) {
    throw InputError(fmt::format("{} is an object file; link it with nvcc", name));
  }

  std::vector<std::string> libraries = elf.needed_libraries();
  if (std::ranges::none_of(libraries, is_runtime)) {
    std::ranges::move(all_libraries(program, elf.interpreter()), std::back_inserter(libraries));
  }
  refuse_other_libraries(libraries, name);
  const bool has_device_code = elf.section(".nv_fatbin").has_value();
  const auto runtime = std::ranges::find_if(libraries, is_runtime);
  if (elf.interpreter().empty() && (has_device_code || runtime != libraries.end()))
    throw InputError(fmt::format("{} is a library, or is linked with -static; give a program that is not", name));
  if (runtime == libraries.end()) {
    if (has_device_code) require_symbols(elf, name);
    return has_device_code || std::ranges::count(libraries, "libcuda.so.1") > 0;
  }
  if (*runtime != "libcudart.so.12" && *runtime != "libcudart.so.13")
    throw InputError(fmt::format("{} needs {}; build it with CUDA 12 or 13", name, *runtime));
  return true;
}

}  // namespace warpsim::cudart
