// Kernels whose machine-like ops are given outright, as in hand-written and Accel-Sim traces: nothing is lowered.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "traces/ptx/warp_stream.h"

namespace warpsim::formats {

struct ListedOp {
  Op op;                      // `visit`, `record` and `site` are left unset
  std::uint32_t records = 0;  // that each execution adds
  Site site;
};

// A range of instructions that some lanes pass through together. Visit::segment counts these.
struct Run {
  std::uint32_t function = 0;  // 0 in a listing
  std::uint32_t first = 0, end = 0;
  std::uint32_t records = 0;  // in each visit that has lanes
  bool operator==(const Run&) const = default;
};

inline constexpr std::uint32_t kMaxListedRun = 256;

struct Listing {
  std::vector<ListedOp> ops;
  std::vector<Run> runs;
};

// Whether the warp may have to wait after such an op, so that it must be the last of its run.
bool ends_run(OpClass kind);

// One launch of a listing: the counterpart of ptx::VisitSource. Its visits are never held.
class ListedLaunch : public LaunchSource {
 public:
  [[nodiscard]] virtual const Listing& listing() const = 0;
  virtual std::unique_ptr<ptx::BlockVisits> start_block(const BlockPlace& place) = 0;
};

std::unique_ptr<KernelSource> listed_source(std::shared_ptr<ListedLaunch> launch);

using LaneAddresses = std::array<Address, kWarpSize>;

// The shortest record of an access. If the active lanes are not evenly spaced, their addresses go to `lists`.
Record access_record(Space space, unsigned bytes, LaneMask mask, const LaneAddresses& addresses,
                     std::vector<Address>& lists);

// The lanes that a warp of the block has.
LaneMask lanes_of_warp(const LaunchShape& shape, unsigned warp);

}  // namespace warpsim::formats
