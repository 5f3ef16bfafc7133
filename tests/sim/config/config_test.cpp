#include <gmock/gmock.h>

#include <random>

#include "sim/config/load.h"
#include "sim/config/print.h"
#include "sim/config/values.h"
#include "sim/results/fingerprint.h"
#include "tests/support/scratch.h"

namespace warpsim {
namespace {

using test::refusal_of;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using Sets = std::vector<std::string>;

double number(const Sets& sets, std::string_view key) { return as_number(load_config("v100", sets).get(key)); }

std::string refusal(const Sets& sets) {
  return refusal_of([&] { return load_config("v100", sets); });
}

std::vector<double> latencies(const Config& config) {
  return {as_number(config.get("l1.latency")), as_number(config.get("l2.latency")),
          as_number(config.get("dram.latency")), as_number(config.get("tlb.miss_latency"))};
}

TEST(ConfigValues, EverySpellingOfASizeIsTheSameSize) {
  for (const char* set : {"l2.size=1536 KiB", "L2.Size = 1.5mib", "l2.size=1,5 MB", "l2.size=1572864",
                          "l2.size=1_572_864", "l2.size=1,572,864 bytes", "l2.size=\"1.5 M\"", "l2.size=1.572864e6"}) {
    EXPECT_EQ(number({set}, "l2.size"), 1572864) << set;
  }
}

TEST(ConfigValues, UnitsAreConverted) {
  EXPECT_EQ(number({"sm.clock_mhz=1.25 GHz"}, "sm.clock_mhz"), 1250);
  EXPECT_EQ(number({"dram.bandwidth_gbs=1.5TB/s"}, "dram.bandwidth_gbs"), 1500);
  EXPECT_EQ(number({"dram.latency=400 ns", "sm.clock_mhz=2000"}, "dram.latency"), 800);
  EXPECT_EQ(load_config("V100", {"sm.scheduler=LRR"}).get("sm.scheduler"), Value("lrr"));
}

TEST(ConfigValues, BadValuesAreRefusedByKey) {
  EXPECT_THAT(refusal({"sm.clock_mhz=1,530"}), AllOf(HasSubstr("sm.clock_mhz"), HasSubstr("comma")));
  EXPECT_THAT(refusal({"l2.size=6 GHz"}), AllOf(HasSubstr("l2.size"), HasSubstr("MiB")));
  EXPECT_THAT(refusal({"l2.sise=1"}), HasSubstr("did you mean 'l2.size'"));
  EXPECT_THAT(refusal({"sm.scheduler=best"}), HasSubstr("gto"));
  EXPECT_THAT(refusal({"sm.count"}), HasSubstr("KEY=VALUE"));
  for (const std::string value : {"", "0", "-1", "2.5", "nan", "inf", "1e30", "eighty", "80 80", "true"}) {
    EXPECT_THAT(refusal({"sm.count=" + value}), HasSubstr("sm.count")) << value;
  }
}

TEST(ConfigLayers, OuterLevelsMoveWithAnInnerOne) {
  EXPECT_THAT(latencies(load_config("v100")), ElementsAre(28, 193, 375, 1029));
  EXPECT_THAT(latencies(load_config("v100", {"l1.latency=38"})), ElementsAre(38, 203, 385, 1049));
  EXPECT_THAT(latencies(load_config("v100", {"l2.latency=493"})), ElementsAre(28, 493, 675, 1629));
  EXPECT_THAT(latencies(load_config("v100", {"dram.latency=300", "l2.latency=250"})), ElementsAre(28, 250, 300, 879));
}

TEST(ConfigLayers, AFasterClockSpeedsUpOnlyItsOwnDomain) {
  EXPECT_THAT(latencies(load_config("v100", {"sm.clock_mhz=3060"})), ElementsAre(28, 358, 722, 2002));
  EXPECT_THAT(latencies(load_config("v100", {"l2.clock_mhz=765"})), ElementsAre(28, 358, 540, 1359));
  EXPECT_THAT(latencies(load_config("v100", {"sm.clock_mhz=3060", "l2.clock_mhz=3060"})),
              ElementsAre(28, 193, 557, 1672));
}

TEST(ConfigLayers, ALevelMayEqualTheOneBeforeButNotUndercutIt) {
  EXPECT_EQ(refusal({"dram.latency=193"}), "");
  EXPECT_THAT(refusal({"dram.latency=192"}), AllOf(HasSubstr("dram.latency"), HasSubstr("l2.latency")));
}

TEST(ConfigFiles, BasesAreRelativeToTheirFileAndStartFromV100) {
  const test::Scratch scratch;
  scratch.write("a b/first.toml", "[l2]\nlatency = 293\n");
  const Config config = load_config(scratch.write("a b/c/second.toml", "base = '..\\first.toml'\nsm.count = 40\n"));
  EXPECT_THAT(latencies(config), ElementsAre(28, 293, 475, 1229));
  EXPECT_EQ(as_number(config.get("sm.count")), 40);
}

TEST(ConfigFiles, AFileFromWindowsMeansTheSame) {
  const test::Scratch scratch;
  const std::string saved = scratch.write("é.toml",
                                          "\xef\xbb\xbf"
                                          "BASE\t= \"H100\"  \r\n\r\n[SM]\r\nCount = 66\r\n");
  EXPECT_EQ(config_hash(load_config(saved)), config_hash(load_config("h100", {"sm.count=66"})));
}

TEST(ConfigFiles, MistakesAreGivenWithFileAndLine) {
  const test::Scratch scratch;
  const auto mistake = [&](const std::string& text) {
    return refusal_of([&] { return load_config(scratch.write("gpu.toml", text)); });
  };
  EXPECT_THAT(mistake("[sm]\n\ncuont = 4"), AllOf(HasSubstr("gpu.toml:3"), HasSubstr("sm.count")));
  EXPECT_THAT(mistake("[l2]\nsize = 6 MiB"), AllOf(HasSubstr("gpu.toml:2"), HasSubstr("in quotes")));
  EXPECT_THAT(mistake("sm.count = 4\nSM.count = 8"), HasSubstr("also set"));
  EXPECT_THAT(mistake("sm.count = [4, 8]"), HasSubstr("not a list"));
  EXPECT_THAT(mistake("base = 'gpu.toml'"), HasSubstr("cycle"));
  EXPECT_THAT(mistake("# nothing\n"), HasSubstr("sets nothing"));
  EXPECT_THAT(mistake("base = 'v200'"), HasSubstr("the presets are"));
  EXPECT_THAT(mistake("x = " + std::string(100'000, '[')), HasSubstr("limit"));
  std::string key = "a";
  for (int level = 0; level < 100'000; ++level) key += ".a";
  EXPECT_THAT(mistake(key + " = 1"), HasSubstr("limit"));
}

TEST(ConfigFiles, AChainOfBasesEndsAtTheLimit) {
  const test::Scratch scratch;
  std::string top = scratch.write("1.toml", "sm.count = 1");
  for (unsigned link = 2; link <= kLongestBaseChain; ++link)
    top = scratch.write(std::to_string(link) + ".toml", "base = '" + top + "'");
  EXPECT_EQ(refusal_of([&] { return load_config(top); }), "");
  EXPECT_THAT(refusal_of([&] { return load_config(scratch.write("last.toml", "base = '" + top + "'")); }),
              HasSubstr("limit"));
}

TEST(ConfigFiles, WhatIsShownLoadsAsTheSameConfig) {
  const test::Scratch scratch;
  for (const std::string& preset : preset_names()) {
    const DescribedConfig shown = describe_config(preset, {"sm.clock_mhz=1234.5678", "gpu.name=a \"b\" # c\\"});
    EXPECT_EQ(config_hash(load_config(scratch.write("shown.toml", to_toml(shown)))), config_hash(shown.config))
        << preset;
  }
  EXPECT_THAT(describe_config("v100").origins.at("sm.count"), HasSubstr("datasheet"));
}

TEST(ConfigFiles, ADamagedFileLoadsOrIsRefused) {
  const test::Scratch scratch;
  const std::string sound =
      "base = \"h100\" # c\n[sm]\ncount = 66\nclock_mhz = 1.5e3\n[l2]\nsize = '25 MiB'\nx = {a = [1, 2]}\n";
  constexpr std::string_view kMarks = "[]{}\"'#=.,\\\n-+_0eT:\xc3\xa9 ";
  std::mt19937 random(1);
  for (int trial = 0; trial < 600; ++trial) {
    std::string text = sound;
    for (int edit = 0; edit < 3; ++edit) text[random() % text.size()] = kMarks[random() % kMarks.size()];
    text.resize(text.size() - random() % 30);
    EXPECT_NO_THROW(refusal_of([&] { return load_config(scratch.write("f.toml", text)); })) << text;
  }
}

TEST(RetiredKeys, SetTheKeysThatTookTheirPlace) {
  EXPECT_EQ(std::get<std::string>(load_config("v100", {"l2.even_sets=false"}).get("l2.set_index")), "hashed");
  EXPECT_EQ(std::get<std::string>(load_config("h100", {"l2.even_sets=true"}).get("l2.set_index")), "interleaved");
  EXPECT_EQ(number({"tensor.mma_share=1"}, "tensor.mma_operand_cycles"), 0);
  EXPECT_EQ(number({"tensor.mma_share=0.5"}, "tensor.mma_operand_cycles"), 16);
  EXPECT_THAT(refusal({"tensor.mma_share=0"}), HasSubstr("tensor.mma_share"));
}

}  // namespace
}  // namespace warpsim
