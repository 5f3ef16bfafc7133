#include <gmock/gmock.h>

#include <chrono>
#include <csignal>
#include <list>
#include <sstream>
#include <thread>

#include "tests/support/program.h"
#include "tests/support/results.h"
#include "traces/base/text_file.h"

namespace warpsim {
namespace {

using test::Outcome;
using test::rows_of;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class CommandLine : public testing::Test {
 protected:
  CommandLine() { scratch_.write("small.toml", test::small_saxpy("expect = 3")); }

  Outcome warpsim(std::vector<std::string> words) { return test::run_warpsim(std::move(words), scratch_.path()); }
  std::string rows(std::string_view sql) { return rows_of(scratch_.path("warpsim.db"), sql); }

  test::Scratch scratch_;
};

TEST_F(CommandLine, ARunPrintsASummaryUnlessItIsQuiet) {
  const Outcome run = warpsim({"run", "small.toml"});
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, AllOf(HasSubstr("saxpy"), HasSubstr("cycles"), HasSubstr("Stalls"), HasSubstr("Check passed")));
  const Outcome quiet = warpsim({"run", "--quiet", "--set", "sm.count=4", "small.toml", "--set", "l2.size=3MiB"});
  EXPECT_EQ(quiet.out + quiet.err, "");
  EXPECT_EQ(
      warpsim({"query", "SELECT value FROM run_config WHERE run_id = :run AND key = 'sm.count'", "--format", "CSV"})
          .out,
      "value\n4\n");
  EXPECT_THAT(warpsim({"compare", "1", "2"}).out, AllOf(HasSubstr("l2.size"), HasSubstr("-95.0%")));
  EXPECT_THAT(warpsim({"summary", "1"}).out, HasSubstr("Run 1 in warpsim.db"));
}

TEST_F(CommandLine, BadUsageExitsWithTwoAndLeavesNoDatabase) {
  for (const std::vector<std::string>& words :
       std::vector<std::vector<std::string>>{{},
                                             {"rnu"},
                                             {"run"},
                                             {"config"},
                                             {"run", "gone.toml"},
                                             {"run", "small.toml", "--gpu", "v200"},
                                             {"run", "small.toml", "--fast"},
                                             {"run", "small.toml", "--threads", "-1"},
                                             {"run", "small.toml", "--threads", "4097"},
                                             {"run", "small.toml", "--functional", "--max-cycles", "9"},
                                             {"run", "small.toml", "--", "7"},
                                             {"run", "small.toml", "--plugin", "small.toml"},
                                             {"query", "runs"},
                                             {"compare", "1", "2"}}) {
    const Outcome outcome = warpsim(words);
    EXPECT_EQ(outcome.status, 2) << testing::PrintToString(words);
    EXPECT_NE(outcome.err, "");
  }
  EXPECT_FALSE(std::filesystem::exists(scratch_.path("warpsim.db")));
}

TEST_F(CommandLine, ADatabaseInMemoryServesAWholeCommandAndLeavesNoFile) {
  scratch_.write("sweep.toml", "workloads = ['small.toml']\naxes.sm.count = [2, 4]");
  EXPECT_THAT(warpsim({"run", "small.toml", "--db", ":memory:"}).out, HasSubstr("Run 1 in :memory:"));
  EXPECT_THAT(warpsim({"run", "small.toml", "--with", "small.toml", "--db", ":memory:"}).out, HasSubstr("fairness"));
  EXPECT_THAT(warpsim({"sweep", "sweep.toml", "--db", ":memory:"}).out, HasSubstr("2 done"));
  EXPECT_THAT(warpsim({"sweep", "sweep.toml", "--slurm", "--db", ":memory:"}).err, HasSubstr("give --db a file"));
  EXPECT_THAT(warpsim({"query", "runs", "--db", ":memory:"}).err, HasSubstr("no results yet"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch_.path()), {}), 2);
}

TEST_F(CommandLine, APipeOrDeviceIsNoDatabase) {
  ASSERT_EQ(test::run_program({"mkfifo", "pipe"}, scratch_.path()).status, 0);
  EXPECT_THAT(warpsim({"run", "small.toml", "--db", "pipe"}).err, HasSubstr(":memory:"));
  EXPECT_THAT(warpsim({"summary", "--db", "pipe"}).err, HasSubstr("ordinary file"));
}

TEST_F(CommandLine, FailuresExitWithOneAndMarkTheRun) {
  scratch_.write("wrong.toml", test::small_saxpy("expect = 4"));
  scratch_.write("wild.toml",
                 test::small_saxpy() + "[[launch]]\nkernel = 'saxpy'\ngrid = 1\nblock = 1\nargs = [1, 1, 'x', 0]");
  scratch_.write("long.toml", test::small_saxpy() + "repeat = 10000000");
  EXPECT_EQ(warpsim({"run", "wrong.toml"}).status, 1);
  EXPECT_EQ(warpsim({"run", "wild.toml"}).status, 1);
  EXPECT_EQ(warpsim({"run", "small.toml", "--max-cycles", "100"}).status, 1);
  EXPECT_THAT(warpsim({"run", "long.toml", "--max-seconds", "0.2"}).err, HasSubstr("--max-seconds"));
  EXPECT_EQ(rows("SELECT status, exit_status FROM runs"), "failed,1\nfault,1\nbudget,1\nbudget,1");
  EXPECT_EQ(rows("SELECT launch FROM kernel_results WHERE run_id = 2"), "0");
}

