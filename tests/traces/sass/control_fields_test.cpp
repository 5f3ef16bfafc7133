// Machine code is timed by its own control fields.
#include <gtest/gtest.h>

#include "tests/traces/sass/listing_rig.h"

namespace warpsim::test {
namespace {

// The cycles that each further copy of the lines takes. The difference cancels the launch and its first fetches.
double per_copy(const std::string& lines, std::vector<std::string> settings = {}) {
  settings.insert(settings.end(), {"icache.miss_cycles=0"});
  const auto looped = [&](const std::string& turns) {
    std::string body = "MOV R20, " + turns + "\n.top:\n";
    for (int copy = 0; copy < 50; ++copy) body += lines + "\n";
    body += "IADD3 R20, R20, -0x1, RZ\nISETP.NE.AND P0, PT, R20, RZ, PT\n@P0 BRA `(.top)";
    return static_cast<double>(cycles_of(body, settings));
  };
  return (looped("0x4") - looped("0x2")) / 100;
}

TEST(ControlFields, AStallCountHoldsTheWarp) {
  EXPECT_DOUBLE_EQ(per_copy("NOP # stall=9") - per_copy("NOP # stall=2"), 7);
}

TEST(ControlFields, AYieldCostsALoneWarpACycle) { EXPECT_DOUBLE_EQ(per_copy("NOP # yields=1") - per_copy("NOP"), 1); }

TEST(ControlFields, AnInstructionWaitsOnlyForTheScoreboardsThatItNames) {
  const std::string load = "LDG.E R6, [R2.64] # result=1\nMOV R7, RZ # waits=";
  EXPECT_LT(per_copy(load + "1"), 10);
  EXPECT_GT(per_copy(load + "2"), 28);
}

TEST(ControlFields, ALongerLatencyLengthensAStallAndAShorterOneDoesNot) {
  const std::string chain = "FADD R6, R6, R7 # stall=4";
  EXPECT_NEAR(per_copy(chain, {"fp32.latency=10"}) - per_copy(chain), 6, 0.2);
  EXPECT_DOUBLE_EQ(per_copy(chain, {"fp32.latency=2"}), per_copy(chain));
}

TEST(ControlFields, ReuseSavesABankConflict) {
  const auto pair = [](const std::string& flag) {
    return "FFMA R10, R6" + flag + ", R8, R12\nFFMA R14, R6" + flag + ", R16, R18\nFFMA R22, R6" + flag + ", R8, R12";
  };
  EXPECT_LT(per_copy(pair(".reuse")) + 1, per_copy(pair("")));
}

}  // namespace
}  // namespace warpsim::test
