#include "sim/results/source_file.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <sstream>

#include "traces/base/error.h"
#include "traces/base/text_file.h"

namespace warpsim {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLargestSource = 16 << 20;
// A checkout or a copy writes a source and its PTX in any order, but at about the same time.
constexpr std::chrono::seconds kWrittenTogether{2};

// A module can name any file, and results get passed around, so only source code is ever copied into them.
bool is_source_code(const fs::path& file) {
  constexpr std::array<std::string_view, 11> kExtensions{".cu",  ".cuh", ".h",   ".hpp", ".c",  ".cc",
                                                         ".cpp", ".cxx", ".inl", ".py",  ".ptx"};
  std::error_code missing;
  return std::ranges::count(kExtensions, file.extension().string()) > 0 && fs::is_regular_file(file, missing);
}

fs::file_time_type latest_harmless_change(const SourceOrigin& origin) {
  if (is_source_code(origin.workload)) return origin.started;  // it was compiled for this run
  std::error_code missing;
  const bool holds_the_code =
      lower_case(origin.workload.extension().string()) != ".toml" && fs::is_regular_file(origin.workload, missing);
  const fs::file_time_type built = fs::last_write_time(holds_the_code ? origin.workload : origin.module, missing);
  return missing ? origin.started : std::min<fs::file_time_type>(origin.started, built + kWrittenTogether);
}

}  // namespace

std::vector<std::string> read_source_file(const fs::path& file, const SourceOrigin& origin) {
  const std::array places{origin.module.parent_path() / file, origin.workload.parent_path() / file.filename(), file};
  const auto* const path = std::ranges::find_if(places, is_source_code);
  if (path == places.end()) return {};
  std::istringstream text;
  try {
    text.str(read_text(*path, kLargestSource));
  } catch (const InputError&) {
    return {};  // a report says which files it lacks
  }
  // Asked after reading, so that a change in between is seen too.
  std::error_code missing;
  if (fs::last_write_time(*path, missing) > latest_harmless_change(origin) || missing) return {};
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

}  // namespace warpsim
