// When each sub-core of an SM can next issue, and so which of them comes first.
#pragma once

#include <array>

#include "models/core/arithmetic.h"
#include "models/core/quick_lanes.h"
#include "models/memory/time_order.h"
#include "models/sm/parameters.h"

namespace warpsim {

// A window's cycles, numbered so that each fits a byte and the first after the window is kAfterWindow.
inline constexpr unsigned kAfterWindow = 0xff;
static_assert(kLongestWindow <= kAfterWindow);
constexpr Cycle window_origin(Cycle end) { return end - kAfterWindow; }

// A cycle in the window, above the precedence of the warp that a greedy-then-oldest scheduler would then pick: 0 for
// the one that issued last, or else one more than its rank.
using Offer = std::uint16_t;
inline constexpr Offer kNoOffer = kAfterWindow << 8;

// The least offer in that cycle of the window.
constexpr Offer offer_at(Cycle in_window) { return static_cast<Offer>(in_window << 8); }

// A sub-core, above its offer.
enum class Turn : std::uint32_t {};
constexpr Offer offer_of(Turn turn) { return static_cast<Offer>(turn); }
constexpr std::size_t cycle_in_window(Turn turn) { return static_cast<std::size_t>(turn) >> 8 & 0xff; }
constexpr std::size_t precedence_of(Turn turn) { return static_cast<std::size_t>(turn) & 0xff; }
constexpr std::size_t sub_core_of(Turn turn) { return static_cast<std::size_t>(turn) >> 16; }

// The least offer comes first, and among equal ones the lowest sub-core.
class Turns {
 public:
  Turns() { offers_.fill(kNoOffer); }

  Offer& offer(unsigned sub_core) { return offers_[sub_core]; }
  [[nodiscard]] Turn first(unsigned sub_cores) const {
    unsigned first = ~0U;
    for (unsigned sub_core = 0; sub_core < sub_cores; ++sub_core)
      first = least(first, unsigned{offers_[sub_core]} << 16 | sub_core);
    return Turn{first << 16 | first >> 16};
  }
  [[nodiscard]] WARPSIM_QUICK_LANES Turn first_quickly() const { return first_of(lanes()); }

  // Gives the sub-core of `turn` the offer in the first lane of `made`. Returns the turn that then comes first.
  WARPSIM_QUICK_LANES Turn after(Turn turn, PairLanes made) {
    const ByteLanes before = lanes(), own = load_lanes(bytes_of(kOnly[sub_core_of(turn)]));
    const auto everywhere = reinterpret_cast<ByteLanes>(__builtin_shufflevector(made, made, 0, 0, 0, 0, 0, 0, 0, 0));
    const ByteLanes after = replaced(before, everywhere, own);
    store_lanes(reinterpret_cast<std::uint8_t*>(offers_.data()), after);
    // A branch, so that the host can start on another sub-core's op before it knows the new offer.
    if (const Turn others = first_of(before | own); offer_of(others) < offer_of(turn_in(made))) [[likely]]
      return others;
    return first_of(after);
  }

 private:
  using Offers = std::array<Offer, kMaxSubCores>;
  static_assert(sizeof(Offers) == kByteLanes);
  // All ones for that sub-core alone.
  [[gnu::visibility("hidden")]] static constexpr auto kOnly = [] {
    std::array<Offers, kMaxSubCores> all{};
    for (unsigned sub_core = 0; sub_core < kMaxSubCores; ++sub_core) all[sub_core][sub_core] = 0xffff;
    return all;
  }();

  static const std::uint8_t* bytes_of(const Offers& offers) {
    return reinterpret_cast<const std::uint8_t*>(offers.data());
  }
  [[nodiscard]] ByteLanes lanes() const { return load_lanes(bytes_of(offers_)); }
  static Turn turn_in(PairLanes pairs) {
    using Words = std::uint32_t __attribute__((vector_size(kByteLanes)));
    return Turn{reinterpret_cast<Words>(pairs)[0]};
  }
  WARPSIM_QUICK_LANES static Turn first_of(ByteLanes offers) {
    return turn_in(smallest_of(reinterpret_cast<PairLanes>(offers)));
  }

  alignas(kByteLanes) Offers offers_{};
};

}  // namespace warpsim
