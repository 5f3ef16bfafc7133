// Records: the dynamic half of an op, such as its addresses. They depend on no timing parameter.
#pragma once

#include <cstdint>

#include "traces/stream/basics.h"

namespace warpsim {

enum class Space : std::uint8_t {
  global,
  shared,         // addresses are offsets in the block's shared memory
  local,          // offsets in each thread's own stack; the model interleaves the lanes as hardware does
  constant,       // offsets in the module's constant bank
  remote_shared,  // in the cluster: see remote_shared_address
  mixed,          // a listed generic access whose lanes differ in space: see tag_address
};

constexpr Address remote_shared_address(unsigned rank, std::uint32_t offset) { return Address{rank} << 24 | offset; }
constexpr Address tag_address(Space space, Address address) { return static_cast<Address>(space) << 56 | address; }

enum class Shape : std::uint8_t {
  // Lanes form rows of 2^row_bits: address = base + lane % row * stride + lane / row * row_stride.
  // With row_bits 5 that is a plain stride. `base` is lane 0's address even if that lane is inactive.
  strided,
  listed,  // lists[list_index() + lane], 32 entries; those of inactive lanes mean nothing
  runs,    // `stride` pairs of (address, bytes) from lists[list_index()] on
  plain,   // not an access: see the named constructors
};

struct Record {
  Address base = 0;
  std::int32_t stride = 0;
  std::int32_t row_stride = 0;
  LaneMask mask = 0;       // lanes that take part; may be none
  std::uint8_t bytes = 0;  // per lane: 1, 2, 4, 8 or 16. For ldmatrix, each lane that gives a row reads 16.
  Space space = Space::global;
  Shape shape = Shape::plain;
  std::uint8_t row_bits = 5;

  static constexpr Record strided(Space space, unsigned bytes, LaneMask mask, Address base, std::int32_t stride) {
    return {base, stride, 0, mask, static_cast<std::uint8_t>(bytes), space, Shape::strided};
  }
  static constexpr Record listed(Space space, unsigned bytes, LaneMask mask, std::uint64_t list_index) {
    return {list_index, 0, 0, mask, static_cast<std::uint8_t>(bytes), space, Shape::listed};
  }
  // `space` is global, or remote_shared for a copy between blocks.
  static constexpr Record runs(Space space, std::uint64_t list_index, std::int32_t count) {
    return {list_index, count, 0, 1, 0, space, Shape::runs};
  }
  static constexpr Record value(std::uint64_t number) { return {.base = number, .mask = 1}; }
  // `threads` is 0 for all that have not exited. Of the parts of a diverged warp, only the last `arrives`.
  static constexpr Record barrier(unsigned id, std::int32_t threads, bool arrives) {
    return {.base = id, .stride = threads, .mask = arrives ? 1U : 0U};
  }
  // One event that phase `phase` (0, 1, 2, ...) of the mbarrier at `offset` needs, in each block of `ranks` (a bit
  // per rank in the cluster; bit 0 without clusters). An op that reaches no mbarrier has a default Record.
  static constexpr Record signal(std::uint32_t offset, std::uint32_t phase, std::uint32_t ranks) {
    return {.base = Address{phase} << 32 | offset, .mask = ranks};
  }
  // Ends when that phase of the block's own mbarrier has had `signals` signals. 0 waits for nothing.
  static constexpr Record wait(std::uint32_t offset, std::uint32_t phase, std::int32_t signals) {
    return {.base = Address{phase} << 32 | offset, .stride = signals, .mask = 1};
  }

  [[nodiscard]] constexpr bool uses_list() const { return shape == Shape::listed || shape == Shape::runs; }
  [[nodiscard]] constexpr std::uint64_t list_index() const { return base; }
  [[nodiscard]] constexpr Address address(unsigned lane, const Address* lists) const {
    if (shape == Shape::listed) return lists[list_index() + lane];
    const std::int64_t column = lane & ((1U << row_bits) - 1);
    const std::int64_t row = lane >> row_bits;
    return base + static_cast<Address>(column * stride + row * row_stride);
  }
  bool operator==(const Record&) const = default;
};

// One pass of some lanes through a straight run of instructions.
struct Visit {
  std::uint32_t segment = 0;  // index into ptx::Program::segments; the timing model ignores it
  LaneMask mask = 0;          // 0 for a predicated run that no lane took: its ops issue, and have no records
  std::uint32_t first_record = 0;
};

}  // namespace warpsim
