#include <gmock/gmock.h>

#include <sstream>

#include "sim/config/load.h"
#include "sim/run/run.h"
#include "tests/support/results.h"
#include "tests/support/scratch.h"
#include "traces/base/text_file.h"

namespace warpsim {
namespace {

using test::small_saxpy;
using testing::AllOf;
using testing::HasSubstr;

// Stores its parameters, and adds the module's variable to the last.
constexpr std::string_view kEcho = R"(.version 8.0
.target sm_70
.address_size 64
.const .u32 bias = 7;
.entry echo(.param .u64 out, .param .u32 a, .param .b32 b, .param .align 8 .b8 pair[16]) {
  .reg .b32 %r<5>; .reg .b64 %rd<3>;
  ld.param.u64 %rd1, [out]; ld.param.u32 %r1, [a]; ld.param.b32 %r2, [b];
  ld.param.u32 %r3, [pair]; ld.param.u64 %rd2, [pair+8]; ld.const.u32 %r4, [bias];
  add.u32 %r3, %r3, %r4;
  st.global.u32 [%rd1], %r1; st.global.b32 [%rd1+4], %r2; st.global.u32 [%rd2], %r3;
  ret;
}
.entry idle() { ret; }
)";

class LaunchFile : public testing::Test {
 protected:
  LaunchFile() { scratch_.write("echo.ptx", kEcho); }

  // What it printed, followed by why it failed or was refused.
  std::string run_file(const std::string& path, const std::vector<std::string>& sets = {}, unsigned threads = 1) {
    const RunPlan plan{.workload = path,
                       .workload_options = {.output = scratch_.write("out", "")},
                       .config = load_config("v100", sets),
                       .session = {.engine = {.threads = threads}}};
    outcome_ = {};
    const std::string refusal = test::refusal_of([&] { outcome_ = store_run(database_, plan); });
    return scratch_.read("out") + refusal + outcome_.message;
  }
  std::string run(const std::string& text) { return run_file(scratch_.write("job.toml", text)); }
  std::string buffer(const std::string& keys) {
    return run("ptx = 'echo.ptx'\nlaunch = [{kernel = 'idle', grid = 1, block = 1}]\nbuffers.v = {print = true, " +
               keys + "}");
  }
  std::string echo(const std::string& args, const std::string& more = "") {
    return run("ptx = 'echo.ptx'\nbuffers.v = {type = 's32', count = 3, print = true}\n" + more +
               "\n[[launch]]\nkernel = 'echo'\ngrid = [1]\nblock = [1]\nargs = " + args);
  }

  test::Scratch scratch_;
  Database database_ = Database::in_memory();
  RunOutcome outcome_;
};

// Block 0 spins until block 2 sets the flag. That one starts only when block 1 has ended its chain of slow loads.
constexpr std::string_view kLateWriter = R"(.version 8.0
.target sm_70
.address_size 64
.entry late(.param .u64 data, .param .u32 value) {
  .reg .pred %p; .reg .b32 %r<3>; .reg .b64 %rd<3>;
  ld.param.u64 %rd1, [data]; ld.param.u32 %r2, [value]; mov.u32 %r1, %ctaid.x;
  setp.eq.u32 %p, %r1, 1; @%p bra CHAIN;
  setp.eq.u32 %p, %r1, 0; @%p bra SPIN;
  st.volatile.global.u32 [%rd1], %r2; ret;
SPIN: ld.volatile.global.u32 %r1, [%rd1]; setp.eq.u32 %p, %r1, 0; @%p bra SPIN; ret;
CHAIN: ld.global.u64 %rd2, [%rd1+128]; add.u64 %rd1, %rd1, %rd2; add.u64 %rd1, %rd1, 128;
  add.u32 %r1, %r1, 1; setp.lt.u32 %p, %r1, 12; @%p bra CHAIN;
  st.global.u64 [%rd1], %rd2; ret;
}
)";

class Directives : public LaunchFile {
 protected:
  // The sum, over all threads of all launches, of a special register.
  std::string sum_of(const std::string& special, const std::string& directives, const std::string& keys,
                     const std::vector<std::string>& sets = {"cluster.max_blocks=8", "gpu.architecture=90"}) {
    scratch_.write("k.ptx", ".version 9.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 out) " + directives +
                                " { .reg .b32 r; .reg .b64 a; ld.param.u64 a, [out]; mov.u32 r, " + special +
                                "; red.global.add.u32 [a], r; ret; }");
    const std::string file =
        "ptx = 'k.ptx'\nbuffers.sum = {type = 'u32', count = 1, print = true}\n"
        "launch = [{kernel = 'k', args = ['sum'], " +
        keys + "}]";
    return run_file(scratch_.write("job.toml", file), sets);
  }
};

