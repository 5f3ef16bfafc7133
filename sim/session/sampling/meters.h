// Wrappers that measure a launch while it is timed.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "traces/ptx/warp_stream.h"

namespace warpsim {

struct Meter {
  std::atomic<std::uint64_t> work = 0;  // PTX warp instructions, counted as a functional run counts them
  std::uint64_t first_block = 0;
  std::vector<Cycle> block_starts;  // of the blocks that are timed, if that is not all of them
};

// Adds what the source's blocks execute to the meter's work.
std::shared_ptr<ptx::VisitSource> counting_work(std::shared_ptr<ptx::VisitSource> source, std::shared_ptr<Meter> meter);

// A launch of some of the source's blocks: from the meter's first, as many as it has room for the starts of.
std::shared_ptr<KernelSource> some_blocks(const std::shared_ptr<KernelSource>& source, std::shared_ptr<Meter> meter);

}  // namespace warpsim
