#include "traces/formats/listing.h"

#include <algorithm>
#include <utility>

namespace warpsim::formats {
namespace {

// Each run's ops, side by side and numbered as a Step needs them.
class RunOps {
 public:
  explicit RunOps(const Listing& listing) {
    for (const Run& run : listing.runs) {
      starts_.push_back(ops_.size());
      std::uint32_t records = 0;
      for (std::uint32_t index = run.first; index < run.end; ++index) {
        const ListedOp& listed = listing.ops[index];
        Op& op = ops_.emplace_back(listed.op);
        op.site = index;
        op.record = listed.records == 0 ? kNoRecord : static_cast<std::uint16_t>(records);
        records += listed.records;
      }
    }
    starts_.push_back(ops_.size());
  }

  std::span<const Op> operator[](std::uint32_t run) const {
    return std::span(ops_).subspan(starts_[run], starts_[run + 1] - starts_[run]);
  }

 private:
  std::vector<Op> ops_;
  std::vector<std::size_t> starts_;
};

bool jumps(const Op& from, const Op& to) {
  return (from.kind == OpClass::branch || from.kind == OpClass::converge) && to.pc != from.pc + kOpBytes;
}

class ListedBlock final : public BlockStream {
 public:
  ListedBlock(const RunOps& runs, std::unique_ptr<ptx::BlockVisits> visits, unsigned warps)
      : runs_(runs), visits_(std::move(visits)), warps_(warps) {}

  Fetch next(unsigned index, Cycle now, Step& step) override { return take(index, now, step); }
  Fetch ahead(unsigned index, Step& step) override { return take(index, std::nullopt, step); }

 private:
  struct Warp {
    ptx::WarpChunk chunk;
    std::size_t position = 0;
    const Op* last = nullptr;
  };

  Fetch take(unsigned index, std::optional<Cycle> now, Step& step) {
    Warp& warp = warps_[index];
    if (warp.position == warp.chunk.visits.size()) {
      warp.chunk.clear();
      warp.position = 0;
      const ptx::Supply supply = visits_->pull(index, now, warp.chunk);
      if (supply != ptx::Supply::more) return supply == ptx::Supply::held ? Fetch::blocked : Fetch::finished;
    }
    const Visit& visit = warp.chunk.visits[warp.position++];
    step = {runs_[visit.segment], &visit, warp.chunk.records.data(), warp.chunk.lists.data()};
    step.jumped = warp.last != nullptr && jumps(*warp.last, step.ops.front());
    warp.last = &step.ops.back();
    return Fetch::ready;
  }

  const RunOps& runs_;
  std::unique_ptr<ptx::BlockVisits> visits_;
  std::vector<Warp> warps_;
};

class ListedSource final : public KernelSource {
 public:
  explicit ListedSource(std::shared_ptr<ListedLaunch> launch) : launch_(std::move(launch)), runs_(launch_->listing()) {
    for (const ListedOp& listed : launch_->listing().ops) {
      Site& site = sites_.emplace_back(listed.site);
      site.kind = listed.op.kind;
      site.detail = listed.op.detail;
    }
  }

  [[nodiscard]] const LaunchShape& shape() const override { return launch_->shape(); }
  [[nodiscard]] std::span<const Site> sites() const override { return sites_; }
  std::unique_ptr<BlockStream> start_block(const BlockPlace& place) override {
    return std::make_unique<ListedBlock>(runs_, launch_->start_block(place), shape().warps_per_block());
  }

 private:
  std::shared_ptr<ListedLaunch> launch_;
  RunOps runs_;
  std::vector<Site> sites_;
};

}  // namespace

bool ends_run(OpClass kind) {
  switch (kind) {
    case OpClass::barrier:
    case OpClass::barrier_arrive:
    case OpClass::cluster_arrive:
    case OpClass::cluster_wait:
    case OpClass::wait_group:
    case OpClass::wait_signals:
    case OpClass::fence:
    case OpClass::sleep:
    case OpClass::branch:
      return true;
    default:
      return false;
  }
}

std::unique_ptr<KernelSource> listed_source(std::shared_ptr<ListedLaunch> launch) {
  return std::make_unique<ListedSource>(std::move(launch));
}

Record access_record(Space space, unsigned bytes, LaneMask mask, const LaneAddresses& addresses,
                     std::vector<Address>& lists) {
  if (mask == 0) return Record::strided(space, bytes, 0, 0, 0);
  const unsigned first = lowest_bit(mask);
  std::int64_t stride = 0;
  if (const LaneMask others = mask & (mask - 1); others != 0) {
    const unsigned second = lowest_bit(others);
    stride = static_cast<std::int64_t>(addresses[second] - addresses[first]) / (second - first);
  }
  const Address base = addresses[first] - static_cast<Address>(stride) * first;
  bool even = std::in_range<std::int32_t>(stride);
  for_each_bit(mask, [&](unsigned lane) { even &= addresses[lane] == base + static_cast<Address>(stride) * lane; });
  if (even) return Record::strided(space, bytes, mask, base, static_cast<std::int32_t>(stride));
  lists.insert(lists.end(), addresses.begin(), addresses.end());
  return Record::listed(space, bytes, mask, lists.size() - kWarpSize);
}

LaneMask lanes_of_warp(const LaunchShape& shape, unsigned warp) {
  const std::uint64_t threads = shape.block.count() - std::uint64_t{warp} * kWarpSize;
  return threads >= kWarpSize ? kAllLanes : (LaneMask{1} << threads) - 1;
}

}  // namespace warpsim::formats
