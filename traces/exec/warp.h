// What an instruction's handler sees of the warp that executes it.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "traces/base/append.h"
#include "traces/base/error.h"
#include "traces/exec/operation.h"
#include "traces/ptx/warp_stream.h"

namespace warpsim::exec {

class Block;

class Warp {
 public:
  // The 32 lanes of an operand. T is any type of 4 or 8 bytes, as the row was asked for when decoding.
  template <typename T>
  [[nodiscard]] T* row(Slot slot) const {
    static_assert(sizeof(T) == 4 || sizeof(T) == 8);
    return reinterpret_cast<T*>(bases[slot.bits & Slot::kConstant] + (slot.bits & ~3U));
  }
  // The same, more quickly, for a slot that is written and so is among the registers.
  template <typename T>
  [[nodiscard]] T* result_row(Slot slot) const {
    return reinterpret_cast<T*>(bases[0] + slot.bits);
  }
  [[nodiscard]] LaneMask predicate(Slot slot) const {
    return *row<LaneMask>(slot) ^ ((slot.bits & Slot::kNegated) != 0 ? kAllLanes : 0);
  }
  void set_predicate(Slot slot, LaneMask value, LaneMask lanes) const {
    LaneMask& held = *result_row<LaneMask>(Slot{slot.bits & ~Slot::kNegated});
    held = (held & ~lanes) | (value & lanes);
  }

  // Memory in any space, for instructions that are not plain loads and stores. These check bounds, not alignment,
  // and fault in the name of `lane`. They add no record.
  [[nodiscard]] LaneAddresses addresses(const AddressOperand& operand) const;
  void read(ptx::StateSpace space, Address address, unsigned lane, void* to, std::size_t bytes);
  void write(ptx::StateSpace space, Address address, unsigned lane, const void* from, std::size_t bytes);
  void check_alignment(Address address, std::size_t alignment, unsigned lane) const;
  // The block's whole shared memory, indexed by shared address.
  [[nodiscard]] std::span<std::byte> shared_memory() const { return shared; }

  // A handler adds exactly ptx::record_count records. Both calls do nothing in a functional run.
  void record(const Record& record) const {
    if (stream != nullptr) append(stream->records, record);
  }
  // Resolves generic addresses, and picks the strided shape if the lanes fit it.
  void record_access(ptx::StateSpace space, const LaneAddresses& addresses, LaneMask lanes, unsigned bytes) const;

  // Throws KernelFault, adding the kernel, block, thread and source line to `what`.
  [[noreturn]] void fault(FaultKind kind, unsigned lane, std::string_view what) const;

  std::array<std::byte*, 2> bases{};   // the registers and the constants
  const Operation* current = nullptr;  // the one being executed
  ptx::WarpChunk* stream = nullptr;    // none in a functional run
  std::span<std::byte> shared;
  std::uint32_t shared_origin = 0;  // the address of its first byte
  Block* block = nullptr;
  unsigned index = 0;  // within the block
  LaneMask carry = 0;  // the flag of add.cc and its kin
};

}  // namespace warpsim::exec