TEST_F(CommandLine, CtrlCKeepsTheFinishedLaunches) {
  warpsim({"run", "small.toml"});
  test::Child run({test::warpsim_path(), "run", scratch_.write("long.toml", test::small_saxpy() + "repeat = 10000000")},
                  scratch_.path());
  while (rows("SELECT launch FROM kernel_results WHERE run_id = 2 AND launch = 2").empty()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  run.send(SIGINT);
  EXPECT_EQ(run.wait().status, 130);
  EXPECT_EQ(rows("SELECT status, launches > 2 FROM run_totals WHERE run_id = 2"), "interrupted,1");
}

TEST_F(CommandLine, ATerminalShowsProgressAndTheRateIsStored) {
  if (!test::on_path("script")) GTEST_SKIP() << "needs script(1) for a terminal";
  scratch_.write("long.wtrace", "kernel k grid=1000 { repeat 100000000 { add.f32 %f1, %f1, %f1 } }");
  const std::string command = "'" + test::warpsim_path() + "' run long.wtrace --max-seconds 1";
  EXPECT_THAT(test::run_program({"script", "-qec", command, "/dev/null"}, scratch_.path()).out,
              HasSubstr("% launch 0, cycle "));
  EXPECT_EQ(warpsim({"run", "small.toml"}).err, "");
  EXPECT_EQ(rows("SELECT instructions_per_second > 0 FROM runs WHERE run_id = 2"), "1");
}

TEST_F(CommandLine, ALocaleWithADecimalCommaChangesNothing) {
  scratch_.write("comma.txt", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n");
  if (test::on_path("localedef")) test::run_program({"localedef", "-c", "-i", "comma.txt", "./comma"}, scratch_.path());
  const auto output = [&](const std::string& locale, std::vector<std::string> words) {
    words.insert(words.begin(), {"env", "-u", "LC_ALL", "LOCPATH=" + scratch_.path(), "LC_NUMERIC=" + locale});
    return test::run_program(words, scratch_.path()).out;
  };
  if (output("comma", {"printf", "%.1f", "1"}) != "1,0") GTEST_SKIP() << "needs localedef and its character maps";
  const auto results = [&](const std::string& locale) {
    const std::string program = test::warpsim_path(), database = locale + ".db";
    output(locale, {program, "run", "small.toml", "--set", "l2.size=1.5 MiB", "--db", database});
    return output(locale, {program, "query", "counters", "--db", database}) +
           output(locale, {program, "config", "show", "a100"});
  };
  EXPECT_THAT(results("C"), AllOf(HasSubstr("ipc"), results("comma")));
}

TEST_F(CommandLine, EightProcessesWritingOneDatabaseLoseNothing) {
  scratch_.write("many.toml", test::small_saxpy() + "repeat = 25");
  std::list<test::Child> runs;
  for (int process = 0; process < 8; ++process)
    runs.emplace_back(std::vector<std::string>{test::warpsim_path(), "run", "many.toml", "--threads", "1"},
                      scratch_.path());
  for (test::Child& run : runs) EXPECT_EQ(run.wait().err, "");
  EXPECT_EQ(rows("SELECT count(*), sum(launches), count(DISTINCT cycles) FROM run_totals WHERE status = 'ok'"),
            "8,200,1");
}

TEST_F(CommandLine, AQueryWritesOnlyWhenAskedTo) {
  warpsim({"run", "small.toml"});
  EXPECT_THAT(warpsim({"query", "SELECT 1; DELETE FROM runs"}).err, HasSubstr("--write"));
  EXPECT_EQ(rows("SELECT count(*) FROM runs"), "1");
  EXPECT_EQ(warpsim({"query", "DELETE FROM runs", "--write"}).status, 0);
  EXPECT_EQ(rows("SELECT count(*) FROM runs"), "0");
}

TEST_F(CommandLine, EveryCommandHasAnExampleAndAPlaceInTheManPage) {
  const std::string man = warpsim({"man"}).out;
  std::istringstream names(warpsim({"complete", "--", ""}).out);
  EXPECT_THAT(names.str(), AllOf(HasSubstr("run\n"), Not(HasSubstr("complete"))));
  for (std::string name; names >> name;) EXPECT_THAT(man, HasSubstr(".SS warpsim " + name));

  EXPECT_EQ(warpsim({"help", "config", "show"}).out, warpsim({"config", "show", "--help"}).out);

  const std::string heading = ".SS warpsim ";
  std::istringstream lines(man);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(heading)) continue;
    const std::string name = line.substr(heading.size());
    const std::string help = test::run_program({"sh", "-c", "\"$0\" $1 --help", test::warpsim_path(), name}).out;
    EXPECT_THAT(help, testing::ContainsRegex("Example:\n.*warpsim " + name));
  }
}

TEST_F(CommandLine, CompletionKnowsCommandsOptionsAndValues) {
  EXPECT_EQ(warpsim({"complete", "--", "config", "sh"}).out, "show\n");
  EXPECT_EQ(warpsim({"complete", "--", "run", "--co"}).out, "--code\n--cold\n");
  EXPECT_EQ(warpsim({"complete", "--", "run", "--gpu", "h"}).out, "h100\nh200\n");
  EXPECT_EQ(warpsim({"complete", "--", "run", "--set", "l2.si"}).out, "l2.size=\n");
  EXPECT_EQ(warpsim({"complete", "--", "run", "sma"}).out, "");
}

TEST_F(CommandLine, TheReferencePagesAreCurrent) {
  const Outcome made = test::run_program({"tools/make-reference", test::warpsim_path(), scratch_.path()});
  ASSERT_EQ(made.status, 0) << made.err;
  for (const std::string page : {"config-reference.md", "metric-reference.md", "instructions.md"}) {
    EXPECT_TRUE(scratch_.read(page) == read_text("docs/" + page)) << page << " is stale: run tools/make-reference";
  }
}

}  // namespace
}  // namespace warpsim
