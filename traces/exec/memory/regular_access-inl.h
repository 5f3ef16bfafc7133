// The common loads and stores, in which each half of the warp takes consecutive values or all the same one.
// Highway includes this once for each instruction set.
#if defined(WARPSIM_REGULAR_ACCESS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPSIM_REGULAR_ACCESS_INL_H
#undef WARPSIM_REGULAR_ACCESS_INL_H
#else
#define WARPSIM_REGULAR_ACCESS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <type_traits>

#include "traces/base/append.h"
#include "traces/exec/memory/copy_bytes.h"
#include "traces/exec/memory/row_access.h"
#include "traces/exec/memory/row_vectors-inl.h"
#include "traces/exec/simt/warp_runner.h"

HWY_BEFORE_NAMESPACE();
namespace warpsim::exec::HWY_NAMESPACE {

inline constexpr unsigned kHalfWarp = kWarpSize / 2;

// The rows of an access's elements. These methods move one vector's worth of lanes between them and memory, in which
// each lane's elements lie side by side.
template <typename T, unsigned kCount>
struct ElementRows {
  static constexpr unsigned kBytes = sizeof(T) * kCount;

  HWY_INLINE ElementRows(const Warp& warp, const Operation& op) {
    HWY_UNROLL(4)
    for (unsigned element = 0; element < kCount; ++element) rows[element] = warp.row<T>(op.slots[element]);
  }

  HWY_INLINE void unpack(const std::byte* packed, unsigned lane) const {
    const ValueTag<T> d;
    const T* from = reinterpret_cast<const T*>(packed);
    hn::Vec<ValueTag<T>> x, y, z, w;
    if constexpr (kCount == 1) x = hn::LoadU(d, from);
    if constexpr (kCount == 2) hn::LoadInterleaved2(d, from, x, y);
    if constexpr (kCount == 4) hn::LoadInterleaved4(d, from, x, y, z, w);
    hn::Store(x, d, rows[0] + lane);
    if constexpr (kCount >= 2) hn::Store(y, d, rows[1] + lane);
    if constexpr (kCount == 4) {
      hn::Store(z, d, rows[2] + lane);
      hn::Store(w, d, rows[3] + lane);
    }
  }

  HWY_INLINE void broadcast(const std::byte* packed, unsigned lane) const {
    const ValueTag<T> d;
    HWY_UNROLL(4)
    for (unsigned element = 0; element < kCount; ++element) {
      hn::Store(hn::Set(d, load_as<T>(packed + element * sizeof(T))), d, rows[element] + lane);
    }
  }

  HWY_INLINE void pack(std::byte* packed, unsigned lane) const {
    const ValueTag<T> d;
    T* to = reinterpret_cast<T*>(packed);
    if constexpr (kCount == 1) hn::StoreU(part(0, lane), d, to);
    if constexpr (kCount == 2) hn::StoreInterleaved2(part(0, lane), part(1, lane), d, to);
    if constexpr (kCount == 4) hn::StoreInterleaved4(part(0, lane), part(1, lane), part(2, lane), part(3, lane), d, to);
  }

  // All 32 lanes, side by side: in `buffer`, unless the only row is that already.
  HWY_INLINE const std::byte* packed_in(std::array<std::byte, std::size_t{kBytes} * kWarpSize>& buffer) const {
    if constexpr (kCount == 1) return reinterpret_cast<const std::byte*>(rows[0]);
    for (unsigned lane = 0; lane < kWarpSize; lane += kPerVector<T>) pack(&buffer[lane * kBytes], lane);
    return buffer.data();
  }

  [[nodiscard]] HWY_INLINE auto part(unsigned element, unsigned lane) const {
    return hn::Load(ValueTag<T>(), rows[element] + lane);
  }

  std::array<T*, kCount> rows;
};

// `Base` is the type of the address register: 32 bits for shared memory, 64 for global memory.
template <typename Base, unsigned kBytes>
struct RegularAccess {
  static constexpr bool kIsGlobal = std::is_same_v<Base, Address>;

