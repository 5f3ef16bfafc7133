#include "traces/formats/accelsim/line_parts.h"

#include <algorithm>

namespace warpsim::formats::accelsim {
namespace {

constexpr std::uint32_t kMostCopyBytes = 1 << 20;  // several times any block's shared memory

bool at_number(Fields& fields) {
  const std::string_view rest = fields.rest();
  return !rest.empty() && !rest.starts_with("Val") && !rest.starts_with("NoVal");
}

void read_values(Fields& fields, std::array<std::uint64_t, kWarpSize>& values) {
  const std::string_view start = fields.rest();
  const auto count = fields.number<std::uint32_t>("1 or 32 values of a register");
  if (count != 1 && count != kWarpSize) fields.fail(start, "1 or 32 values of a register");
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    values[lane] = lane < count ? fields.number<std::uint64_t>("a register's value", 16) : values[0];
}

// The trace has an address for each element. Neighbours are joined.
void join_elements(std::vector<Address>& elements, std::uint32_t bytes, std::vector<Address>& runs) {
  if (!std::ranges::is_sorted(elements)) std::ranges::sort(elements);
  for (const Address element : elements) {
    const Address start = runs.empty() ? 0 : runs[runs.size() - 2];
    if (!runs.empty() && element - start <= runs.back()) {
      runs.back() = element - start + bytes;
    } else {
      runs.insert(runs.end(), {element, bytes});
    }
  }
}

}  // namespace

void read_line_end(Fields& fields, std::size_t registers, LineEnd& end) {
  end = {};
  for (std::int64_t& immediate : end.immediates) {
    if (at_number(fields)) immediate = fields.number<std::int64_t>("an immediate");
  }
  if (!fields.rest().starts_with("Val")) return;
  fields.word("Val");
  for (std::size_t index = 0; index < registers; ++index) {
    read_values(fields, end.last_register);
    if (index == 0) end.first_register = end.last_register;
  }
}

LineOutline outline_of(Fields fields) {
  LineOutline outline;
  for (; at_number(fields); ++outline.numbers) {
    const std::string_view number = fields.word("a number");
    if (outline.numbers == 1) outline.has_copy = number.starts_with("0x");
  }
  outline.has_values = fields.rest().starts_with("Val");
  return outline;
}

void read_bulk_copy(Fields& fields, bool lists_addresses, BulkCopy& copy) {
  constexpr std::uint32_t kListed = 3, kStepped = 4;
  const std::uint32_t element_bytes = fields.number_up_to(kMostCopyBytes, "the size of an element, of at most 1 MiB");
  copy.mbarrier = fields.number<std::uint32_t>("an mbarrier's address", 16);
  const bool multicasts = fields.number_up_to(1, "1 for a multicast, or 0") == 1;
  copy.multicast = multicasts ? fields.number<std::uint32_t>("a mask of blocks", 16) : 0;
  copy.bytes = fields.number_up_to(kMostCopyBytes, "a copy of at most 1 MiB");
  const std::uint32_t outside = fields.number_up_to(kMostCopyBytes, "the bytes outside the tensor, at most 1 MiB");
  copy.runs.clear();
  if (!lists_addresses || element_bytes == 0) return;

  const std::string_view mode_field = fields.rest();
  const auto mode = fields.number<std::uint32_t>("address mode 3 or 4");
  if (mode != kListed && mode != kStepped) fields.fail(mode_field, "address mode 3 or 4");
  Address address = mode == kStepped ? fields.number<Address>("the first element's address", 16) : 0;
  std::uint32_t count = fields.number_up_to(kMostCopyBytes / element_bytes, "a count of elements that fit in 1 MiB");
  // Elements outside the tensor have no address. If the line is too short for the count, that includes them.
  const std::size_t whole_line = std::size_t{count} + (mode == kListed ? 2 : 1);
  if (outside > 0 && outline_of(fields).numbers < whole_line) count -= std::min(count, outside / element_bytes);
  copy.bytes = std::max(copy.bytes, count * element_bytes + outside);

  std::vector<Address> elements(count);
  for (std::uint32_t index = 0; index < count; ++index) {
    if (mode == kListed) {
      address = fields.number<Address>("an address for each element", 16);
    } else if (index > 0) {
      address += static_cast<Address>(fields.number<std::int64_t>("a step for each element after the first"));
    }
    elements[index] = address & kGlobalMask;
  }
  join_elements(elements, element_bytes, copy.runs);
}

}  // namespace warpsim::formats::accelsim
