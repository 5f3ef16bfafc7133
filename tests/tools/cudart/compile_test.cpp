// Compiling a source: when the cache may be used, names that mean something to a shell, and signals.
#include <gmock/gmock.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <random>
#include <thread>

#include "sim/cuda/build_inputs.h"
#include "sim/cuda/nvcc.h"
#include "sim/cuda/toolkit.h"
#include "tests/support/program.h"
#include "traces/base/text_file.h"

namespace warpsim::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;

// Its source is C++ with no kernel, which nvcc builds much sooner. The program's exit status is its NUMBER.
class CompileCache : public testing::Test {
 protected:
  void SetUp() override {
    if (cudart::find_tools("nvcc").empty()) GTEST_SKIP() << "nvcc is not installed";
    set_variable("WARPSIM_CACHE", files_.path("cache"));
    write("one/number.h", "#define NUMBER 1\n");
    write("two/number.h", "#define NUMBER 2\n");
    write("main.cpp", "#include \"number.h\"\nint main() { return NUMBER; }\n");
  }

  void TearDown() override {
    for (const auto& [name, value] : earlier_) value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }

  void set_variable(const std::string& name, const std::string& value) {
    const char* old = std::getenv(name.c_str());
    earlier_.try_emplace(name, old == nullptr ? std::nullopt : std::optional<std::string>(old));
    setenv(name.c_str(), value.c_str(), 1);
  }

  [[nodiscard]] std::string path(std::string_view name) const { return files_.path(name); }
  void write(std::string_view name, std::string_view text) const { files_.write(name, text); }

  void point(std::string_view link, std::string_view target) const {
    fs::create_directories(fs::path(path(link)).parent_path());
    fs::remove(path(link));
    fs::create_symlink(path(target), path(link));
  }

  void archive(const std::string& name, int value, const std::string& mode = "rcs") const {
    write("library.cpp", "int number() { return " + std::to_string(value) + "; }\n");
    run_program({"g++", "-c", "library.cpp"}, path(""));
    if (!fs::exists(path(name)) || mode == "rcs") run_program({"ar", mode, name, "library.o"}, path(""));
  }

  [[nodiscard]] cudart::CompiledProgram built(std::vector<std::string> flags) const {
    flags.emplace_back("-cudart=none");
    flags.emplace_back("--no-device-link");
    return cudart::compile(path("main.cpp"), flags, 90);
  }

  [[nodiscard]] int number(const std::vector<std::string>& flags = {}) const {
    return run_program({built(flags).program}).status;
  }

 private:
  Scratch files_;
  std::map<std::string, std::optional<std::string>> earlier_;
};

TEST_F(CompileCache, IsUsedWhileOnlyOtherFilesAndTimesChange) {
  const std::vector flags{"-I" + path("one")};
  const auto time = fs::last_write_time(built(flags).program);
  write("warpsim.db", "results");
  write("one/unused.h", "#error\n");
  write("one/number.h", "#define NUMBER 1\n");
  EXPECT_TRUE(fs::last_write_time(built(flags).program) == time);
  EXPECT_THAT(built(flags).inputs, testing::IsSupersetOf({path("main.cpp"), path("one/number.h")}));
}

TEST_F(CompileCache, FollowsARepointedLinkToAHeaderOrItsFolder) {
  const std::vector flags{"-I" + path("chosen")};
  point("chosen", "one");
  EXPECT_EQ(number(flags), 1);
  point("chosen", "two");
  EXPECT_EQ(number(flags), 2);
  point("number.h", "one/number.h");
  EXPECT_EQ(number(flags), 1);
  point("number.h", "two/number.h");
  EXPECT_EQ(number(flags), 2);
}

TEST_F(CompileCache, SeesSystemHeadersAndTheirLinks) {
  const std::vector<std::string> flags{"-isystem", path("a_long_name")};
  point("a_long_name/number.h", "one/number.h");
  EXPECT_EQ(number(flags), 1);
  write("one/number.h", "#define NUMBER 3\n");
  EXPECT_EQ(number(flags), 3);
  point("a_long_name/number.h", "two/number.h");
  EXPECT_EQ(number(flags), 2);
}

TEST_F(CompileCache, SeesTheVariablesThatNameFolders) {
  for (const char* variable : {"CPLUS_INCLUDE_PATH", "CPATH"}) {
    set_variable(variable, path("one"));
    EXPECT_EQ(number(), 1) << variable;
    set_variable(variable, path("two"));
    EXPECT_EQ(number(), 2) << variable;
  }
}

TEST_F(CompileCache, SeesANewHeaderThatHidesTheOldOrThatIsOnlyTestedFor) {
  const std::vector flags{"-I" + path("new"), "-I" + path("one")};
  write("one/number.h", "#if __has_include(<extra/more.h>)\n#define NUMBER 4\n#else\n#define NUMBER 1\n#endif\n");
  EXPECT_EQ(number(flags), 1);
  write("one/extra/more.h", "");
  EXPECT_EQ(number(flags), 4);
  write("new/number.h", "#define NUMBER 5\n");
  EXPECT_EQ(number(flags), 5);
}

