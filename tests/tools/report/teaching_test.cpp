// `warpsim follow` and sealed configs, as a student meets them.
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/program.h"
#include "tests/support/results.h"

namespace warpsim::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

class Student : public testing::Test {
 protected:
  static std::string source(const std::string& path) { return std::filesystem::absolute(path); }

  // All that it prints, whether or not it succeeds.
  std::string warpsim(const Words& words, int status = 0) {
    const Outcome outcome = run_warpsim(words, scratch.path());
    EXPECT_EQ(outcome.status, status) << testing::PrintToString(words) << outcome.err;
    return outcome.out + outcome.err;
  }
  [[nodiscard]] std::string rows(const std::string& sql) const { return rows_of(scratch.path("warpsim.db"), sql); }

  Scratch scratch;
};

using Follow = Student;

TEST_F(Follow, ShowsEachTypeOfValueAndOnlyTheLanesThatAGuardLetsThrough) {
  scratch.write("k.ptx", R"(.version 7.0
.target sm_70
.address_size 64
.visible .entry k() {
  .reg .pred %p; .reg .b16 %h; .reg .b32 %r<4>; .reg .b64 %d;
  mov.u32 %r0, %tid.x;
  sub.s32 %r1, %r0, 34;
  cvt.rn.f32.s32 %r2, %r1;
  mul.f32 %r2, %r2, 0.25;
  cvt.rn.f16.f32 %h, %r2;
  mul.wide.s32 %d, %r1, 3;
  setp.lt.s32 %p, %r1, 0;
  @%p setp.eq.s32 %p, %r1, -1;
  shfl.sync.bfly.b32 %r3, %r0, 1, 31, -1;
  bar.red.popc.u32 %r3, 0, %p;
  ret;
})");
  scratch.write("k.toml", "ptx = 'k.ptx'\nlaunch = [{ kernel = 'k', grid = [2], block = [64] }]\n");
  const std::string out = warpsim({"follow", "k.toml", "--warp", "1.1", "--lanes", "0-2"});
  for (const char* values : {"%r1 +-2 +-1 +0\n", "%r2 +-0.5 +-0.25 +0\n", "%h +-0.5 +-0.25 +0\n", "%d +-6 +-3 +0\n",
                             "%p +0 +1 +\\.\n", "%r3 +33 +32 +35\n", "%r3 +all 1\n"}) {
    EXPECT_THAT(out, ContainsRegex(values));
  }
  EXPECT_EQ(rows("SELECT mask, passed FROM warp_steps WHERE step = 7"), "4294967295,3");
}

TEST_F(Follow, ChangesNoCycleOrCounter) {
  for (const char* example :
       {"docs/labs/4-divergence/lock.toml", "traces/examples/lock.toml", "docs/labs/4-divergence/branch.toml"}) {
    EXPECT_EQ(warpsim({"run", source(example), "-q"}), warpsim({"follow", source(example), "-q"}));
  }
  EXPECT_EQ(rows("SELECT count(*) FROM kernel_results GROUP BY cycles"), rows("SELECT 2 FROM runs LIMIT 3"));
  EXPECT_EQ(rows("SELECT count(*) FROM counters AS one JOIN counters AS other ON other.run_id = one.run_id + 1 "
                 "AND other.name = one.name WHERE one.run_id % 2 = 1 AND one.value IS NOT other.value"),
            "0");
}

TEST_F(Follow, AnAtomicShowsWhatItReturnedAndADeadlockKeepsItsSteps) {
  warpsim({"follow", source("docs/labs/4-divergence/lock.toml"), "--gpu", "p100", "--from", "2", "--steps", "9"}, 1);
  EXPECT_EQ(rows("SELECT min(step), count(*) FROM warp_steps"), "2,9");
  EXPECT_EQ(rows("SELECT sum(value), count(*) FROM warp_values JOIN warp_steps USING (run_id, step) "
                 "WHERE text LIKE 'atom%' GROUP BY step LIMIT 1"),
            "31,32");
}

TEST_F(Follow, WhatIsNotThereIsRefusedWithWhatIs) {
  const std::string branch = source("docs/labs/4-divergence/branch.toml");
  EXPECT_THAT(warpsim({"follow", branch, "--warp", "0.1"}, 2), HasSubstr("its warps are 0.0 to 0.0"));
  EXPECT_THAT(warpsim({"follow", branch, "--warp", "one"}, 2), HasSubstr("BLOCK.WARP"));
  EXPECT_THAT(warpsim({"follow", branch, "--launch", "1"}, 2), HasSubstr("there were 1"));
  EXPECT_THAT(warpsim({"follow", branch, "--from", "12"}), HasSubstr("steps 12 to 12"));
  EXPECT_THAT(warpsim({"follow", branch, "--from", "13"}, 2), HasSubstr("took 13 steps"));
  EXPECT_THAT(warpsim({"follow", branch, "--lanes", "0-32"}, 2), HasSubstr("within 0-31"));
  EXPECT_THAT(warpsim({"follow", source("traces/examples/latency_l1.wtrace")}, 2), HasSubstr("no register values"));
}

