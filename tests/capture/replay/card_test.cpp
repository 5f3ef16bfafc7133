// Replays captures of tests/capture/card/program.cu, which were taken on a card.
#include <gmock/gmock.h>

#include <random>

#include "tests/support/program.h"
#include "tests/support/results.h"
#include "traces/base/text_file.h"

namespace warpsim::test {
namespace {

using testing::HasSubstr;

std::string capture(const std::string& name) { return "tests/capture/card/" + name + ".wcap"; }

class CardCapture : public testing::Test {
 protected:
  // Checks that every sample is the card's, bit for bit.
  Outcome replay(const std::string& file, std::vector<std::string> options = {}) {
    options.insert(options.begin(),
                   {"run", file, "--gpu", "h100", "--db", database_, "--set", "exec.capture_tolerance=0"});
    return run_warpsim(options);
  }

  std::string latest(const std::string& columns) {
    return rows_of(database_,
                   "SELECT " + columns + " FROM kernel_results WHERE run_id = (SELECT max(run_id) FROM runs)");
  }

  Scratch scratch_;
  std::string database_ = scratch_.path("results.db");
  std::string whole_ = read_bytes(capture("whole"), 1 << 20);
};

TEST_F(CardCapture, GivesTheCardsValuesTimedOrNot) {
  for (const auto& options :
       std::vector<std::vector<std::string>>{{}, {"--functional"}, {"--sample"}, {"--launches", "3"}}) {
    const Outcome outcome = replay(capture("whole"), options);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.out, HasSubstr("Check passed"));
  }
}

TEST_F(CardCapture, KeepsNvtxRanges) {
  ASSERT_EQ(replay(capture("profiler")).status, 0);
  EXPECT_EQ(latest("kernel, nvtx_range"), "scale,step/streams\nadd,step/streams\nadd,step/graph\nadd,step/graph");
  EXPECT_THAT(run_warpsim({"query", "ranges", "--db", database_, "--format", "csv"}).out, HasSubstr("step/graph,2,"));
}

TEST_F(CardCapture, HoldsOnlyTheChosenPart) {
  for (const auto& [name, launches] : {std::pair{"whole", "10"}, {"profiler", "4"}, {"range", "2"}, {"chosen", "5"}}) {
    EXPECT_EQ(replay(capture(name)).status, 0) << name;
    EXPECT_EQ(latest("count(*)"), launches) << name;
  }
}

TEST_F(CardCapture, APartStartsWithTheTranslationsThatEarlierLaunchesLeft) {
  const std::string walks = "SELECT total(value) > 0 FROM counters WHERE name = 'tlb.l2_misses' AND run_id = ";
  replay(capture("whole"));
  replay(capture("profiler"));
  EXPECT_EQ(rows_of(database_, walks + "1"), "1");
  EXPECT_EQ(rows_of(database_, walks + "2"), "0");
}

TEST_F(CardCapture, SaysWhyItStopsEarly) {
  const Outcome killed = replay(capture("killed")), texture = replay(capture("texture"));
  EXPECT_EQ(killed.status, 0);
  EXPECT_THAT(killed.err, HasSubstr("cut short"));
  EXPECT_EQ(texture.status, 2);
  EXPECT_THAT(texture.err, HasSubstr("uses textures"));
}

TEST_F(CardCapture, CanBeSweptAndReported) {
  scratch_.write("step.wcap", whole_);
  const std::string sweep = scratch_.write("sweep.toml",
                                           "workloads = ['step.wcap']\ngpus = ['h100']\ncold = true\n"
                                           "[axes]\n'dram.latency' = [686, 1000]\n");
  const Outcome swept = run_warpsim({"sweep", sweep, "--db", database_});
  ASSERT_EQ(swept.status, 0) << swept.err;
  EXPECT_EQ(rows_of(database_, "SELECT count(DISTINCT total_ns) FROM runs WHERE status = 'ok'"), "2");
  EXPECT_EQ(run_warpsim({"report", "--db", database_, "-o", scratch_.path("report.html")}).status, 0);
  EXPECT_THAT(scratch_.read("report.html"), HasSubstr("scale"));
}

TEST_F(CardCapture, ACutAnywhereKeepsWhatCameBefore) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 10; ++trial) {
    const std::size_t kept = 100 + random() % (whole_.size() - 100);
    const Outcome outcome = replay(scratch_.write("cut.wcap", whole_.substr(0, kept)), {"--functional"});
    EXPECT_EQ(outcome.status, 0) << kept << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("cut short"));
  }
}

TEST_F(CardCapture, AChangedByteIsNoticed) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 20; ++trial) {
    std::string changed = whole_;
    changed[100 + random() % (changed.size() - 100)] ^= 0x55;
    EXPECT_THAT(run_warpsim({"info", scratch_.write("changed.wcap", changed)}).err, HasSubstr("is damaged")) << trial;
  }
}

TEST_F(CardCapture, ALaterFormatAsksForALaterWarpsim) {
  whole_[whole_.find('1')] = '2';
  EXPECT_THAT(replay(scratch_.write("later.wcap", whole_)).err, HasSubstr("a later warpsim"));
}

}  // namespace
}  // namespace warpsim::test
