// Commands whose descendants use the GPU.
#include "tests/tools/driver/fixture.h"

namespace warpsim::test {
namespace {

using testing::HasSubstr;

class Tree : public OnStandIns {
 protected:
  // With nvcc's default, static runtime.
  void build_program() const { nvcc({source("tree.cu"), "-o", "tree"}); }
};

TEST_F(Tree, EachProcessThatUsesTheGpuIsARunAndOnlyWarpsimsOwnFindingsFailTheCommand) {
  build_program();
  EXPECT_EQ(script("./tree 2 && ./tree && exec ./tree 3").out, "4\n9\n");
  EXPECT_EQ(query("SELECT workload, arguments, status, kernel FROM runs JOIN kernel_results USING (run_id)"),
            "./tree,2,ok,square\n./tree,3,ok,square\n");

  EXPECT_EQ(script("./tree 2 exit; true").status, 0);
  EXPECT_EQ(query("SELECT status FROM runs WHERE run_id = :run"), "failed\n");
  EXPECT_EQ(script("./tree 2 exit").status, 5);
  const Outcome fault = script("./tree -1; true");
  EXPECT_EQ(fault.status, 1);
  EXPECT_THAT(fault.err, HasSubstr("square"));

  const Outcome shell = warpsim({"shell", "--", "-c", "./tree 4; ./tree -1 >/dev/null; exit 0"});
  EXPECT_EQ(shell.out, "16\n");
  EXPECT_EQ(shell.status, 0);

  // Where a command is one workload, its processes share the run, and so must take turns.
  scratch_.write("turns", "#!/bin/sh\n./tree 2 && ./tree 3");
  scratch_.write("together", "#!/bin/sh\n./tree 2 './tree 3'");
  run_program({"chmod", "+x", "turns", "together"}, scratch_.path());
  EXPECT_EQ(warpsim({"record", "./turns", "-o", "turns.wtz"}).status, 0);
  EXPECT_EQ(query("SELECT count(*) FROM kernel_results WHERE run_id = :run"), "2\n");
  EXPECT_THAT(warpsim({"record", "./together", "-o", "together.wtz"}).err, HasSubstr("several processes at once"));
}

TEST_F(Tree, ProcessesRunAtOnceAndAForkGetsAGpuUnlessItsParentHasOne) {
  build_program();
  EXPECT_EQ(warpsim({"run", "./tree", "--", "2", "./tree 3 './tree 4'", "5"}).out, "4\n9\n16\n25\n");
  EXPECT_EQ(query("SELECT count(*) FROM kernel_results GROUP BY run_id ORDER BY run_id"), "2\n1\n1\n");
  EXPECT_EQ(warpsim({"run", "./tree", "--", "fork", "2", "3", "fork", "4"}).out, "4\n9\n-1\n");
}

TEST_F(Tree, AStrippedProgramIsToldTheFixWhereverItIs) {
  nvcc({source("tree.cu"), "-Xlinker=-s", "-o", "tree"});
  const Outcome direct = warpsim({"run", "./tree", "--", "2"});
  EXPECT_EQ(direct.status, 2);
  EXPECT_THAT(direct.err, HasSubstr("-cudart shared"));
  const Outcome nested = script("./tree 2");
  EXPECT_EQ(nested.out, "-1\n");
  EXPECT_THAT(nested.err, HasSubstr("-cudart shared"));
}

TEST_F(Tree, ALibraryThatIsLoadedLateWorksWithEitherRuntime) {
  scratch_.write("load.c", R"(#include <dlfcn.h>
#include <stdio.h>
int main(void) { printf("%d", ((int (*)(int))dlsym(dlopen("./libtree.so", RTLD_NOW), "square_on_gpu"))(9)); })");
  ASSERT_EQ(run_program({"cc", "load.c", "-ldl", "-o", "load"}, scratch_.path()).status, 0);
  // Such a path comes before LD_LIBRARY_PATH, and leads to the real runtime.
  const std::string toolkit = canonical(cudart::find_tools("nvcc").front()).parent_path().parent_path();
  const std::string path = "-Xlinker=--disable-new-dtags,-rpath," + toolkit + "/lib:" + toolkit + "/lib64";
  for (const char* runtime : {"-cudart=static", "-cudart=shared"}) {
    nvcc({source("tree.cu"), runtime, path, "-shared", "-Xcompiler=-fPIC", "-o", "libtree.so"});
    EXPECT_EQ(warpsim({"run", "./load"}).out, "81") << runtime;
  }
}

TEST_F(Tree, ACommandThatUsesNoGpuKeepsItsStatusAndSaysSo) {
  const Outcome outcome = run_warpsim({"run", "sh", "--", "-c", "exit 3"}, scratch_.path());
  EXPECT_EQ(outcome.status, 3);
  EXPECT_THAT(outcome.err, HasSubstr("no process of"));
  EXPECT_THAT(warpsim({"record", "/bin/true", "-o", "none.wtz"}).err, HasSubstr("without using CUDA"));
  EXPECT_THAT(warpsim({"run", "no-such-command"}).err, HasSubstr("cannot open"));
}

TEST_F(Tree, WrongOptionsShowBeforeTheCommandStartsAndItsBudgetHolds) {
  const Outcome wrong = warpsim({"run", "echo", "--set", "no.such=1", "--", "started"});
  EXPECT_EQ(wrong.status, 2);
  EXPECT_EQ(wrong.out, "");
  const Outcome late = warpsim({"run", "sleep", "--max-seconds", "0.2", "--", "100"});
  EXPECT_EQ(late.status, 1);
  EXPECT_THAT(late.err, HasSubstr("--max-seconds"));
}

}  // namespace
}  // namespace warpsim::test
