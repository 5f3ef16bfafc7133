// The options that several commands share.
#pragma once

#include <initializer_list>
#include <vector>

#include "tools/cli/command.h"

namespace warpsim::cli {

inline constexpr Option kWorkload{
    .names = "WORKLOAD",
    .help = "A launch file, a trace, an Accel-Sim trace, a .cu file, or any program or script",
    .required = true};
inline constexpr Option kRun{.names = "RUN", .help = "A run_id; by default the latest"};

inline constexpr Option kGpu{.names = "--gpu",
                             .value = "NAME|FILE",
                             .help = "A preset (see `warpsim config list`) or a TOML file",
                             .fallback = "v100"};
inline constexpr Option kSet{
    .names = "--set", .value = "KEY=VALUE", .help = "Override one config key; may repeat", .repeats = true};
inline constexpr Option kCode{.names = "--code",
                              .value = "KIND",
                              .help = "Run kernels as machine code or as PTX; short for --set exec.code=KIND",
                              .choices = "auto|machine|ptx"};
inline constexpr Option kDatabase{.names = "--db",
                                  .value = "FILE",
                                  .help = "The database of results, or :memory: to keep none",
                                  .fallback = "warpsim.db"};
inline constexpr unsigned kMostThreads = 4096;  // for --threads and --jobs
inline constexpr Option kThreads{.names = "--threads", .value = "N", .help = "Host threads; by default all"};
inline constexpr Option kCold{.names = "--cold", .help = "Empty the caches before each launch, as a profiler does"};
inline constexpr Option kFunctional{.names = "--functional", .help = "Values only, no timing"};
inline constexpr Option kQuiet{.names = "-q,--quiet", .help = "No summary and no progress"};
inline constexpr Option kMaxCycles{
    .names = "--max-cycles", .value = "N", .help = "Stop when a launch passes this many simulated cycles"};
inline constexpr Option kMaxSeconds{
    .names = "--max-seconds", .value = "S", .help = "Stop when a run passes this many seconds on the host"};
inline constexpr Option kPlugin{
    .names = "--plugin", .value = "FILE", .help = "Load a shared library of policies; may repeat", .repeats = true};
inline constexpr Option kNvccFlag{.names = "--nvcc-flag",
                                  .value = "FLAG",
                                  .help = "Pass to nvcc for a .cu file, as --nvcc-flag=-DN=4; may repeat",
                                  .repeats = true};
inline constexpr Option kKernel{.names = "--kernel",
                                .value = "PATTERN",
                                .help = "Time only these kernels, and just execute the others; may repeat",
                                .repeats = true};
inline constexpr Option kLaunches{
    .names = "--launches", .value = "LIST", .help = "Time only these launches, such as 0,4-7,100-"};
inline constexpr Option kSample{.names = "--sample",
                                .help = "Estimate repeated launches and large grids from a sample"};
inline constexpr Option kByUnit{.names = "--by-unit",
                                .help = "Also store the counters of each SM, L2 slice and DRAM channel"};
inline constexpr Option kDramTrace{
    .names = "--dram-trace", .value = "FILE", .help = "Write DRAM's requests as a trace for Ramulator 2"};
inline constexpr Option kForce{.names = "--force",
                               .help = "Let an output replace any file, not only an earlier output"};
inline constexpr Option kFormat{.names = "--format",
                                .value = "FORMAT",
                                .help = "How to print rows",
                                .fallback = "table",
                                .choices = "table|csv|json|markdown"};

// What --set and --code say.
inline std::vector<std::string> overrides_of(const Arguments& arguments) {
  std::vector<std::string> overrides = arguments.list(kSet);
  if (arguments.has(kCode)) overrides.push_back("exec.code=" + arguments.text(kCode));
  return overrides;
}

// A command's own options, followed by those of every command that simulates.
inline std::vector<Option> with_simulation_options(std::initializer_list<Option> own) {
  std::vector<Option> options(own);
  options.insert(options.end(), {kGpu, kSet, kCode, kDatabase, kThreads, kCold, kFunctional, kQuiet, kMaxCycles,
                                 kMaxSeconds, kNvccFlag, kPlugin, kForce});
  return options;
}

}  // namespace warpsim::cli
