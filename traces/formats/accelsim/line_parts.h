// The parts of an instruction's line that follow its registers, apart from the lanes' addresses.
#pragma once

#include <array>
#include <vector>

#include "traces/formats/accelsim/fields.h"
#include "traces/stream/basics.h"

namespace warpsim::formats::accelsim {

inline constexpr Address kGlobalMask = (Address{1} << 48) - 1;
inline constexpr Address kWindowBytes = 16 << 20;  // of shared or local memory, in the generic address space

// The end of a line: up to two immediates, then `NoVal`, or `Val` and what each register held beforehand.
struct LineEnd {
  std::array<std::int64_t, 2> immediates{};
  std::array<std::uint64_t, kWarpSize> first_register{}, last_register{};  // by lane; 0 if not given
};
void read_line_end(Fields& fields, std::size_t registers, LineEnd& end);

// What the rest of a line has. That tells apart the tracers that share a version number.
struct LineOutline {
  std::size_t numbers = 0;  // before `Val` or `NoVal`
  bool has_values = false;
  bool has_copy = false;  // it starts as the fields of a BulkCopy do
};
LineOutline outline_of(Fields fields);

// One transfer of the tensor memory accelerator.
struct BulkCopy {
  std::uint32_t mbarrier = 0;   // its address in the cluster's shared memory
  std::uint32_t multicast = 0;  // a bit for each rank that gets the data; 0 if only one block does
  std::uint32_t bytes = 0;      // that the mbarrier counts, with those that lie outside the tensor
  std::vector<Address> runs;    // pairs of a global address and a length
};
// A copy between two blocks' shared memories lists no addresses.
void read_bulk_copy(Fields& fields, bool lists_addresses, BulkCopy& copy);

}  // namespace warpsim::formats::accelsim
