// The named bottleneck must be the resource whose doubling helps most.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <filesystem>
#include <map>

#include "sim/config/load.h"
#include "sim/config/values.h"
#include "sim/run/run.h"
#include "tests/support/scratch.h"

namespace warpsim::test {
namespace {

constexpr std::string_view kGpu = "docs/labs/tenth.toml";

struct Doubling {
  std::vector<std::string> doubled, halved{};
};

// By the verdict's name. More SMs or a faster clock would double several of these at once.
const std::map<std::string, Doubling> kDoublings{
    {"dram_bandwidth", {{"dram.bandwidth_gbs"}}},
    {"l2_bandwidth", {{"l2.read_bytes_per_cycle", "l2.write_bytes_per_cycle"}, {"l2.partial_write_cycles"}}},
    {"crossbar",
     {{"crossbar.read_bytes_per_cycle", "crossbar.write_bytes_per_cycle", "crossbar.gpc_read_bytes_per_cycle",
       "crossbar.gpc_write_bytes_per_cycle"}}},
    {"l1_bandwidth", {{"l1.bank_rate", "lsu.lanes"}}},
    {"fp32", {{"fp32.lanes", "int32.multiply_lanes"}}},
    {"int32", {{"int32.lanes"}}},
    {"fp64", {{"fp64.lanes"}}},
    {"special", {{"special.lanes"}}},
    {"tensor", {{"tensor.fp16_fma", "tensor.fp16_fp32_fma"}}},
    {"issue", {{"sm.sub_cores"}}},
    {"constant", {{}, {"constant.address_cycles"}}},
    {"atomics", {{}, {"l2.atomic_cycles", "l2.float_atomic_cycles"}}},
    {"memory_latency", {{}, {"l1.latency", "l2.latency", "dram.latency", "tlb.miss_latency"}}},
    {"instruction_latency",
     {{},
      {"fp32.latency", "int32.latency", "fp64.latency", "int32.multiply_latency", "sm.predicate_latency",
       "sm.branch_cycles", "sm.taken_branch_cycles"}}},
    {"launch", {{}, {"launch.start_cycles", "launch.end_cycles"}}},
};

Config config_with(const Doubling& doubling) {
  const Config base = load_config(kGpu);
  std::vector<std::string> settings;
  for (const std::string& key : doubling.doubled) {
    settings.push_back(fmt::format("{}={}", key, 2 * as_number(base.get(key))));
  }
  for (const std::string& key : doubling.halved) {
    const double half = as_number(base.get(key)) / 2;
    settings.push_back(
        fmt::format("{}={}", key, std::holds_alternative<double>(base.get(key)) ? half : std::floor(half)));
  }
  return load_config(kGpu, settings);
}

struct Case {
  std::string name, bottleneck, file, text;

