// Programs, scripts and .cu files as workloads. `open_workload` knows them too; this is for a caller who can give
// the program's descendants runs of their own.
#pragma once

#include <functional>

#include "sim/session/workload.h"

namespace warpsim::cudart {

// Takes on the socket of a process. It is called on another thread, and must not throw.
using HandOver = std::function<void(int socket)>;

// Without `hand_over`, the processes that use a GPU all belong to the one run, and must come one after another.
std::unique_ptr<Workload> open_program(const std::filesystem::path& path, const WorkloadOptions& options,
                                       const Config& config, HandOver hand_over);

bool is_cuda_source(const std::filesystem::path& path, std::string_view head);
// A compiled program, or a script that may be executed.
bool is_program(const std::filesystem::path& path, std::string_view head);

}  // namespace warpsim::cudart
