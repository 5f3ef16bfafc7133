// The `-key = value` lines at the top of an Accel-Sim kernel trace.
#pragma once

#include <optional>

#include "traces/formats/accelsim/fields.h"
#include "traces/stream/source.h"

namespace warpsim::formats::accelsim {

inline constexpr std::uint32_t kFirstWithClusters = 90;  // an architecture

struct Header {
  LaunchShape shape;
  bool has_grid = false, has_block = false;
  std::uint32_t architecture = 0;
  std::uint64_t stream = 0;
  Address shared_base = 0, local_base = 0;
  std::uint32_t version = 0;  // of the tracer, without its fraction
  bool has_line_numbers = false;
};

// Leaves the first line that is not part of the header in `line`.
Header read_header(LineReader& lines, std::optional<std::string_view>& line);

struct KeyValue {
  std::string key;  // in lower case
  std::string_view value;
};
std::optional<KeyValue> key_value(std::string_view line);

}  // namespace warpsim::formats::accelsim