TEST_F(Directives, TheGridOfBlocksAreClustersCountsClusters) {
  const std::string directives = ".blocksareclusters .reqntid 32 .reqnctapercluster 2";
  EXPECT_THAT(sum_of("%nctaid.x", directives, "grid = 3, block = 1"), HasSubstr("1152"));  // 6 x 6 x 32
  // In 32 bits, this many clusters of four would wrap round to four blocks.
  EXPECT_THAT(
      sum_of("%nctaid.x", ".blocksareclusters .reqntid 32 .reqnctapercluster 4", "grid = 0x40000001, block = 1"),
      HasSubstr("each side must be"));
}

TEST_F(Directives, AClusterMayBeAsLargeAsMaxClusterRank) {
  EXPECT_THAT(sum_of("%cluster_nctarank", ".maxclusterrank 3", "grid = 12, block = 100, cluster = 3"),
              HasSubstr("3600"));
  EXPECT_THAT(sum_of("%cluster_nctarank", ".maxclusterrank 3", "grid = 12, block = 100, cluster = 4"),
              AllOf(HasSubstr("job.toml:3"), HasSubstr(".maxclusterrank allow 3")));
}

TEST_F(Directives, SpecialRegistersCountLaunchesAndKnowTheSm) {
  EXPECT_THAT(sum_of("%gridid", "", "grid = 1, block = 111, repeat = 3"), HasSubstr("666"));
  EXPECT_THAT(sum_of("%nwarpid", "", "grid = 1, block = 100", {"gpu.architecture=90", "sm.max_warps=48"}),
              HasSubstr("4800"));
}

TEST_F(LaunchFile, ASpinIsNoDeadlockWhileAnExecutedBlockIsStillBeingTimed) {
  scratch_.write("late.ptx", kLateWriter);
  const auto run_with = [&](const std::string& value) {
    const std::string job =
        "ptx = 'late.ptx'\nbuffers.v = {type = 'u64', count = 1024}\n"
        "launch = [{kernel = 'late', grid = 3, block = 1, args = ['v', " +
        value + "]}]";
    return run_file(scratch_.write("job.toml", job),
                    {"sm.count=1", "sm.max_blocks=2", "dram.latency=20000", "tlb.miss_latency=20000"});
  };
  EXPECT_EQ(run_with("1"), "");
  EXPECT_THAT(run_with("0"), HasSubstr("endless spin"));
}

TEST_F(LaunchFile, BuffersStartAsTheySay) {
  EXPECT_EQ(buffer("type = 'u8', count = 3"), "v = 0 0 0\n");
  EXPECT_EQ(buffer("type = 'BF16', count = 3, init = 'Iota', step = 0.5"), "v = 0 0.5 1\n");
  EXPECT_EQ(buffer("type = 'u8', count = 3, init = 'iota', min = 254"), "v = 254 255 0\n");
  EXPECT_EQ(buffer("type = 'int64', count = 3, init = [9007199254740993, -1]"),
            "v = 9007199254740993 -1 9007199254740993\n");
  EXPECT_EQ(buffer("type = 'f16', init = [1.5, -inf]"), "v = 1.5 -inf\n");
  EXPECT_EQ(buffer("type = 'f32', count = 2, init = 'random', min = 4, max = 4"), "v = 4 4\n");
  EXPECT_NE(buffer("type = 'f32', count = 4, init = 'random', seed = 1"),
            buffer("type = 'f32', count = 4, init = 'random', seed = 2"));
}

TEST_F(LaunchFile, SavedBuffersReadBackInAnyTypeThatHoldsThem) {
  buffer("type = 'f64', init = [1, 300], save = 'v.npy'");
  EXPECT_EQ(buffer("type = 's16', init = 'v.npy'"), "v = 1 300\n");
  EXPECT_THAT(buffer("type = 'u8', init = 'v.npy'"), HasSubstr("element 1 is 300"));
  EXPECT_THAT(buffer("type = 'f64', count = 3, init = 'v.npy'"), HasSubstr("holds 2 elements"));
  buffer("type = 'u16', init = [258], save = 'v.bin'");
  EXPECT_EQ(buffer("type = 'u8', init = 'v.bin'"), "v = 2 1\n");
  scratch_.write("cut.npy", scratch_.read("v.npy").substr(0, 135));
  EXPECT_THAT(buffer("type = 'f64', init = 'cut.npy'"), HasSubstr("does not match its shape"));
}

TEST_F(LaunchFile, SavingStaysInItsFolderAndSparesItsInputs) {
  EXPECT_THAT(buffer("type = 'u8', count = 1, save = '../v.bin'"), HasSubstr("in or below the folder"));
  EXPECT_THAT(buffer("type = 'u8', count = 1, save = 'echo.ptx'"), HasSubstr("would overwrite"));
  EXPECT_EQ(scratch_.read("echo.ptx"), kEcho);
}

