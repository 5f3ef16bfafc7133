// Anything that `warpsim run` accepts. Each kind registers itself, and is recognised from its file.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "sim/session/client.h"

namespace warpsim {

struct WorkloadOptions {
  std::vector<std::string> arguments{};   // of a program
  std::vector<std::string> nvcc_flags{};  // for a .cu file
  std::filesystem::path output{};         // a file for standard output (the program's and printf's); "" to inherit it
};

class Workload {
 public:
  virtual ~Workload() = default;
  // Makes the workload's calls and returns its exit status. May be called again, and then starts afresh.
  // Throws KernelFault or InputError.
  virtual int run(Client& client) = 0;
  // Every file that the results depend on, for the hash of the input.
  [[nodiscard]] virtual std::vector<std::filesystem::path> inputs() const = 0;
  // The names of what `run` compares with expected values, throwing CheckFailure on a difference; "" for nothing.
  [[nodiscard]] virtual std::string checks() const { return {}; }
};

// Declare at namespace scope: const RegisterWorkload kLaunchFile{{.description = "a launch file (.toml)", ...}};
struct WorkloadKind {
  std::string_view description;
  bool takes_arguments = false;
  // `head` is the first 4 KiB of the file, or empty for a folder.
  bool (*recognises)(const std::filesystem::path& path, std::string_view head) = nullptr;
  // The config is given for its architecture; a workload may then run on any GPU.
  std::unique_ptr<Workload> (*open)(const std::filesystem::path& path, const WorkloadOptions& options,
                                    const Config& config) = nullptr;
};

struct RegisterWorkload {
  explicit RegisterWorkload(const WorkloadKind& kind);
};

// Throws InputError if the file is missing, damaged, or of no known kind.
std::unique_ptr<Workload> open_workload(const std::filesystem::path& path, const WorkloadOptions& options,
                                        const Config& config);

}  // namespace warpsim
