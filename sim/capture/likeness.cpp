#include "sim/capture/likeness.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "traces/exec/arithmetic/float_format.h"

namespace warpsim::capture {
namespace {

template <typename Bits, typename Widen>
std::vector<double> numbers_in(std::string_view bytes, const Widen& widen) {
  std::vector<double> numbers;
  for (Bits bits = 0; bytes.size() >= sizeof bits; bytes.remove_prefix(sizeof bits)) {
    std::memcpy(&bits, bytes.data(), sizeof bits);
    numbers.push_back(widen(bits));
  }
  return numbers;
}

// A sum that nearly cancels has the error of its terms, so each value is judged beside its larger neighbours.
double typical_size(const std::vector<double>& numbers) {
  std::vector<double> sizes;
  for (const double number : numbers) {
    if (number != 0 && std::isfinite(number)) sizes.push_back(std::abs(number));
  }
  std::ranges::sort(sizes);
  return sizes.empty() ? 0 : sizes[sizes.size() * 3 / 4];
}

// A reading whose values are below `least` is surely the wrong one.
template <typename Bits, typename Widen>
double difference_as(std::string_view simulated, std::string_view card, double least, const Widen& widen) {
  const std::vector<double> ours = numbers_in<Bits>(simulated, widen), theirs = numbers_in<Bits>(card, widen);
  const double typical = typical_size(theirs);
  if (typical < least || card.size() % sizeof(Bits) != 0) return 1;
  double squares = 0;
  for (std::size_t index = 0; index < theirs.size(); ++index) {
    const std::size_t place = index * sizeof(Bits);
    if (simulated.substr(place, sizeof(Bits)) == card.substr(place, sizeof(Bits))) continue;
    const double error = std::abs(ours[index] - theirs[index]) / std::max(std::abs(theirs[index]), typical);
    squares += error < 1 ? error * error : 1;
  }
  return std::sqrt(squares / static_cast<double>(theirs.size()));
}

// As floats these would all be subnormal.
bool holds_small_integers(std::string_view bytes) {
  constexpr double kLimit = 1 << 23;
  return std::ranges::all_of(
      numbers_in<std::uint32_t>(bytes, [](std::uint32_t bits) { return static_cast<double>(bits); }),
      [](double number) { return number < kLimit; });
}

}  // namespace

double difference_between(std::string_view simulated, std::string_view card) {
  if (simulated == card) return 0;
  if (holds_small_integers(card)) return 1;
  constexpr double kLeastFloat = std::numeric_limits<float>::min();
  const auto as_double = [](std::uint64_t bits) { return std::bit_cast<double>(bits); };
  const auto as_float = [](std::uint32_t bits) { return double{std::bit_cast<float>(bits)}; };
  // Halves are read so too, which only magnifies their errors. Read as halves, wrong floats would look nearly right.
  const auto as_bfloat = [](std::uint16_t bits) { return double{exec::widen<exec::Bfloat>(bits)}; };
  return std::min({difference_as<std::uint64_t>(simulated, card, std::numeric_limits<double>::min(), as_double),
                   difference_as<std::uint32_t>(simulated, card, kLeastFloat, as_float),
                   difference_as<std::uint16_t>(simulated, card, kLeastFloat, as_bfloat)});
}

}  // namespace warpsim::capture
