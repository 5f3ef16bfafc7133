// Arrays on disk: NumPy's .npy format, or the raw bytes under any other name.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "traces/formats/launch/element_type.h"

namespace warpsim::formats {

// All of these throw InputError, naming the file.
std::uint64_t array_length(const std::filesystem::path& path, const ElementType& type);

// The file must have as many elements as `to`. Those of another type are converted, if they fit.
void read_array(const std::filesystem::path& path, const ElementType& type, std::span<std::byte> to);

void write_array(const std::filesystem::path& path, const ElementType& type, std::span<const std::byte> from);

}  // namespace warpsim::formats