  friend void PrintTo(const Case& one, std::ostream* out) { *out << one.name; }  // NOLINT: GoogleTest's name
};

// Compiled code, on two buffers of zeros.
Case compiled(std::string name, std::string bottleneck, std::string_view ptx, std::string_view launch) {
  return {std::move(name), std::move(bottleneck), "work.toml",
          fmt::format("ptx = '{}'\nbuffers.x = {{ type = 'f32', count = 147456 }}\n"
                      "buffers.y = {{ type = 'f32', count = 147456 }}\nlaunch = [{{ {} }}]\n",
                      std::filesystem::absolute(ptx).string(), launch)};
}

Case written(std::string name, std::string bottleneck, std::string_view shape, std::string_view body) {
  return {std::move(name), std::move(bottleneck), "work.wtrace",
          fmt::format("buffer x 16 MiB\nkernel k {} {{\n{}\n}}\n", shape, body)};
}

std::vector<Case> cases() {
  constexpr std::string_view kSaxpy = "traces/examples/saxpy.ptx", kMatmul = "docs/labs/6-roofline/matmul.ptx",
                             kTranspose = "docs/labs/2-coalescing/transpose.ptx";
  return {
      compiled("Saxpy", "dram_bandwidth", kSaxpy,
               "kernel='saxpy', grid=[384], block=[256], args=[98304, 2.0, 'x', 'y']"),
      compiled("SmallSaxpy", "launch", kSaxpy, "kernel='saxpy', grid=[64], block=[256], args=[16384, 2.0, 'x', 'y']"),
      compiled("DirectTranspose", "l2_bandwidth", kTranspose,
               "kernel='direct', grid=[12, 12], block=[32, 8], args=[384, 'x', 'y']"),
      compiled("ConflictingTranspose", "l1_bandwidth", kTranspose,
               "kernel='tiled', grid=[10, 10], block=[32, 8], args=[320, 'x', 'y', 32]"),
      compiled("PaddedTranspose", "dram_bandwidth", kTranspose,
               "kernel='tiled', grid=[12, 12], block=[32, 8], args=[384, 'x', 'y', 33]"),
      compiled("TiledProduct", "l1_bandwidth", kMatmul,
               "kernel='matmul<1>', grid=[8, 8], block=[16, 16], args=[128, 'x', 'x', 'y']"),
      compiled("TensorProduct", "l1_bandwidth", "traces/examples/wmma_gemm.ptx",
               "kernel='wmma_gemm', grid=[12, 3], block=[32, 4], args=[192, 'x', 'x', 'y']"),
      compiled("Collatz", "instruction_latency", "traces/examples/divergence.ptx",
               "kernel='collatz', grid=[8], block=[128], args=[1024, 'x']"),
      written("ListWalk", "memory_latency", "grid=8 block=64",
              "repeat 40 { ld.global.u32 %r1, [%r1 + x + 4 * (thread + threads * iteration)] }"),
      written("Polynomial", "fp32", "grid=8 block=512",
              "ld.global.f32 %f2, [x + 4 * thread]; repeat 1000 { fma.rn.f32 %f1, %f1, %f2, %f3 }"),
      written("DoublePolynomial", "fp64", "grid=8 block=512",
              "ld.global.f64 %fd2, [x + 8 * thread]; repeat 500 { add.f64 %fd1, %fd1, %fd2; add.f32 %f1, %f1, %f1 }"),
      written("Softmax", "special", "grid=8 block=512", "repeat 300 { ex2.f32 %f1, %f1; add.f32 %f2, %f2, %f1 }"),
      written("Histogram", "atomics", "grid=8 block=256", "repeat 8 { atom.global.add.u32 %r1, [x], %r1 }"),
      written("LoadThenCompute", "dram_bandwidth", "grid=8 block=512",
              "repeat 16 { ld.global.v4.f32 {%f4..%f7}, [x + 16 * (thread + threads * iteration)] }\n"
              "bar.sync; if warp == 0 { repeat 2000 { add.f32 %f1, %f1, %f4 } }"),
      written("TableLookup", "constant", "grid=8 block=256", "repeat 40 { ld.const.f32 %f1, [4 * random(32)] }"),
  };
}

class Verdict : public testing::TestWithParam<Case> {
 protected:
  // The launch's cycles and bottleneck.
  Row run(Config config) {
    RunPlan plan{.workload = scratch.path(GetParam().file), .config = std::move(config)};
    plan.session.engine.threads = 1;
    const RunId id = store_run(database, plan).id;
    return database.select("SELECT cycles, bottleneck FROM kernel_results WHERE run_id = ?", id).rows.at(0);
  }

  Scratch scratch;
  Database database{scratch.path("results.db"), Database::Access::write};
};

TEST_P(Verdict, NamesTheResourceWhoseDoublingHelpsMost) {
  scratch.write(GetParam().file, GetParam().text);
  EXPECT_EQ(std::get<std::string>(run(config_with({})).at(1)), GetParam().bottleneck);
  std::multimap<std::int64_t, std::string> by_cycles;
  for (const auto& [name, doubling] : kDoublings) {
    by_cycles.emplace(std::get<std::int64_t>(run(config_with(doubling)).at(0)), name);
  }
  EXPECT_EQ(by_cycles.begin()->second, GetParam().bottleneck) << testing::PrintToString(by_cycles);
}

INSTANTIATE_TEST_SUITE_P(Workloads, Verdict, testing::ValuesIn(cases()),
                         [](const testing::TestParamInfo<Case>& one) { return one.param.name; });

}  // namespace
}  // namespace warpsim::test