TEST_F(LaunchFile, APathThatTheSystemCannotLookUpIsRefusedByItsKey) {
  const auto saving = [&](const std::string& name) { return buffer("type = 'u8', count = 1, save = '" + name + "'"); };
  EXPECT_EQ(saving(std::string(200, 'v')), "v = 0\n");
  EXPECT_THAT(saving(std::string(256, 'v')), HasSubstr("save is a path that cannot be used"));
  EXPECT_THAT(saving("missing/../" + std::string(256, 'v')), HasSubstr("a folder that exists"));
  std::filesystem::create_symlink("loop", scratch_.path("loop"));
  EXPECT_THAT(saving("loop/v.bin"), HasSubstr("save is a path that cannot be used"));
  EXPECT_THAT(buffer("type = 'u8', init = 'loop/v.bin'"), HasSubstr("init is a path that cannot be used"));
}

TEST_F(LaunchFile, ArgumentsTakeTheirParametersForm) {
  EXPECT_EQ(echo("['v', -5, 1.0, [2, 'v + 8']]"), "v = -5 1065353216 9\n");
  EXPECT_EQ(echo("['v', 1e3, 1, [{u16 = [1, 1]}, 'v+8']]", "variables.bias = {type = 'u32', init = 0}"),
            "v = 1000 1 65537\n");
  EXPECT_THAT(echo("['v', 1.5, 1, [2, 'v']]"), HasSubstr("cannot hold 1.5"));
  EXPECT_THAT(echo("['v', 4294967296, 1, [2, 'v']]"), HasSubstr("cannot hold"));
  EXPECT_THAT(echo("['v', 'v', 1, [2, 'v']]"), HasSubstr("is a pointer"));
  EXPECT_THAT(echo("['w', 1, 1, [2, 'v']]"), HasSubstr("no buffer 'w'"));
  EXPECT_THAT(echo("['v']"), AllOf(HasSubstr("job.toml:8"), HasSubstr("takes 4 arguments")));
}

TEST_F(LaunchFile, ACheckPassesWithinItsToleranceAndFailsPastIt) {
  EXPECT_EQ(run(small_saxpy("expect = 4\ntolerance = 0.25")), "");
  EXPECT_THAT(run(small_saxpy("expect = 4\ntolerance = 0.24")), HasSubstr("y[0] is 3, expected 4 (4096 of 4096"));
  EXPECT_EQ(outcome_.status, RunStatus::failed);
  EXPECT_EQ(outcome_.exit_status, 1);
  EXPECT_THAT(run(small_saxpy("expect_crc32 = 1")), HasSubstr("CRC-32 of y"));
}

TEST_F(LaunchFile, MistakesAreRefusedBeforeAnyLaunch) {
  const std::string second = "[[launch]]\nargs = [1, 1, 'x', 'y']\n";
  EXPECT_THAT(run(small_saxpy() + second + "kernel = 'saxpy'\ngrid = 1\nblock = 2048"),
              AllOf(HasSubstr("job.toml:16"), HasSubstr("1024")));
  EXPECT_THAT(run(small_saxpy() + second + "kernel = 'daxpy'\ngrid = 1\nblock = 1"), HasSubstr("it has: saxpy"));
  EXPECT_THAT(run(small_saxpy() + "shared = 4"), HasSubstr("unknown key 'shared'"));
  EXPECT_THAT(run(small_saxpy() + "repeat = 10000001"), HasSubstr("repeat"));
  EXPECT_THAT(run(small_saxpy("seed = 1")), HasSubstr("no effect"));
  EXPECT_THAT(buffer("type = 'u8', count = 1, init = 256"), HasSubstr("not a value of type u8"));
  EXPECT_THAT(buffer("type = 'f32', count = 8000000000"), HasSubstr("dram.size"));
  EXPECT_EQ(database_.select_whole("SELECT count(*) FROM kernel_results"), 0);
}

TEST_F(LaunchFile, AKernelGoesByAnyNameThatOnlyItHas) {
  // a::f(), b::f(), and what Numba makes of a function g
  scratch_.write("echo.ptx", std::string(kEcho) +
                                 ".entry _ZN1a1fEv() {} .entry _ZN1b1fEv() {} .entry _ZN8__main__1gB2v1B3cw5Ev() {}");
  const auto launch = [&](const std::string& name) {
    return run("ptx = 'echo.ptx'\nlaunch = [{grid = 1, block = 1, kernel = '" + name + "'}]");
  };
  for (const std::string name : {"_ZN1a1fEv", "b::f", "B::F()", "g"}) EXPECT_EQ(launch(name), "") << name;
  EXPECT_EQ(test::rows_of(database_, "SELECT kernel FROM kernel_results"), "a::f\nb::f\nb::f\n__main__::g");
  EXPECT_THAT(launch("f"), HasSubstr("more than one kernel 'f'; it has: a::f(); b::f()"));
}