class Mystery : public Student {
 protected:
  void SetUp() override {
    Words seal{"config", "seal", "a100"};
    seal.insert(seal.end(), secrets.begin(), secrets.end());
    scratch.write("mystery.toml", warpsim(seal));
    scratch.write("w.wtrace", "buffer x 1 MiB\nkernel k { ld.global.f32 %f1, [x]; add.f32 %f1, %f1, %f1 }\n");
  }

  Words secrets{"--set", "tlb.miss_latency=7919", "--set", "l2.size=7040KiB", "--set", "dram.bandwidth_gbs=1237.25"};
};

TEST_F(Mystery, RunsAsTheConfigThatWasSealed) {
  Words plain{"run", "w.wtrace", "--gpu", "a100"};
  plain.insert(plain.end(), secrets.begin(), secrets.end());
  warpsim(plain);
  warpsim({"run", "w.wtrace", "--gpu", "mystery.toml"});
  EXPECT_EQ(rows("SELECT count(DISTINCT cycles), min(cycles) > 7919 FROM kernel_results"), "1,1");
  EXPECT_EQ(rows("SELECT one.key FROM run_config AS one JOIN run_config AS other USING (key) WHERE one.run_id = 1 "
                 "AND other.run_id = 2 AND one.value <> other.value AND other.value <> 'hidden'"),
            "gpu.hidden");
}

TEST_F(Mystery, NoCommandTableOrMessageShowsAHiddenValue) {
  scratch.write("both.toml", "workloads = ['w.wtrace']\ngpus = ['a100', 'mystery.toml']\n");
  scratch.write("axis.toml", "workloads = ['w.wtrace']\ngpus = ['mystery.toml']\naxes = { 'l2.ways' = [7] }\n");
  scratch.write("derived.toml", "base = 'mystery.toml'\ngpu.hidden = ''\n");
  std::string seen = scratch.read("mystery.toml");
  for (const Words& words : std::vector<Words>{{"config", "show", "mystery.toml"},
                                               {"config", "keys", "--gpu", "mystery.toml"},
                                               {"sweep", "both.toml", "--jobs", "1"},
                                               {"run", "w.wtrace", "--gpu", "mystery.toml"},
                                               {"compare", "1", "2"},
                                               {"query", "run_config"},
                                               {"query", "sweep"},
                                               {"report", "-o", "run.html"},
                                               {"report", "--sweep", "both", "-o", "sweep.html"}}) {
    seen += warpsim(words);
  }
  for (const Words& words : std::vector<Words>{{"config", "show", "mystery.toml", "--set", "gpu.hidden="},
                                               {"config", "show", "derived.toml"},
                                               {"config", "seal", "mystery.toml"},
                                               {"run", "w.wtrace", "--gpu", "mystery.toml", "--set", "dram.latency=1"},
                                               {"sweep", "axis.toml"},
                                               {"sensitivity", "w.wtrace", "--gpu", "mystery.toml"},
                                               {"calibrate", "--on", "mystery.toml", "-o", "fitted.toml"}}) {
    const std::string refusal = warpsim(words, 2);
    const bool stopped_earlier = words.front() == "calibrate" && refusal.find("need nvcc") != std::string::npos;
    if (!stopped_earlier) {
      EXPECT_THAT(refusal, HasSubstr("is sealed"));
    }
    seen += refusal;
  }
  for (const char* page : {"run.html", "sweep.html"}) {
    const std::string text = scratch.read(page);
    seen += text.substr(0, text.find("</script>"));
  }
  EXPECT_THAT(seen, AllOf(ContainsRegex("miss_latency = \"hidden\""),
                          Not(ContainsRegex("[^.0-9a-f](7,?919|7040|7,?208,?960|1237\\.2)[^0-9a-f]"))));
}

TEST_F(Mystery, ADamagedOrExtendedFileIsRefused) {
  std::string text = scratch.read("mystery.toml");
  scratch.write("more.toml", text + "l2.ways = 8\n");
  EXPECT_THAT(warpsim({"config", "show", "more.toml"}, 2), HasSubstr("no other key"));
  text.erase(text.size() / 2, 2);
  scratch.write("cut.toml", text);
  EXPECT_THAT(warpsim({"config", "show", "cut.toml"}, 2), HasSubstr("cut.toml:3: "));
  EXPECT_THAT(warpsim({"config", "seal", "v100"}, 2), HasSubstr("nothing to hide"));
}

}  // namespace
}  // namespace warpsim::test
