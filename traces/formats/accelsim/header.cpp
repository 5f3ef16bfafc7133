#include "traces/formats/accelsim/header.h"

#include <fmt/core.h>

namespace warpsim::formats::accelsim {
namespace {

constexpr std::uint32_t kNewestVersion = 6;
constexpr std::uint32_t kMaxBlocks = 0x7fffffff, kMaxThreads = 1024;
constexpr std::uint32_t kMaxSharedBytes = 16 << 20, kMaxRegisters = 255, kLastArchitecture = 999;

Dim3 dimensions(Fields& fields, std::uint32_t most) {
  const std::string_view start = fields.rest();
  const std::string expected = fmt::format("sizes (x,y,z) whose product is from 1 to {}", most);
  const Dim3 size{fields.number_up_to(most, expected), fields.number_up_to(most, expected),
                  fields.number_up_to(most, expected)};
  if (std::uint64_t{size.x} * size.y > most || size.count() > most || size.count() == 0) fields.fail(start, expected);
  return size;
}

std::uint32_t tracer_version(const LineReader& lines, std::string_view value) {
  const auto version = Fields(lines, value.substr(0, value.find('.'))).number<std::uint32_t>("a version number");
  if (version > kNewestVersion) {
    lines.fail_at(value, fmt::format("tracer version {} is newer than the version {} that this warpsim reads; use a "
                                     "newer warpsim",
                                     version, kNewestVersion));
  }
  return version;
}

void apply(const LineReader& lines, const KeyValue& entry, Header& header) {
  const std::string& key = entry.key;
  Fields fields(lines, entry.value);
  if (key == "kernel name") header.shape.kernel = entry.value;
  if (key == "grid dim") header.shape.grid = dimensions(fields, kMaxBlocks);
  if (key == "block dim") header.shape.block = dimensions(fields, kMaxThreads);
  if (key == "shmem")
    header.shape.dynamic_shared_bytes = fields.number_up_to(kMaxSharedBytes, "bytes of shared memory");
  if (key == "nregs") header.shape.registers = fields.number_up_to(kMaxRegisters, "at most 255 registers");
  if (key == "binary version")
    header.architecture = fields.number_up_to(kLastArchitecture, "an architecture, such as 70");
  if (key == "cuda stream id") header.stream = fields.number<std::uint64_t>("a stream's number");
  if (key == "shmem base_addr") header.shared_base = fields.number<Address>("an address", 16);
  if (key == "local mem base_addr") header.local_base = fields.number<Address>("an address", 16);
  if (key == "accelsim tracer version") header.version = tracer_version(lines, entry.value);
  if (key == "enable lineinfo") header.has_line_numbers = fields.number_up_to(1, "0 or 1") == 1;
  header.has_grid |= key == "grid dim";
  header.has_block |= key == "block dim";
}

}  // namespace

std::optional<KeyValue> key_value(std::string_view line) {
  const std::size_t equals = line.find('=');
  if (equals == std::string_view::npos) return std::nullopt;
  const std::string_view value = trimmed(line.substr(equals + 1));
  return KeyValue{lower_case(trimmed(line.substr(0, equals))), value.empty() ? line.substr(line.size()) : value};
}

Header read_header(LineReader& lines, std::optional<std::string_view>& line) {
  Header header;
  for (line = lines.next_filled(); line && line->starts_with('-'); line = lines.next_filled()) {
    if (const auto entry = key_value(line->substr(1))) apply(lines, *entry, header);
  }
  return header;
}

}  // namespace warpsim::formats::accelsim
