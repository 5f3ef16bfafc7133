// Accel-Sim traces: a list of kernels (kernelslist*), the folder that holds one, or one kernel's file.
#pragma once

#include <filesystem>
#include <vector>

#include "traces/formats/recording/recording.h"

namespace warpsim::formats::accelsim {

// `head` is the start of the file, as text if it is text.
bool recognises(const std::filesystem::path& path, std::string_view head);

// Converts it to a recording in `scratch`, in memory that does not grow with a warp's length, and adds the files that
// it read to `inputs`. Throws InputError with the file and line.
std::shared_ptr<const Recording> import_trace(const std::filesystem::path& path, File scratch,
                                              std::vector<std::filesystem::path>& inputs);

}  // namespace warpsim::formats::accelsim
