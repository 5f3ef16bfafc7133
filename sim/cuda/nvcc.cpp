#include "sim/cuda/nvcc.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "sim/cuda/build_cache.h"
#include "sim/cuda/compilation.h"
#include "sim/cuda/process.h"
#include "sim/cuda/toolkit.h"
#include "traces/base/error.h"

namespace warpsim::cudart {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr unsigned kHopper = 90;

// What nvcc, the host's compiler and the linker take from the environment.
constexpr std::array kBuildVariables{
    "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN",  "INCLUDES",      "SYSTEM_INCLUDES",
    "LIBRARIES",          "CUDAFE_FLAGS",      "PTXAS_FLAGS", "CPATH",         "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH", "LIBRARY_PATH",      "LD_RUN_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX",
    "SOURCE_DATE_EPOCH"};

bool has_flag(const Words& flags, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(flags, [&](const std::string& flag) {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return flag.starts_with(prefix); });
  });
}

// The user's flags, after the defaults that they do not replace.
Words with_defaults(const Words& flags) {
  Words words;
  if (!has_flag(flags, {"-O", "--optimize"})) words.emplace_back("-O2");
  if (!has_flag(flags, {"-std", "--std"})) words.emplace_back("-std=c++17");
  if (!has_flag(flags, {"-G", "--device-debug", "-lineinfo", "--generate-line-info"})) words.emplace_back("-lineinfo");
  if (!has_flag(flags, {"-cudart", "--cudart"})) words.emplace_back("-cudart=shared");
  words.emplace_back("-Wno-deprecated-gpu-targets");
  words.insert(words.end(), flags.begin(), flags.end());
  return words;
}

std::vector<unsigned> targets_of(const fs::path& nvcc) {
  constexpr std::string_view kPrefix = "compute_";
  std::istringstream lines(run_tool({nvcc}, {"--list-gpu-arch"}, ""));
  std::vector<unsigned> targets;
  for (std::string word; lines >> word;) {
    if (word.starts_with(kPrefix)) targets.push_back(static_cast<unsigned>(std::stoul(word.substr(kPrefix.size()))));
  }
  if (targets.empty()) throw InputError(fmt::format("{} does not work: --list-gpu-arch gave nothing", nvcc.string()));
  std::ranges::sort(targets);
  return targets;
}

// Machine code is built only if the GPU could run it.
std::string target_flag(unsigned target, unsigned architecture) {
  const std::string name = fmt::format("{}{}", target, target == kHopper ? "a" : "");
  return fmt::format("-gencode=arch=compute_{0},code=[{1}compute_{0}]", name,
                     target / 10 == architecture / 10 && target <= architecture ? fmt::format("sm_{},", name) : "");
}

// The GPU's own target, or the nearest that nvcc has. Then Hopper's, since a source that uses newer intrinsics can
// still run, or be refused with the name of the missing unit.
std::vector<Words> target_attempts(const fs::path& nvcc, const Words& flags, unsigned architecture) {
  if (has_flag(flags, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"})) return {{}};
  const std::vector<unsigned> targets = targets_of(nvcc);
  const auto newer = std::ranges::upper_bound(targets, std::min(architecture, kHopper));
  const unsigned target = newer == targets.begin() ? *newer : *std::prev(newer);
  std::vector<Words> attempts{{target_flag(target, architecture)}};
  if (target < kHopper) attempts.push_back({target_flag(kHopper, architecture)});
  return attempts;
}

// Everything that decides a build, apart from the files that it reads.
std::string recipe_of(const fs::path& nvcc, const fs::path& source, const Words& flags, unsigned architecture) {
  Words parts{version_of(nvcc), std::to_string(architecture), source, flags.empty() ? "" : fs::current_path()};
  Words tools{"gcc", "g++", "ld", environment_variable("NVCC_CCBIN")};
  for (const std::string& flag : with_defaults(flags)) {
    if (has_flag({parts.back(), flag}, {"-ccbin", "--compiler-bindir"}))
      tools.push_back(flag.substr(flag.find('=') + 1));
    parts.push_back(flag);
  }
  for (const char* variable : kBuildVariables) parts.push_back(environment_variable(variable));
  for (const std::string& name : tools) {
    if (const std::optional<fs::path> tool = find_on_path(name)) parts.push_back(version_of(*tool));
  }
  return fmt::format("{}", fmt::join(parts, std::string_view("\0", 1)));
}

// The first that knows the architecture, or else the first.
fs::path nvcc_for(const fs::path& source, unsigned architecture = kHopper) {
  const std::vector<fs::path> all = find_tools("nvcc");
  const auto knows = [&](const fs::path& nvcc) { return std::ranges::binary_search(targets_of(nvcc), architecture); };
  if (const auto best = all.size() > 1 ? std::ranges::find_if(all, knows) : all.end(); best != all.end()) return *best;
  if (!all.empty()) return all.front();
  throw InputError(fmt::format(
      "{}: compiling it needs nvcc, which was not found. Put it on PATH or name it in WARPSIM_NVCC; or run a "
      "program built elsewhere, or a launch file",
      source.string()));
}

CompiledProgram compile_with(const fs::path& nvcc, const fs::path& source, const Words& flags, unsigned architecture) {
  const fs::path real = canonical(source);
  return cached_build(source.stem(), recipe_of(nvcc, real, flags, architecture), [&](const fs::path& program) {
    Compilation compilation(nvcc, real, with_defaults(flags), program);
    compilation.build(target_attempts(nvcc, flags, architecture));
    return compilation.inputs();
  });
}

}  // namespace

CompiledProgram compile(const fs::path& source, const Words& flags, unsigned architecture) {
  const fs::path nvcc = nvcc_for(source, architecture), usual = nvcc_for(source);
  try {
    return compile_with(nvcc, source, flags, architecture);
  } catch (const InputError&) {
    // A second toolkit that is there for an old GPU may be a bare compiler, without the headers of cuBLAS, say.
    if (nvcc == usual) throw;
    return compile_with(usual, source, flags, architecture);
  }
}

void compile_to(const fs::path& program, const fs::path& source, const Words& flags) {
  Compilation(nvcc_for(source), absolute(source), flags, program).build({{}});
}

}  // namespace warpsim::cudart
