// A trace of any kind as a workload.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "sim/session/workload.h"
#include "traces/formats/trace.h"

namespace warpsim {

// Several sessions, on several threads, may run the same one at once.
std::unique_ptr<Workload> trace_workload(formats::Trace trace, std::vector<std::filesystem::path> inputs = {});

}  // namespace warpsim
