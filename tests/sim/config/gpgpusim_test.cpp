#include <gmock/gmock.h>

#include <random>

#include "sim/config/gpgpusim_import.h"
#include "sim/config/load.h"
#include "sim/config/values.h"
#include "tests/support/scratch.h"

namespace warpsim {
namespace {

const std::string kMadeUpGpu = R"(# A GPU that nobody built.
-gpgpu_compute_capability_major 8
-gpgpu_compute_capability_minor 6
-gpgpu_n_clusters 10 -gpgpu_n_cores_per_cluster 2
-gpgpu_clock_domains 1000.0:1000.0:900.0:2000.0   # core, network, L2, DRAM
-gpgpu_shader_core_pipeline 1024:32
-gpgpu_scheduler lrr
-gpgpu_num_sp_units 4
-ptx_opcode_initiation_fp 1,1,1,2,4
-gpgpu_n_mem 8
-gpgpu_n_sub_partition_per_mchannel 2
-gpgpu_cache:dl2 S:64:128:16,L:B:m:L:P,A:192:4,32:0,32
-gpgpu_dram_buswidth 2
-dram_data_command_freq_ratio 4
-gpgpu_dram_timing_opt "nbk=16:RCD=24:
                        RP=30:nbkgrp=4"
-visualizer_enabled 0
)";

Config imported(const std::string& text) {
  const test::Scratch scratch;
  return load_config(scratch.write("imported.toml", import_gpgpusim_config(text, "gpgpusim.config")));
}

std::string import_refusal(const std::string& text) {
  return test::refusal_of([&] { return imported(text); });
}

TEST(GpgpusimImport, ComputesTotalsAndConvertsUnits) {
  const Config config = imported(kMadeUpGpu);
  const std::map<std::string, double> expected{
      {"gpu.architecture", 86}, {"sm.count", 20},  {"sm.max_warps", 32}, {"fp32.lanes", 64},
      {"l2.clock_mhz", 900},    {"l2.slices", 16}, {"l2.size", 2 << 20}, {"dram.bandwidth_gbs", 128},
      {"dram.close_row_ns", 15}};
  for (const auto& [key, value] : expected) EXPECT_EQ(as_number(config.get(key)), value) << key;
  EXPECT_EQ(plain_text(config.get("sm.scheduler")), "lrr");
}

TEST(GpgpusimImport, TakesTheRestFromTheNearestPreset) {
  for (const auto& [capability, preset] :
       {std::pair{"61", "p100"}, {"70", "v100"}, {"74", "v100"}, {"75", "t4"}, {"90", "h100"}}) {
    EXPECT_EQ(imported(std::string("-gpgpu_ptx_force_max_capability ") + capability).get("gpu.name"),
              load_config(preset).get("gpu.name"));
  }
}

TEST(GpgpusimImport, ListsWhatItLeavesOut) {
  const std::string toml = import_gpgpusim_config(kMadeUpGpu + "-gpgpu_shader_cta 9999\n-gpgpu_scheduler rrr", "file");
  const std::string left_out = toml.substr(toml.find("Not carried over"));
  for (const char* item : {"-visualizer_enabled", "sm.max_blocks = 9999", "-gpgpu_scheduler"})
    EXPECT_THAT(left_out, testing::HasSubstr(item));
  EXPECT_THAT(left_out, testing::Not(testing::HasSubstr("-gpgpu_n_clusters")));
}

TEST(GpgpusimImport, NamesTheLineOfAMistake) {
  EXPECT_THAT(import_refusal("\n-gpgpu_n_clusters many"), testing::HasSubstr("gpgpusim.config:2: field 1"));
  EXPECT_THAT(import_refusal("-gpgpu_n_clusters\n-gpgpu_n_mem 4"),
              testing::HasSubstr(":1: -gpgpu_n_clusters needs a value"));
  EXPECT_THAT(import_refusal("-gpgpu_n_mem 4\n\n5"), testing::HasSubstr(":3: expected an option"));
  EXPECT_THAT(import_refusal("[sm]\ncount = 4"), testing::HasSubstr("has no options of GPGPU-Sim"));
}

TEST(GpgpusimImport, IsSuggestedForSuchAFileGivenAsAGpu) {
  const test::Scratch scratch;
  EXPECT_THAT(test::refusal_of([&] { return load_config(scratch.write("gpgpusim.config", kMadeUpGpu)); }),
              testing::HasSubstr("warpsim config import"));
}

TEST(GpgpusimImport, ADamagedFileIsRefusedOrGivesAConfigThatLoads) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    std::string text = kMadeUpGpu;
    text.replace(random() % text.size(), random() % 3, 1, "0 \n\":-e"[random() % 7]);
    EXPECT_THAT(import_refusal(text), testing::AnyOf("", testing::StartsWith("gpgpusim.config"))) << text;
  }
}

}  // namespace
}  // namespace warpsim
