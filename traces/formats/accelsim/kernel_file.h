// Converts one Accel-Sim kernel file, grouped (.traceg, .tracez) or raw (.trace), as it is read.
#pragma once

#include <filesystem>

#include "traces/formats/accelsim/header.h"
#include "traces/formats/recording/writer.h"

namespace warpsim::formats::accelsim {

struct ImportedKernel {
  RecordedLaunch launch;
  std::uint64_t stream = 0;  // as the tracer saw it
  std::uint32_t architecture = 0;
};

// Writes its streams, code and warnings. Throws InputError with the file and line.
ImportedKernel import_kernel(const std::filesystem::path& path, RecordingWriter& writer);

}  // namespace warpsim::formats::accelsim
