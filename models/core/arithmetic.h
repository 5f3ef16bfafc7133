// Integer helpers for the models' hot paths.
#pragma once

#include <cstdint>

namespace warpsim {

// Division by a number that is fixed when the model is built, as a multiplication. Exact while value * divisor < 2^63.
class Divisor {
 public:
  explicit Divisor(std::uint64_t divisor = 1) : divisor_(divisor), reciprocal_((kHalf - 1) / divisor + 1) {}

  [[nodiscard]] std::uint64_t value() const { return divisor_; }
  [[nodiscard]] std::uint64_t quotient(std::uint64_t value) const {
    return static_cast<std::uint64_t>(static_cast<__uint128_t>(value) * reciprocal_ >> 63);
  }
  [[nodiscard]] std::uint64_t remainder(std::uint64_t value) const { return value - quotient(value) * divisor_; }

 private:
  static constexpr std::uint64_t kHalf = std::uint64_t{1} << 63;
  std::uint64_t divisor_, reciprocal_;
};

// std::min and std::max choose between references, which compilers often turn into a branch that cannot be predicted.
template <typename T>
constexpr T least(T one, T other) {
  return other < one ? other : one;
}
template <typename T>
constexpr T most(T one, T other) {
  return other > one ? other : one;
}

// 32 bits that each depend on all of `value`.
constexpr std::uint32_t scramble(std::uint64_t value) {
  value *= 0x9e3779b97f4a7c15;
  return static_cast<std::uint32_t>((value ^ (value >> 29)) * 0xbf58476d1ce4e5b9 >> 32);
}

struct Dealt {
  unsigned bin;
  std::uint64_t round;  // the number's rank among those of its bin
};

// Deals numbers to bins, each round starting at a scrambled bin: any range fills the bins evenly, and no stride
// camps on a few of them.
inline Dealt deal(std::uint64_t number, const Divisor& bins) {
  const std::uint64_t round = bins.quotient(number);
  const std::uint64_t bin = number - round * bins.value() + (scramble(round) * bins.value() >> 32);
  return {static_cast<unsigned>(bin >= bins.value() ? bin - bins.value() : bin), round};
}

}  // namespace warpsim
