#include "traces/exec/decode/row_pool.h"

#include <algorithm>

#include "traces/exec/memory/aligned_bytes.h"
#include "traces/exec/simt/special_registers.h"

namespace warpsim::exec {
namespace {

std::uint32_t aligned_for(Width width, std::size_t offset) {
  return static_cast<std::uint32_t>(
      round_up(offset, std::min<std::size_t>(row_bytes(width), AlignedBytes::kAlignment)));
}

}  // namespace

void fill_row(std::byte* first, Width width, std::uint64_t value) {
  if (width == Width::predicate) {
    *reinterpret_cast<LaneMask*>(first) = value != 0 ? kAllLanes : 0;
  } else if (width == Width::narrow) {
#pragma GCC unroll 8
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      reinterpret_cast<std::uint32_t*>(first)[lane] = static_cast<std::uint32_t>(value);
  } else {
    std::fill_n(reinterpret_cast<std::uint64_t*>(first), kWarpSize, value);
  }
}

RowPool::RowPool(KernelCode& code) : code_(code) {
  constant(1, Width::predicate);  // the first constant, so it is kTrue
}

Slot RowPool::add_registers(Width width, std::uint32_t count) {
  const std::uint32_t offset = aligned_for(width, code_.register_bytes);
  code_.register_bytes = offset + count * row_bytes(width);
  return {offset};
}

Slot RowPool::add_constant(Width width) {
  const std::uint32_t offset = aligned_for(width, code_.constants.size());
  code_.constants.resize(offset + row_bytes(width));
  return {offset | Slot::kConstant};
}

Slot RowPool::constant(std::uint64_t bits, Width width) {
  if (width == Width::predicate) bits = bits != 0 ? 1 : 0;
  if (width == Width::narrow) bits = static_cast<std::uint32_t>(bits);
  const auto [entry, is_new] = constants_.try_emplace({bits, width});
  if (is_new) {
    entry->second = add_constant(width);
    fill_row(&code_.constants[entry->second.bits - Slot::kConstant], width, bits);
  }
  return entry->second;
}

Slot RowPool::parameter(std::uint32_t offset, ptx::Type type, Width width) {
  const auto [entry, is_new] = parameters_.try_emplace({offset, type, width});
  if (is_new) {
    entry->second = add_constant(width);
    code_.parameter_rows.push_back({{entry->second, width}, offset, type});
  }
  return entry->second;
}

Slot RowPool::special(const SpecialRegister& special, Width width) {
  for (const SpecialRow& known : code_.special_rows) {
    if (known.special == &special && known.row.width == width) return known.row.slot;
  }
  const Slot slot = special.scope == SpecialScope::launch ? add_constant(width) : add_registers(width);
  code_.special_rows.push_back({{slot, width}, &special});
  return slot;
}

Slot RowPool::scratch(Width width) {
  std::vector<Slot>& rows = scratch_[static_cast<unsigned>(width)];
  const std::size_t index = scratch_used_[static_cast<unsigned>(width)]++;
  if (index == rows.size()) rows.push_back(add_registers(width));
  return rows[index];
}

}  // namespace warpsim::exec
