#include "sim/capture/likeness.h"

#include <gmock/gmock.h>

#include <cmath>

namespace warpsim::capture {
namespace {

template <typename Value>
double difference(const std::vector<Value>& simulated, const std::vector<Value>& card) {
  const auto bytes = [](const std::vector<Value>& values) {
    return std::string_view(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value));
  };
  return difference_between(bytes(simulated), bytes(card));
}

TEST(Likeness, EqualBytesDoNotDiffer) { EXPECT_EQ(difference<float>({NAN, 0, 1}, {NAN, 0, 1}), 0); }

TEST(Likeness, RoundingDiffersLittleInEveryFormat) {
  EXPECT_LT(difference<float>({1.5F, -2.0000002F}, {1.5F, -2}), 1e-6);
  EXPECT_LT(difference<double>({1.5, -2.0000000001}, {1.5, -2}), 1e-9);
  EXPECT_LT(difference<std::uint16_t>({0x3c01, 0x4000}, {0x3c00, 0x4000}), 0x1p-7);
}

TEST(Likeness, ASumThatCancelsIsJudgedBesideItsNeighbours) {
  EXPECT_LT(difference<float>({3, -4, 5, 1e-7F}, {3, -4, 5, -1e-7F}), 1e-6);
}

TEST(Likeness, OtherValuesDifferMuch) {
  EXPECT_GT(difference<float>({3, 4, 0, 0}, {3, 4, 5, 6}), 0.1);
  EXPECT_GT(difference<float>({4, 4}, {5, 5}), 0.1);
  EXPECT_GT(difference<float>({-3, -4}, {3, 4}), 0.1);
  EXPECT_GT(difference<float>({3, NAN}, {3, 4}), 0.1);
}

TEST(Likeness, IndicesMustBeEqual) { EXPECT_EQ(difference<std::int32_t>({100, 201}, {100, 200}), 1); }

}  // namespace
}  // namespace warpsim::capture