TEST_F(LaunchFile, LaunchesOverlapOnlyInDifferentStreams) {
  const std::string second = "[[launch]]\nkernel = 'saxpy'\ngrid = 1\nblock = 1\nargs = [0, 0, 'x', 'y']\n";
  const std::string first =
      test::example_ptx("saxpy") +
      "buffers = {x = {type = 'f32', count = 1048576}, y = {type = 'f32', count = 1048576}}\n" +
      "[[launch]]\nkernel = 'saxpy'\ngrid = 4096\nblock = 256\nargs = [1048576, 0, 'x', 'y']\nstream = 1\n";
  EXPECT_EQ(run(first + second + "stream = 1"), "");
  EXPECT_EQ(run(first + second + "stream = 2"), "");
  EXPECT_EQ(test::rows_of(database_, "SELECT max(start_ns) < min(end_ns) FROM kernel_results GROUP BY run_id"), "0\n1");
}

TEST_F(LaunchFile, AStreamsSettingsLetALaunchGoAheadOfAnEarlierOne) {
  const auto overtakes = [&](const std::string& second_stream, const std::string& streams) {
    const std::string launch = "[[launch]]\nkernel = 'saxpy'\nblock = 1024\nargs = [0, 0, 0, 0]\nstream = ";
    const std::string job = test::example_ptx("saxpy") + streams + "\n" + launch + "1\ngrid = 400\n" + launch +
                            second_stream + "\ngrid = 1";
    EXPECT_EQ(run_file(scratch_.write("job.toml", job), {"sm.count=2"}), "");
    return database_.select_whole("SELECT min(end_ns) < 0.5 * max(end_ns) FROM kernel_results WHERE run_id = ?",
                                  outcome_.id) == 1;
  };
  EXPECT_FALSE(overtakes("2", ""));
  EXPECT_TRUE(overtakes("2", "streams.2.priority = -1"));
  EXPECT_FALSE(overtakes("0", "streams.1.priority = 1"));
  EXPECT_TRUE(overtakes("0", "streams.1 = {priority = 1, blocking = false}"));
  for (const std::string name : {"0", "2", "fast"}) {
    EXPECT_THAT(run(small_saxpy() + "stream = 1\n[streams." + name + "]"), HasSubstr("a stream that a launch names"));
  }
}

TEST_F(LaunchFile, APointerChaseReadsTheConfiguredLatencies) {
  const auto expect_chase = [&](const std::vector<std::string>& sets, const std::vector<int>& latencies) {
    std::istringstream lines(run_file("traces/examples/pointer_chase.toml", sets));
    for (const int expected : latencies) {
      std::string name, equals;
      int measured = 0;
      lines >> name >> equals >> measured;
      EXPECT_NEAR(measured, expected, 2) << name;
    }
  };
  expect_chase({}, {28, 193, 375, 1029});
  expect_chase({"l1.latency=40", "dram.latency=600"}, {40, 205, 600, 1479});
  expect_chase({"l2.latency=250", "tlb.miss_latency=2000"}, {28, 250, 432, 2000});
}

TEST_F(LaunchFile, EveryExamplePassesItsOwnCheck) {
  for (const auto& entry : std::filesystem::directory_iterator("traces/examples")) {
    if (entry.path().extension() != ".toml") continue;
    const std::string said = run_file(entry.path());
    EXPECT_TRUE(outcome_.id != 0 && outcome_.status == RunStatus::ok) << entry.path() << said;
    EXPECT_THAT(read_text(entry.path()), HasSubstr("expect")) << entry.path();
  }
}

TEST_F(LaunchFile, RacingExamplesGiveTheSameOnOneThreadAndTwo) {
  for (const std::string name : {"bfs", "float_atomics", "lock"}) {
    std::string text = read_text("traces/examples/" + name + ".toml");
    if (name == "bfs") text.replace(text.rfind('}'), 1, ", print = true }");
    scratch_.write(name + ".ptx", read_text("traces/examples/" + name + ".ptx"));
    const auto results = [&](unsigned threads) {
      const std::string values = run_file(scratch_.write("race.toml", text), {}, threads);
      EXPECT_THAT(values, HasSubstr(" = "));
      return values +
             test::rows_of(database_, "SELECT name, value FROM counters WHERE run_id = " + std::to_string(outcome_.id));
    };
    EXPECT_TRUE(results(1) == results(2)) << name;
  }
}

}  // namespace
}  // namespace warpsim
