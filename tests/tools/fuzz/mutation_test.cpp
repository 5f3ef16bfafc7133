// A short, seeded stand-in for tools/fuzz/run.
#include <gmock/gmock.h>

#include <random>

#include "tests/support/scratch.h"
#include "tools/fuzz/targets.h"

namespace warpsim::fuzz {

void PrintTo(const Target& target, std::ostream* out) { *out << target.name; }  // NOLINT(readability-identifier-naming)

namespace {

// Replaces a few bytes by others of the same input, by a number at an edge, or by nothing.
std::string mutated(std::string input, std::mt19937& random) {
  constexpr std::array kEdges{"", "0", "-1", "4294967296", "9223372036854775808", "1e999", "\xff", "\n"};
  const std::string piece =
      random() % 2 == 0 ? input.substr(random() % input.size(), random() % 16) : kEdges[random() % kEdges.size()];
  const std::size_t place = random() % input.size();
  return input.replace(place, random() % 2 == 0 ? piece.size() : random() % 4, piece);
}

class Parsers : public testing::TestWithParam<Target> {
 protected:
  std::string refusal(std::string_view input) {
    return test::refusal_of([&] { GetParam().read(input, scratch_.path()); });
  }

  test::Scratch scratch_;
};

TEST_P(Parsers, ReadEverySeed) {
  const std::vector<std::string> seeds = seeds_of(GetParam());
  EXPECT_GE(seeds.size(), 2U);
  for (const std::string& seed : seeds) EXPECT_EQ(refusal(seed), "");
}

TEST_P(Parsers, ReadOrRefuseDamagedSeeds) {
  constexpr int kTrials = 500;
  const std::vector<std::string> seeds = seeds_of(GetParam());
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    refused += refusal(mutated(seeds[random() % seeds.size()], random)).empty() ? 0 : 1;
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(0), testing::Lt(kTrials)));
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Parsers, testing::ValuesIn(targets()), testing::PrintToStringParamName());

}  // namespace

}  // namespace warpsim::fuzz