  // False unless the lanes are regular, and all 32 would be aligned and in bounds. A part of a warp is only taken to
  // be regular if it is consecutive throughout.
  template <bool kWholeWarp>
  HWY_INLINE bool find(const WarpRunner& warp, const Operation& op, LaneMask lanes) {
    const Base* bases = warp.row<Base>(op.slots[kBaseSlot]);
    const unsigned leader = kWholeWarp ? 0 : lowest_bit(lanes);
    const Base step = kWholeWarp ? bases[1] - bases[0] : kBytes;
    if ((step & ~Base{kBytes}) != 0) return false;
    const Base first = bases[leader] - leader * step;
    const Base second = kWholeWarp ? bases[kHalfWarp] : first + kHalfWarp * step;
    if (!follows<kWholeWarp>(bases, first, second, step, lanes)) return false;

    Reach reach{warp.shared.data(), warp.shared_origin, static_cast<std::uint32_t>(warp.shared.size())};
    if constexpr (kIsGlobal) reach = warp.domain->known_reach(op.place);
    const auto displacement = static_cast<Base>(static_cast<Address>(op.offset) - reach.base);
    const Base low = first + displacement;
    const Base high = second + displacement;
    stride = static_cast<std::uint32_t>(step);
    const std::uint32_t span = stride * (kHalfWarp - 1) + kBytes;
    if (reach.bytes < span || std::max(low, high) > reach.bytes - span ||
        ((low | high | reach.base) & (kBytes - 1)) != 0)
      return false;
    halves = {reach.host + low, reach.host + high};
    address = kIsGlobal ? reach.base + low : low;
    return true;
  }

  template <bool kWholeWarp>
  static HWY_INLINE bool follows(const Base* bases, Base first, Base second, Base step, LaneMask lanes) {
    const ValueTag<Base> d;
    // For a step of 0, and then for one of kBytes.
    alignas(64) static constexpr std::array<Base, kWarpSize> kSteps = [] {
      std::array<Base, kWarpSize> steps{};
      for (unsigned lane = 0; lane < kHalfWarp; ++lane) steps[kHalfWarp + lane] = Base{lane} * kBytes;
      return steps;
    }();
    const Base* const steps = kSteps.data() + step * kHalfWarp / kBytes;
    auto difference = hn::Zero(d);
    HWY_UNROLL(8)
    for (unsigned lane = 0; lane < kWarpSize; lane += kPerVector<Base>) {
      const auto expected =
          hn::Add(hn::Set(d, lane < kHalfWarp ? first : second), hn::Load(d, steps + lane % kHalfWarp));
      auto wrong = hn::Xor(hn::Load(d, bases + lane), expected);
      if constexpr (!kWholeWarp) wrong = hn::IfThenElseZero(mask_from<Base>(lanes, lane), wrong);
      difference = hn::Or(difference, wrong);
    }
    return hn::AllTrue(d, hn::Eq(difference, hn::Zero(d)));
  }

  [[nodiscard]] HWY_INLINE std::byte* at(unsigned lane) const {
    return halves[lane / kHalfWarp] + lane % kHalfWarp * stride;
  }
  [[nodiscard]] HWY_INLINE bool is_one_run() const { return halves[1] == halves[0] + kHalfWarp * stride; }

  [[nodiscard]] HWY_INLINE bool is_in(WriteLog& log) const {
    const auto [low, high] = std::minmax(halves[0], halves[1]);
    return log.may_cover(low, static_cast<std::size_t>(high - low) + (kHalfWarp - 1) * stride + kBytes);
  }

  // The next warps or turns of a loop most likely step on alike, and a warp that waits for host memory hides nothing.
  HWY_INLINE void prefetch_what_follows(const WarpRunner& warp, const Operation& op) const {
    constexpr std::size_t kHostLine = 64;
    constexpr std::size_t kRun = std::size_t{kBytes} * kWarpSize;
    // A functional run takes blocks in order, so what lies just beyond is wanted soon in any case.
    const std::ptrdiff_t ahead = warp.stream != nullptr ? 2 * warp.domain->step_to(op.place, address) : 4 * kRun;
    const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(halves[0]) + ahead;
    HWY_UNROLL(8)
    for (std::size_t line = 0; line < kRun; line += kHostLine)
      __builtin_prefetch(reinterpret_cast<const void*>(first + line));
  }

