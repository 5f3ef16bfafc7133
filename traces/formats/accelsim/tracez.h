// Accel-Sim's .tracez: a grouped kernel trace whose warps are stored as zstd frames, with an index at the end.
#pragma once

#include <filesystem>

#include "traces/base/line_reader.h"

namespace warpsim::formats::accelsim {

// The lines that the same kernel has as a .traceg file, unpacked as they are read. Throws InputError with the byte.
LineReader tracez_lines(const std::filesystem::path& path);

}  // namespace warpsim::formats::accelsim
