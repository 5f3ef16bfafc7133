#include "tools/validate/matching.h"

#include <gmock/gmock.h>

namespace warpsim::validate {
namespace {

using Pairs = std::vector<std::pair<std::size_t, std::vector<std::size_t>>>;

Pairs pairs_of(const std::vector<SimulatedLaunch>& simulated, const std::vector<MeasuredLaunch>& measured) {
  Pairs pairs;
  for (const Pairing& pair : match_launches(simulated, measured)) pairs.emplace_back(pair.measured, pair.simulated);
  return pairs;
}

TEST(KernelNames, EveryToolsSpellingComparesEqual) {
  for (const auto* name : {"_Z5scaleILi4ELb1EEvPfi", "void scale<(int)4, (bool)1>(float *, int)", "scale<4u, true>",
                           "void scale<4, 1>(float*, int) [117]", "void <unnamed>::scale<4, 1>(float *)"}) {
    EXPECT_EQ(comparable_name(name), "scale<4,1>") << name;
  }
  EXPECT_EQ(bare_name("void cub::detail::Scan<policy<a::b>, int *>(T1, T2)"), "Scan");
}

TEST(Matching, RepeatedKernelsPairInOrderAroundOneThatIsMissing) {
  EXPECT_EQ(pairs_of({{0, "a"}, {1, "b"}, {2, "a"}}, {{0, "a(int)"}, {1, "c()"}, {2, "a(int)"}, {3, "a(int)"}}),
            (Pairs{{0, {0}}, {2, {2}}}));
}

TEST(Matching, ShapesMustAgreeWhereTheExportHasThem) {
  const std::vector<SimulatedLaunch> simulated{{0, "a", {4, 1, 1}, {16, 16, 1}}, {1, "a", {8, 1, 1}, {256, 1, 1}}};
  EXPECT_EQ(pairs_of(simulated, {{0, "a", Extent{8, 1, 1}, Extent{256, 1, 1}}}), (Pairs{{0, {1}}}));
  EXPECT_EQ(pairs_of(simulated, {{0, "a", Extent{4, 1, 1}, Extent{256, 1, 1}}}), Pairs{});
  const MetricMap totals{{std::string(kBlocksMetric), 8}, {std::string(kThreadsMetric), 256}};
  EXPECT_EQ(pairs_of(simulated, {{.kernel = "a", .metrics = totals}}), (Pairs{{0, {1}}}));
}

TEST(Matching, InstancesOfATemplateStayApartUnlessTheProfilerShortenedThem) {
  EXPECT_EQ(pairs_of({{0, "k<1>"}, {1, "k<2>"}}, {{0, "void k<2>()"}}), (Pairs{{0, {1}}}));
  EXPECT_EQ(pairs_of({{0, "outer::inner::k<outer::p>"}}, {{0, "void inner::k<p>(T1)"}}), (Pairs{{0, {0}}}));
}

TEST(Matching, ASummaryRowTakesAsManyLaunchesAsItAverages) {
  EXPECT_EQ(pairs_of({{0, "a"}, {1, "a"}, {2, "a"}}, {{.kernel = "a()", .averaged = 2}}), (Pairs{{0, {0, 1}}}));
}

}  // namespace
}  // namespace warpsim::validate
