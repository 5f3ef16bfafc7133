#include "traces/exec/memory/row_access.h"

#include <algorithm>
#include <cstring>

#include "traces/exec/arithmetic/host_vectors.h"
#include "traces/exec/memory/copy_bytes.h"
#include "traces/exec/memory/spaces.h"
#include "traces/exec/simt/warp_runner.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "traces/exec/memory/row_access.cpp"
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>

#include "traces/exec/memory/lane_pattern-inl.h"
#include "traces/exec/memory/regular_access-inl.h"

HWY_BEFORE_NAMESPACE();
namespace warpsim::exec::HWY_NAMESPACE {
namespace {

using ptx::StateSpace;

// The reach that the first lane's address is in, if it is in any.
HWY_INLINE Reach reach_of(const WarpRunner& warp, StateSpace space, Address first) {
  const auto shared = [&](Address base) {
    return Reach{warp.shared.data(), base + warp.shared_origin, static_cast<std::uint32_t>(warp.shared.size()),
                 Space::shared};
  };
  const auto local = [&](Address base) { return Reach{warp.local, base, warp.execution().stack_bytes, Space::local}; };
  if (space == StateSpace::shared || space == StateSpace::shared_cluster) return shared(0);
  if (space == StateSpace::generic) {
    if (in_window(kSharedWindow, first)) return shared(kSharedWindow);
    if (in_window(kLocalWindow, first)) return local(kLocalWindow);
  } else if (space != StateSpace::global) {
    if (space == StateSpace::local) return local(0);
    return space == StateSpace::param ? warp.execution().parameters : warp.execution().constant_bank;
  }
  return warp.domain->global_reach(warp.current->place, first);
}

struct Access {
  Reach reach;
  Pattern pattern;
  bool logged = false;
};

// Finds each lane's offset from the reach's host memory, and adds the record.
HWY_INLINE bool land(const WarpRunner& warp, AccessForm form, const AddressOperand& address, unsigned bytes,
                     LaneMask lanes, Access& access, Offsets& offsets) {
  const auto displacement = static_cast<Address>(address.offset);
  Reach& reach = access.reach;
  if (form.wide_base) {
    const Address* bases = warp.row<Address>(address.base);
    reach = reach_of(warp, form.space, bases[lowest_bit(lanes)] + displacement);
    if (reach.bytes < bytes || (reach.base & (bytes - 1)) != 0) return false;
    if ((wide_offsets(bases, reach.base - displacement, reach.bytes - bytes, bytes, offsets) & lanes) != 0)
      return false;
  } else {
    reach = reach_of(warp, form.space, 0);
    if (reach.bytes < bytes) return false;
    const auto* bases = warp.row<std::uint32_t>(address.base);
    if ((narrow_offsets(bases, static_cast<std::uint32_t>(displacement - reach.base), reach.bytes - bytes, bytes,
                        offsets) &
         lanes) != 0)
      return false;
  }
  if (warp.stream != nullptr && form.recorded) {
    access.pattern = find_pattern(offsets, lanes);
    const Address origin = reach.space == Space::global ? reach.base : 0;
    add_record(*warp.stream, {reach.space, origin, bytes, lanes}, access.pattern, offsets);
    access.logged = reach.space == Space::global;
  }
  if (reach.space == Space::local) add_by_lane(offsets, warp.execution().stack_stride);
  return true;
}

// Whether the domain may have written some of what the lanes read.
HWY_INLINE bool is_in_log(const WarpRunner& warp, const Access& access, const Offsets& offsets, LaneMask lanes,
                          unsigned bytes) {
  WriteLog& log = warp.domain->log;
  if (!access.logged || !log.is_near(access.reach.host, access.reach.bytes)) return false;
  const auto [low, high] = extremes(offsets, lanes);
  return log.may_cover(access.reach.host + low, high - low + bytes);
}

HWY_INLINE bool is_one_run(const Access& access, LaneMask lanes, unsigned bytes) {
  return lanes == kAllLanes && access.pattern.fits && access.pattern.stride == bytes && access.pattern.row_bits == 5;
}

template <typename T, unsigned kCount>
HWY_INLINE void gather(const std::byte* host, const Offsets& offsets, LaneMask lanes,
                       const ElementRows<T, kCount>& to) {
  constexpr unsigned kBytes = sizeof(T) * kCount;
  if (lanes != kAllLanes) {
    for (; lanes != 0; lanes &= lanes - 1) {
      const unsigned lane = lowest_bit(lanes);
      HWY_UNROLL(4)
      for (unsigned element = 0; element < kCount; ++element)
        to.rows[element][lane] = load_as<T>(host + offsets[lane] + element * sizeof(T));
    }
  } else if constexpr (kCount == 1) {
    HWY_UNROLL(8)
    for (unsigned lane = 0; lane < kWarpSize; ++lane) to.rows[0][lane] = load_as<T>(host + offsets[lane]);
  } else {
    alignas(64) std::array<std::byte, std::size_t{kBytes} * kWarpSize> packed;
    HWY_UNROLL(8)
    for (unsigned lane = 0; lane < kWarpSize; ++lane) std::memcpy(&packed[lane * kBytes], host + offsets[lane], kBytes);
    for (unsigned lane = 0; lane < kWarpSize; lane += kPerVector<T>) to.unpack(&packed[lane * kBytes], lane);
  }
}

// Reads what the domain sees into `packed`, and makes the access point there.
HWY_NOINLINE void read_through_log(WriteLog& log, Access& access, Offsets& offsets, LaneMask lanes, unsigned bytes,
                                   std::byte* packed) {
  if (is_one_run(access, lanes, bytes)) {
    log.read(packed, access.reach.host + offsets[0], std::size_t{bytes} * kWarpSize);
  } else {
    for (LaneMask rest = lanes; rest != 0; rest &= rest - 1) {
      const unsigned lane = lowest_bit(rest);
      log.read(packed + std::size_t{lane} * bytes, access.reach.host + offsets[lane], bytes);
    }
  }
  for (unsigned lane = 0; lane < kWarpSize; ++lane) offsets[lane] = lane * bytes;
  access.reach.host = packed;
}

template <typename T, unsigned kCount>
HWY_NOINLINE void load(Warp& warp, const Operation& op, LaneMask lanes) {
  constexpr unsigned kBytes = sizeof(T) * kCount;
  const WarpRunner& runner = runner_of(warp);
  Access access;
  alignas(64) Offsets offsets;
  if (!land(runner, AccessForm::of(op), address_operand(op), kBytes, lanes, access, offsets))
    return load_by_lane(warp, op, lanes);
  std::array<std::byte, std::size_t{kBytes} * kWarpSize> seen;
  if (is_in_log(runner, access, offsets, lanes, kBytes))
    read_through_log(runner.domain->log, access, offsets, lanes, kBytes, seen.data());
  gather(access.reach.host, offsets, lanes, ElementRows<T, kCount>(warp, op));
}

// Writes each lane's bytes from `packed`, joining neighbours, since a write to the log has a price.
HWY_NOINLINE void write_to_log(WriteLog& log, const Access& access, const Offsets& offsets, LaneMask lanes,
                               unsigned bytes, const std::byte* packed) {
  if (is_one_run(access, lanes, bytes)) {
    return log.write(access.reach.host + offsets[0], packed, std::size_t{bytes} * kWarpSize);
  }
  while (lanes != 0) {
    const unsigned first = lowest_bit(lanes);
    unsigned end = first + 1;
    for (lanes &= lanes - 1; lanes != 0 && lowest_bit(lanes) == end && offsets[end] == offsets[end - 1] + bytes;
         lanes &= lanes - 1)
      ++end;
    log.write(access.reach.host + offsets[first], packed + std::size_t{first} * bytes,
              std::size_t{end - first} * bytes);
  }
}

template <typename T, unsigned kCount>
HWY_NOINLINE void store(Warp& warp, const Operation& op, LaneMask lanes) {
  constexpr unsigned kBytes = sizeof(T) * kCount;
  const WarpRunner& runner = runner_of(warp);
  Access access;
  alignas(64) Offsets offsets;
  if (runner.execution().watching ||
      !land(runner, AccessForm::of(op), address_operand(op), kBytes, lanes, access, offsets)) {
    return store_by_lane(warp, op, lanes);
  }
  std::array<std::byte, std::size_t{kBytes} * kWarpSize> buffer;
  const std::byte* packed = ElementRows<T, kCount>(warp, op).packed_in(buffer);
  if (access.logged) return write_to_log(runner.domain->log, access, offsets, lanes, kBytes, packed);
  for (; lanes != 0; lanes &= lanes - 1) {
    const unsigned lane = lowest_bit(lanes);
    std::memcpy(access.reach.host + offsets[lane], packed + std::size_t{lane} * kBytes, kBytes);
  }
}

// Elements of 8 or 16 bits, which take 32 in their rows. `T` is signed if a load extends their sign.
template <typename T>
void load_small(Warp& warp, const Operation& op, LaneMask lanes) {
  const AccessForm form = AccessForm::of(op);
  const WarpRunner& runner = runner_of(warp);
  Access access;
  alignas(64) Offsets offsets;
  if (!land(runner, form, address_operand(op), form.bytes(), lanes, access, offsets))
    return load_by_lane(warp, op, lanes);
  std::array<std::byte, sizeof(T) * 4 * kWarpSize> seen;
  if (is_in_log(runner, access, offsets, lanes, form.bytes())) {
    read_through_log(runner.domain->log, access, offsets, lanes, form.bytes(), seen.data());
  }
  for (unsigned element = 0; element < form.count; ++element) {
    auto* const row = warp.row<std::int32_t>(op.slots[element]);
    const std::byte* const host = access.reach.host + element * sizeof(T);
    for (LaneMask rest = lanes; rest != 0; rest &= rest - 1) {
      row[lowest_bit(rest)] = load_as<T>(host + offsets[lowest_bit(rest)]);  // NOLINT(bugprone-signed-char-misuse)
    }
  }
}

template <typename T>
void store_small(Warp& warp, const Operation& op, LaneMask lanes) {
  const AccessForm form = AccessForm::of(op);
  const WarpRunner& runner = runner_of(warp);
  Access access;
  alignas(64) Offsets offsets;
  if (runner.execution().watching || !land(runner, form, address_operand(op), form.bytes(), lanes, access, offsets)) {
    return store_by_lane(warp, op, lanes);
  }
  std::array<T, std::size_t{4} * kWarpSize> packed;
  for (unsigned element = 0; element < form.count; ++element) {
    const auto* const row = warp.row<std::uint32_t>(op.slots[element]);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) packed[lane * form.count + element] = static_cast<T>(row[lane]);
  }
  const auto* const bytes = reinterpret_cast<const std::byte*>(packed.data());
  if (access.logged) return write_to_log(runner.domain->log, access, offsets, lanes, form.bytes(), bytes);
  for (; lanes != 0; lanes &= lanes - 1) {
    const unsigned lane = lowest_bit(lanes);
    copy_bytes(access.reach.host + offsets[lane], bytes + std::size_t{lane} * form.bytes(), form.bytes());
  }
}

// The paths for a part of a warp are kept apart, so that those for a whole one need few registers.
template <typename T, unsigned kCount, typename Base>
HWY_NOINLINE HWY_FLATTEN void load_part(Warp& warp, const Operation& op, LaneMask lanes) {
  if constexpr (kCount == 1) {
    if (load_regularly<T, kCount, Base, false>(runner_of(warp), op, lanes)) return;
  }
  load<T, kCount>(warp, op, lanes);
}

template <typename T, unsigned kCount, typename Base>
HWY_FLATTEN void load_regular_or_not(Warp& warp, const Operation& op, LaneMask lanes) {
  if (lanes != kAllLanes) return load_part<T, kCount, Base>(warp, op, lanes);
  if (!load_regularly<T, kCount, Base, true>(runner_of(warp), op, lanes)) load<T, kCount>(warp, op, lanes);
}

template <typename T, unsigned kCount, typename Base>
HWY_NOINLINE HWY_FLATTEN void store_part(Warp& warp, const Operation& op, LaneMask lanes) {
  if constexpr (kCount == 1) {
    if (store_regularly<T, kCount, Base, false>(runner_of(warp), op, lanes)) return;
  }
  store<T, kCount>(warp, op, lanes);
}

template <typename T, unsigned kCount, typename Base>
HWY_FLATTEN void store_regular_or_not(Warp& warp, const Operation& op, LaneMask lanes) {
  if (lanes != kAllLanes) return store_part<T, kCount, Base>(warp, op, lanes);
  if (!store_regularly<T, kCount, Base, true>(runner_of(warp), op, lanes)) store<T, kCount>(warp, op, lanes);
}

template <typename T, unsigned kCount>
Handler pick_for_space(AccessForm form, bool loads) {
  if (form.wide_base && (form.space == StateSpace::global || form.space == StateSpace::generic)) {
    return loads ? load_regular_or_not<T, kCount, Address> : store_regular_or_not<T, kCount, Address>;
  }
  if (!form.wide_base && form.space == StateSpace::shared) {
    return loads ? load_regular_or_not<T, kCount, std::uint32_t> : store_regular_or_not<T, kCount, std::uint32_t>;
  }
  return loads ? load<T, kCount> : store<T, kCount>;
}

}  // namespace

