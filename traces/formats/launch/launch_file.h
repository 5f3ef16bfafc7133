// A launch file: PTX or a cubin, its buffers and its launches, described in TOML.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "traces/formats/launch/argument.h"
#include "traces/formats/launch/buffer.h"
#include "traces/stream/source.h"

namespace warpsim::formats {

inline constexpr std::uint64_t kMostLaunches = 10'000'000;
inline constexpr unsigned kMostStreams = 1024;

struct Launch {
  std::string place;  // "FILE:LINE"
  LaunchShape shape;
  std::vector<Argument> arguments{};
  unsigned stream = 0;  // 0 is the default stream, which takes turns with all the others
  std::uint64_t repeat = 1;
};

struct StreamSettings {
  int priority = 0;      // blocks of a lower number are dispatched first
  bool blocking = true;  // it takes turns with stream 0
};

struct LaunchFile {
  std::shared_ptr<const ptx::Module> module;
  std::vector<Buffer> buffers;  // module variables too
  std::vector<Launch> launches;
  std::map<unsigned, StreamSettings> streams;  // every one that a launch names, but 0
  std::vector<std::filesystem::path> inputs;   // the file itself, and every file that it reads
};

using CubinReader = std::function<std::shared_ptr<const ptx::Module>(std::string bytes, std::string name)>;

// Checks all that does not depend on the GPU. Throws InputError with file and line.
LaunchFile read_launch_file(const std::filesystem::path& path, const CubinReader& read_cubin);

}  // namespace warpsim::formats
