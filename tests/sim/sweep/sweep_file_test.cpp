#include "sim/sweep/sweep_file.h"

#include <gmock/gmock.h>

#include <set>

#include "sim/sweep/job_script.h"
#include "sim/sweep/ledger.h"
#include "sim/sweep/sampling.h"
#include "tests/support/results.h"
#include "tests/support/scratch.h"

namespace warpsim::sweep {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class SweepFile : public testing::Test {
 protected:
  Sweep read(const std::string& text) {
    scratch_.write("w.toml", test::small_saxpy());
    return read_sweep(scratch_.write("s.toml", "workloads = ['w.toml']\n" + text));
  }
  std::vector<std::string> points(const std::string& text) {
    const Sweep sweep = read(text);
    std::vector<std::string> settings;
    for (const Point& point : sweep.points) settings.push_back(describe_variant(sweep.variants[point.variant]));
    return settings;
  }
  std::string refusal(const std::string& text) {
    return test::refusal_of([&] {
      const Sweep sweep = read(text);
      return identify(sweep, select_points(sweep));
    });
  }

  test::Scratch scratch_;
};

TEST_F(SweepFile, AxesMultiplyInTheOrderOfTheFile) {
  EXPECT_THAT(points("[axes]\nSM.Count = [2, 4]\n'l2.ideal' = [true, false]"),
              ElementsAre("sm.count=2, l2.ideal=true", "sm.count=2, l2.ideal=false", "sm.count=4, l2.ideal=true",
                          "sm.count=4, l2.ideal=false"));
}

TEST_F(SweepFile, APatternStandsForItsFilesButNotForTheSweepItself) {
  for (const char* name : {"b.toml", "a.toml", ".hidden.toml", "more/c.toml"})
    scratch_.write(name, test::small_saxpy());
  const auto names = [&](const std::string& workloads) {
    std::vector<std::string> found;
    for (const SweepWorkload& workload : read_sweep(scratch_.write("s.toml", "workloads = " + workloads)).workloads)
      found.push_back(workload.name);
    return found;
  };
  EXPECT_THAT(names("['more/?.toml', '*.toml']"), ElementsAre("more/c.toml", "a.toml", "b.toml"));
  EXPECT_THAT(test::refusal_of([&] { return names("['*.cu']"); }), HasSubstr("s.toml:1: no file matches"));
  EXPECT_THAT(test::refusal_of([&] { return names("['a.toml', '*.toml']"); }), HasSubstr("twice"));
}

TEST_F(SweepFile, RangesIncludeTheirEndOnlyIfTheyLandOnIt) {
  EXPECT_THAT(points("axes.'sm.count' = {from = 10, to = 29, step = 10}"), ElementsAre("sm.count=10", "sm.count=20"));
  EXPECT_THAT(points("axes.l2.size = {from = '512 KiB', to = '2 MiB', factor = 2}"),
              ElementsAre("l2.size=512 KiB", "l2.size=1 MiB", "l2.size=2 MiB"));
  EXPECT_EQ(points("axes.dram.refresh_share = {from = 0.1, to = 0.3, step = 0.1}").back(), "dram.refresh_share=0.3");
}

TEST_F(SweepFile, KeysMoveTogetherAndExclusionsMatchAnySpelling) {
  EXPECT_THAT(
      points("[[together]]\nsm.count = [2, 4]\n'l2.size' = ['3 MiB', '6 MiB']\n[[exclude]]\n'l2.size' = '3072 kb'"),
      ElementsAre("sm.count=4, l2.size=6 MiB"));
  EXPECT_EQ(points("gpus = ['v100', 'A100']\naxes.sm.count = [2, 4]\nexclude = [{gpu = 'a100', sm.count = 2}]").size(),
            3);
}

TEST_F(SweepFile, TheBaselineIsTheFirstPointUnlessItIsNamed) {
  EXPECT_EQ(read("axes.sm.count = [2, 4, 8]").points[2].baseline, 0);
  EXPECT_EQ(read("axes.sm.count = [2, 4, 8]\nbaseline.sm.count = 4").points[2].baseline, 1);
}

TEST_F(SweepFile, EveryPointIsCheckedBeforeAnyRuns) {
  EXPECT_THAT(refusal("[axes]\n'sm.count' = [2, 0]"), AllOf(HasSubstr("s.toml:3"), HasSubstr("sm.count=0")));
  EXPECT_THAT(refusal("[axes]\n'l2.latency' = [200, 500]\n'dram.latency' = [400]"),
              HasSubstr("l2.latency=500, dram.latency=400"));
  EXPECT_THAT(refusal("axes.'l2.sise' = [1]"), HasSubstr("did you mean 'l2.size'"));
  EXPECT_THAT(refusal("axes.sm.count = []"), HasSubstr("no values"));
  EXPECT_THAT(refusal("axes.l2.size = ['1 MiB', '1024 KiB']"), HasSubstr("twice"));
  EXPECT_THAT(refusal("axes.sm.count = {from = 1, to = 9, step = 0}"), HasSubstr("never gets"));
  EXPECT_THAT(refusal("axes.sm.count = [1]\nexclude = [{sm.count = 2}]"), HasSubstr("matches no point"));
  EXPECT_THAT(refusal("[[together]]\nsm.count = [1]\nl2.ways = [8, 16]"), HasSubstr("as many"));
  EXPECT_THAT(refusal("slurm.partition = \"a\\nrm x\""), HasSubstr("one word"));
}

TEST_F(SweepFile, ASpaceBeyondTheLimitCanOnlyBeSampled) {
  const std::string axes =
      "[axes]\nsm.count = {from = 1, to = 4000, step = 1}\ndram.latency = {from = 400, to = 90000, step = 1}\n";
  EXPECT_THAT(refusal(axes), HasSubstr("limit of 100000"));
  EXPECT_EQ(points(axes + "[sample]\nmethod = 'random'\ncount = 7").size(), 7);
}

TEST(Sampling, ALatinHypercubeUsesEachPartOfEachAxisOnce) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    std::set<std::size_t> fine, tenths;
    for (const Place& place : latin_hypercube({10, 100}, 10, seed)) {
      fine.insert(place[0]);
      tenths.insert(place[1] / 10);
    }
    EXPECT_EQ(fine.size() + tenths.size(), 20);
  }
}

TEST(Sampling, DrawsAreDistinctAndFollowTheSeed) {
  EXPECT_EQ(random_places({3, 3}, 8, 1).size(), 8);
  EXPECT_EQ(random_places({3, 3}, 10, 1), every_place({3, 3}));
  EXPECT_EQ(random_places({99, 99}, 5, 1), random_places({99, 99}, 5, 1));
  EXPECT_NE(random_places({99, 99}, 5, 1), random_places({99, 99}, 5, 2));
}

TEST(JobScript, TasksCoverEachPointOnce) {
  const std::vector<std::size_t> points{0, 1, 2, 5, 7, 8, 9};
  EXPECT_EQ(point_ranges(points), "0-2,5,7-9");
  EXPECT_THAT(share_out(points, 2), ElementsAre(Task{0, 1, 2, 5}, Task{7, 8, 9}));
  EXPECT_EQ(share_out(points, 100).size(), 7);
}

TEST(SampleSweeps, AllTheirPointsAreValid) {
  for (const auto& entry : std::filesystem::directory_iterator("configs/sweeps")) {
    if (entry.path().extension() != ".toml") continue;
    const Sweep sweep = read_sweep(entry.path());
    EXPECT_GT(identify(sweep, select_points(sweep)).size(), 3) << entry.path();
  }
}

}  // namespace
}  // namespace warpsim::sweep