Handler pick_access(AccessForm form, bool loads) {
  if (form.element_bytes <= 2 && !loads)
    return form.element_bytes == 1 ? store_small<std::uint8_t> : store_small<std::uint16_t>;
  if (form.element_bytes == 1) return form.is_signed ? load_small<std::int8_t> : load_small<std::uint8_t>;
  if (form.element_bytes == 2) return form.is_signed ? load_small<std::int16_t> : load_small<std::uint16_t>;
  if (form.element_bytes == 8)
    return form.count == 1 ? pick_for_space<std::uint64_t, 1>(form, loads)
                           : pick_for_space<std::uint64_t, 2>(form, loads);
  if (form.count == 1) return pick_for_space<std::uint32_t, 1>(form, loads);
  return form.count == 2 ? pick_for_space<std::uint32_t, 2>(form, loads)
                         : pick_for_space<std::uint32_t, 4>(form, loads);
}

bool land_any(Warp& warp, AccessForm form, const AddressOperand& address, LaneMask lanes, LandedLanes& landed) {
  Access access;
  if (!land(runner_of(warp), form, address, form.bytes(), lanes, access, landed.offsets)) return false;
  landed.host = access.reach.host;
  landed.space = access.reach.space;
  return true;
}

bool record_any(ptx::WarpChunk& stream, const RecordHeader& header, const LaneAddresses& addresses, Address low,
                std::uint32_t span) {
  alignas(64) Offsets offsets;
  if ((wide_offsets(addresses.data(), low, span, 1, offsets) & header.lanes) != 0) return false;
  add_record(stream, header, find_pattern(offsets, header.lanes), offsets);
  return true;
}

}  // namespace warpsim::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpsim::exec {

Handler load_handler(AccessForm form) { return WARPSIM_WIDEST_COPY(row_vectors(), pick_access)(form, true); }
Handler store_handler(AccessForm form) { return WARPSIM_WIDEST_COPY(row_vectors(), pick_access)(form, false); }

bool land_lanes(Warp& warp, AccessForm form, const AddressOperand& address, LaneMask lanes, LandedLanes& landed) {
  return WARPSIM_WIDEST_COPY(row_vectors(), land_any)(warp, form, address, lanes, landed);
}

bool record_nearby(ptx::WarpChunk& stream, const RecordHeader& header, const LaneAddresses& addresses, Address low,
                   std::uint32_t span) {
  return WARPSIM_WIDEST_COPY(row_vectors(), record_any)(stream, header, addresses, low, span);
}

}  // namespace warpsim::exec
#endif
