#include "traces/sass/attributes.h"

#include <algorithm>
#include <bit>
#include <string>

namespace warpsim::sass {
namespace {

// `cuobjdump -elf` prints these by name.
enum class Attribute : std::uint8_t {
  max_threads = 0x05,
  parameter_bank = 0x0a,
  required_threads = 0x10,
  least_stack = 0x12,
  parameter = 0x17,
  registers = 0x2f,
  required_cluster = 0x3d,
  needs_cluster = 0x3e,
  max_cluster_blocks = 0x3f,
  large_parameter = 0x45,
  grid_counts_clusters = 0x5b,
};

constexpr std::uint32_t kMostRegisters = 255, kMostStackBytes = 512 << 10, kMostParameters = 8192;

// Attributes are 4 bytes. In one format, the last two give the size of a value that follows.
template <typename Visit>
void for_each_attribute(const ByteReader& section, const Visit& visit) {
  struct Header {
    std::uint8_t format;
    Attribute key;
    std::uint16_t size;
  };
  constexpr std::uint8_t kSizedFormat = 4;
  for (std::uint64_t offset = 0; offset < section.size();) {
    const auto header = section.at<Header>(offset);
    const ByteReader value = section.part(offset + sizeof header, header.format == kSizedFormat ? header.size : 0);
    visit(header.key, value);
    offset += sizeof header + value.size();
  }
}

void add_parameter(const ByteReader& value, std::uint32_t bytes, ptx::MachineMemory& memory) {
  const auto ordinal = value.at<std::uint16_t>(4);
  if (ordinal >= kMostParameters) value.damaged("a kernel has too many parameters");
  if (ordinal >= memory.parameters.size()) memory.parameters.resize(ordinal + 1U);
  memory.parameters[ordinal] = {value.at<std::uint16_t>(6), bytes};
}

// Machine code keeps only a parameter's size.
ptx::Variable parameter_variable(std::size_t index, std::uint32_t bytes) {
  using ptx::Type;
  const Type type = bytes == 8 ? Type::b64 : bytes == 4 ? Type::b32 : bytes == 2 ? Type::b16 : Type::b8;
  return {std::to_string(index), ptx::StateSpace::param, type, bytes, std::min(1U << lowest_bit(bytes | 8), 8U)};
}

}  // namespace

std::map<std::uint32_t, FunctionSizes> read_function_sizes(const ByteReader& section) {
  std::map<std::uint32_t, FunctionSizes> sizes;
  for_each_attribute(section, [&](Attribute key, const ByteReader& value) {
    if (key != Attribute::registers && key != Attribute::least_stack) return;
    FunctionSizes& function = sizes[value.at<std::uint32_t>(0)];
    const auto number = value.at<std::uint32_t>(4);
    if (key == Attribute::registers) function.registers = std::min(number, kMostRegisters);
    // All ones stand for a stack whose size cannot be known.
    if (key == Attribute::least_stack && number <= kMostStackBytes) function.stack_bytes = number;
  });
  return sizes;
}

void read_kernel_attributes(const ByteReader& section, ptx::Function& header, ptx::MachineMemory& memory) {
  for_each_attribute(section, [&](Attribute key, const ByteReader& value) {
    switch (key) {
      case Attribute::max_threads:
        header.max_threads = value.at<Dim3>(0);
        break;
      case Attribute::required_threads:
        header.required_threads = value.at<Dim3>(0);
        break;
      case Attribute::required_cluster:
        header.required_cluster = value.at<Dim3>(0);
        break;
      case Attribute::needs_cluster:
        header.needs_cluster = true;
        break;
      case Attribute::max_cluster_blocks:
        header.max_cluster_blocks = value.at<std::uint32_t>(0);
        break;
      case Attribute::grid_counts_clusters:
        header.grid_counts_clusters = true;
        break;
      case Attribute::parameter_bank:
        memory.first_parameter = value.at<std::uint16_t>(4);
        memory.parameter_bytes = value.at<std::uint16_t>(6);
        break;
      case Attribute::parameter:
        add_parameter(value, value.at<std::uint32_t>(8) >> 18, memory);
        break;
      case Attribute::large_parameter:
        add_parameter(value, value.at<std::uint16_t>(8), memory);
        break;
      default:
        break;
    }
  });
  for (const ptx::ParameterPlace& place : memory.parameters) {
    if (place.offset + place.bytes > memory.parameter_bytes) section.damaged("a parameter lies outside its bank");
    header.parameters.push_back(parameter_variable(header.parameters.size(), place.bytes));
  }
}

}  // namespace warpsim::sass
