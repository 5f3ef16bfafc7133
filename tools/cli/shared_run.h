// `warpsim run --with`: several workloads on one GPU, compared with each of them alone.
#pragma once

#include "tools/cli/command.h"

namespace warpsim::cli {

inline constexpr Option kWith{.names = "--with",
                              .value = "WORKLOAD",
                              .help = "Share the GPU with this one too, as in --with './app 1000'; may repeat",
                              .repeats = true};
inline constexpr Option kShare{.names = "--share",
                               .value = "HOW",
                               .help = "By time slicing (the default) or under the Multi-Process Service",
                               .choices = "time|mps"};
inline constexpr Option kSmPercent{
    .names = "--sm-percent", .value = "LIST", .help = "Under MPS, each workload's share of the SMs, such as 75,25"};

bool wants_sharing(const Arguments& arguments);
// Returns the exit status.
int run_shared(const Arguments& arguments);

}  // namespace warpsim::cli