TEST_F(CompileCache, SeesAStaticLibraryChangeOrBeHidden) {
  const std::vector<std::string> flags{"-L" + path("one"), "-L" + path("two"), "-lnumber"};
  write("main.cpp", "int number();\nint main() { return number(); }\n");
  archive("two/libnumber.a", 6);
  EXPECT_EQ(number(flags), 6);
  archive("two/libnumber.a", 7);
  EXPECT_EQ(number(flags), 7);
  archive("one/libnumber.a", 8, "rcsT");
  EXPECT_EQ(number(flags), 8);
  archive("one/libnumber.a", 9, "rcsT");  // a thin archive stays the same when its member changes
  EXPECT_EQ(number(flags), 9);
}

TEST_F(CompileCache, AnyNameIsOnlyTextInASourceAFlagTheCacheAndTheTemporaryFolder) {
  const std::string odd = "cost $5, 'a' \"b\" `touch " + path("ran") + "` \\ é";
  const std::string folder = path(odd);
  const std::string source = odd + "/my $kernel,1.cu";
  write(source, R"(#include <cstdio>
#include "beside.h"
#include <far.h>
__global__ void say() { printf("%d", BESIDE + FAR); }
int main() { say<<<1, 1>>>(); })");
  write(odd + "/beside.h", "#define BESIDE 10\n");
  write(odd + "/include/far.h", "#define FAR 1\n");
  set_variable("WARPSIM_CACHE", folder);
  set_variable("TMPDIR", folder);
  const auto output = [&] {
    const Outcome outcome =
        run_warpsim({"run", path(source), "-q", "--db", ":memory:", "--nvcc-flag=-I" + folder + "/include"}, folder);
    return outcome.out + outcome.err;
  };
  EXPECT_EQ(output(), "11");
  const auto built_at = [&] {
    return fs::last_write_time(fs::directory_iterator(folder + "/programs")->path() / "bin/my $kernel,1");
  };
  const auto time = built_at();
  EXPECT_EQ(output(), "11");
  EXPECT_TRUE(built_at() == time);
  write(odd + "/include/far.h", "#define FAR 2\n");
  EXPECT_EQ(output(), "12");
  EXPECT_FALSE(fs::exists(path("ran")));
}

template <typename Condition>
bool comes_true(Condition condition) {
  for (int look = 0; look < 6000 && !condition(); ++look) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return condition();
}

bool is_running(const std::string& process) {
  const Outcome state = run_program({"cat", "/proc/" + process + "/stat"});
  return state.status == 0 && state.out.find(") Z ") == std::string::npos;
}

TEST(Compiling, ASignalLeavesNeitherTheCompilerNorItsFiles) {
  for (const int signal : {SIGHUP, SIGINT, SIGTERM, SIGKILL}) {
    const Scratch scratch;
    const std::string nvcc = scratch.write("nvcc", R"(#!/bin/sh
case "$*" in *--list-gpu-arch*) echo compute_90; exit;; *empty.cpp*) exit;; esac
touch "$TMPDIR/half_done"
sleep 600 &
echo $! >started.partial && mv started.partial started
wait)");
    fs::permissions(nvcc, fs::perms::owner_all);
    fs::create_directory(scratch.path("tmp"));
    Child child({"env", "--default-signal", "WARPSIM_NVCC=" + nvcc, "WARPSIM_CACHE=cache",
                 "TMPDIR=" + scratch.path("tmp"), warpsim_path(), "run", scratch.write("main.cu", "")},
                scratch.path());
    ASSERT_TRUE(comes_true([&] { return fs::exists(scratch.path("started")); }));
    EXPECT_FALSE(fs::is_empty(scratch.path("tmp")));
    child.send(signal);
    EXPECT_EQ(child.wait().status, 128 + signal);
    const auto is_clean = [&] { return fs::is_empty(scratch.path("tmp")); };
    EXPECT_TRUE(signal == SIGKILL ? comes_true(is_clean) : is_clean()) << signal;
    EXPECT_TRUE(comes_true([&] { return !is_running(std::string(trimmed(scratch.read("started")))); })) << signal;
  }
}

TEST(BuildInputs, ARuleGivesBackAnyNamesThatItWasWrittenFrom) {
  std::mt19937 random(5);
  const std::string letters = "ab/. $#:,`'";
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<std::string> names(1 + random() % 4);
    std::string rule = "program :";
    for (std::string& name : names) {
      rule += &name == names.data() ? " " : " \\\n    ";
      for (auto left = 1 + random() % 8; left > 0; --left) {
        name += letters[random() % letters.size()];
        rule += name.back() == ' ' ? "\\ " : std::string(1, name.back());
      }
    }
    ASSERT_EQ(cudart::prerequisites(rule + "\n\nother.h:\n"), names) << rule;
  }
}

TEST(BuildInputs, AbsentFoldersAreSearchedTooAndASilentToolForbidsReuse) {
  EXPECT_THAT(
      cudart::search_folders(" cc1plus -E\nignoring nonexistent directory \"a b\"\n#include \"...\" search starts "
                             "here:\n q\n#include <...> search starts here:\n /usr/include\nEnd.\n other\n"),
      ElementsAre("a b", "q", "/usr/include"));
  cudart::BuildInputs inputs;
  cudart::add_libraries(inputs, "attempt to open a.so failed\nattempt to open a.a succeeded\n");
  EXPECT_THAT(inputs.read, ElementsAre("a.a"));
  EXPECT_THAT(inputs.sought, ElementsAre("a.so"));
  EXPECT_TRUE(inputs.complete);
  cudart::add_libraries(inputs, "another linker\n");
  EXPECT_FALSE(inputs.complete);
}

}  // namespace
}  // namespace warpsim::test
