#pragma once

#include <filesystem>

#include "traces/exec/launch.h"

namespace warpsim {

// Where a workload's printing goes: that file, or standard output for "". Throws InputError.
exec::TextSink open_text_output(const std::filesystem::path& path);

}  // namespace warpsim