  HWY_INLINE void record(ptx::WarpChunk& stream, LaneMask lanes) const {
    const bool in_rows = !is_one_run();
    append(stream.records,
           {address, static_cast<std::int32_t>(stride), in_rows ? static_cast<std::int32_t>(halves[1] - halves[0]) : 0,
            lanes, kBytes, kIsGlobal ? Space::global : Space::shared, Shape::strided,
            static_cast<std::uint8_t>(in_rows ? 4 : 5)});
  }

  std::array<std::byte*, 2> halves;  // on the host
  Address address;                   // of lane 0
  std::uint32_t stride;
};

// Each gives false, having done nothing, if the access is not regular.
template <typename T, unsigned kCount, typename Base, bool kWholeWarp>
HWY_INLINE bool load_regularly(const WarpRunner& warp, const Operation& op, LaneMask lanes) {
  RegularAccess<Base, sizeof(T) * kCount> access;
  if (!access.template find<kWholeWarp>(warp, op, lanes)) return false;
  if (warp.stream != nullptr && access.kIsGlobal && access.is_in(warp.domain->log)) return false;
  if (access.kIsGlobal && access.stride != 0) access.prefetch_what_follows(warp, op);
  const ElementRows<T, kCount> rows(warp, op);
  const ValueTag<T> d;
  HWY_UNROLL(4)
  for (unsigned lane = 0; lane < kWarpSize; lane += kPerVector<T>) {
    if constexpr (!kWholeWarp) {
      const auto loaded = hn::LoadU(d, reinterpret_cast<const T*>(access.at(lane)));
      store_active(loaded, rows.rows[0], lane, lanes);
    } else if (access.stride == 0) {
      rows.broadcast(access.at(lane), lane);
    } else {
      rows.unpack(access.at(lane), lane);
    }
  }
  if (warp.stream != nullptr) access.record(*warp.stream, lanes);
  return true;
}

template <typename T, unsigned kCount, typename Base, bool kWholeWarp>
HWY_INLINE bool store_regularly(const WarpRunner& warp, const Operation& op, LaneMask lanes) {
  constexpr std::size_t kBytes = sizeof(T) * kCount;
  RegularAccess<Base, kBytes> access;
  const bool logged = access.kIsGlobal && warp.stream != nullptr;
  if ((logged && !kWholeWarp) || warp.execution().watching) return false;
  if (!access.template find<kWholeWarp>(warp, op, lanes) || access.stride == 0) return false;
  if (access.kIsGlobal && !logged) access.prefetch_what_follows(warp, op);
  const ElementRows<T, kCount> rows(warp, op);
  if (warp.stream != nullptr) access.record(*warp.stream, lanes);
  if (logged) {
    // The commit is serial work, so it should find these lines near.
    for (std::byte* half : access.halves) __builtin_prefetch(half, 1, 1);
    std::array<std::byte, kBytes * kWarpSize> buffer;
    const std::byte* packed = rows.packed_in(buffer);
    warp.domain->log.write(access.halves[0], packed, kBytes * (access.is_one_run() ? kWarpSize : kHalfWarp));
    if (!access.is_one_run()) warp.domain->log.write(access.halves[1], packed + kBytes * kHalfWarp, kBytes * kHalfWarp);
    return true;
  }
  HWY_UNROLL(4)
  for (unsigned lane = 0; lane < kWarpSize; lane += kPerVector<T>) {
    if constexpr (kWholeWarp) {
      rows.pack(access.at(lane), lane);
    } else {
      hn::BlendedStore(rows.part(0, lane), mask_from<T>(lanes, lane), ValueTag<T>(),
                       reinterpret_cast<T*>(access.at(lane)));
    }
  }
  return true;
}

}  // namespace warpsim::exec::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
