#include "sim/cuda/stand_ins.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <sstream>

#include "models/device/limits.h"
#include "sim/cuda/protocol/meeting.h"
#include "sim/cuda/toolkit.h"
#include "traces/base/error.h"

namespace warpsim::cudart {
namespace {

// The program's own large buffers are much cheaper to touch in huge pages, and when freed ones are used again.
// With LD_AUDIT, the loader fixes the room for libraries' thread-local variables before it knows the libraries.
constexpr const char* kTunables =
    "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=0x2000000:glibc.malloc.trim_threshold=0x4000000:"
    "glibc.rtld.optional_static_tls=0x4000";

enum class ListEnd : bool { front, back };

// A variable that lists things between colons, with ours added once: warpsim may be run inside `warpsim shell`.
std::pair<std::string, std::string> list_with(const char* variable, const std::string& ours, ListEnd end) {
  std::vector<std::string> items;
  std::istringstream list(environment_variable(variable));
  for (std::string item; std::getline(list, item, ':');) {
    if ((":" + ours + ":").find(":" + item + ":") == std::string::npos) items.push_back(item);
  }
  items.insert(end == ListEnd::front ? items.begin() : items.end(), ours);
  return {variable, fmt::format("{}", fmt::join(items, ":"))};
}

std::string gpus_text(const Config& config) {
  const DeviceLimits limits(config);
  return fmt::format("{} {} {} {:.0f} {:.0f} {}", std::get<std::int64_t>(config.get("host.gpus")), limits.architecture,
                     limits.memory_bytes, limits.clock_mhz, limits.memory_clock_mhz, limits.product_name);
}

}  // namespace

std::filesystem::path stand_in_folder(const std::string& name) {
  std::filesystem::path folder = library_folder() / "warpsim-cudart";
  if (!exists(folder / "libwarpsim-cuda.so")) {
    throw InputError(fmt::format(
        "{} is a program, and this warpsim has no stand-in runtime ({} is missing), because CUDA's headers were "
        "not found when it was built. Put nvcc on PATH, or set CUDA_HOME, and build warpsim again",
        name, (folder / "libwarpsim-cuda.so").string()));
  }
  return folder;
}

StandIns::StandIns(const std::string& name)
    : folder_(stand_in_folder(name)), opened_(open(folder_.c_str(), O_PATH | O_CLOEXEC), "open " + folder_.string()) {
  // The loader splits its lists at these, so such a folder goes by our descriptor.
  if (folder_.string().find_first_of(" :;") != std::string::npos)
    folder_ = fmt::format("/proc/{}/fd/{}", getpid(), opened_.number());
}

std::vector<std::pair<std::string, std::string>> StandIns::variables(const Config& config) const {
  // In the lists of options, the user's come later, and win.
  return {
      list_with("LD_AUDIT", folder_ / "libwarpsim-redirect.so", ListEnd::back),
      list_with("LD_PRELOAD", fmt::format("{0}/libwarpsim-clock.so:{0}/libwarpsim-static-runtime.so", folder_.string()),
                ListEnd::back),
      list_with("LD_LIBRARY_PATH", folder_, ListEnd::front),  // where Triton and others look for the driver
      list_with("LIBRARY_PATH", folder_, ListEnd::back),
      list_with("PATH", folder_ / "bin", ListEnd::front),
      list_with("ASAN_OPTIONS", "verify_asan_link_order=0", ListEnd::front),
      list_with("GLIBC_TUNABLES", kTunables, ListEnd::front),
      {kGpusVariable, gpus_text(config)}};
}

}  // namespace warpsim::cudart
