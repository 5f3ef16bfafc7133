#include "sim/session/sampling/meters.h"

#include <algorithm>

namespace warpsim {
namespace {

// Passes on the part that all sources share.
template <typename Source>
class Wrapper : public Source {
 public:
  Wrapper(std::shared_ptr<Source> inner, std::shared_ptr<Meter> meter)
      : inner_(std::move(inner)), meter_(std::move(meter)) {}

  [[nodiscard]] const LaunchShape& shape() const override { return inner_->shape(); }
  void begin(const MachineView& machine) override { inner_->begin(machine); }
  [[nodiscard]] std::size_t uncommitted() const override { return inner_->uncommitted(); }
  void commit(unsigned shard, unsigned shards) override { inner_->commit(shard, shards); }
  void end_window(bool issuing) override { inner_->end_window(issuing); }
  void finish() override { inner_->finish(); }

 protected:
  [[nodiscard]] Source& inner() const { return *inner_; }
  [[nodiscard]] Meter& meter() const { return *meter_; }

 private:
  std::shared_ptr<Source> inner_;
  std::shared_ptr<Meter> meter_;
};

class CountedBlock final : public ptx::BlockVisits {
 public:
  CountedBlock(std::unique_ptr<ptx::BlockVisits> inner, const ptx::Program& program, Meter& meter)
      : inner_(std::move(inner)), program_(program), meter_(meter) {}

  ptx::Supply pull(unsigned warp, std::optional<Cycle> reached, ptx::WarpChunk& chunk) override {
    const std::size_t before = chunk.visits.size();
    const ptx::Supply supply = inner_->pull(warp, reached, chunk);
    std::uint64_t work = 0;
    for (const Visit& visit : std::span(chunk.visits).subspan(before)) {
      work += program_.segments[visit.segment].end - program_.segments[visit.segment].first;
    }
    if (work != 0) meter_.work.fetch_add(work, std::memory_order_relaxed);
    return supply;
  }
  [[nodiscard]] std::string describe_wait(unsigned warp) const override { return inner_->describe_wait(warp); }

 private:
  std::unique_ptr<ptx::BlockVisits> inner_;
  const ptx::Program& program_;
  Meter& meter_;
};

class CountedSource final : public Wrapper<ptx::VisitSource> {
 public:
  using Wrapper::Wrapper;
  [[nodiscard]] const std::shared_ptr<const ptx::Program>& program() const override { return inner().program(); }
  std::unique_ptr<ptx::BlockVisits> start_block(const BlockPlace& place) override {
    return std::make_unique<CountedBlock>(inner().start_block(place), *program(), meter());
  }
};

class StampedBlock final : public BlockStream {
 public:
  StampedBlock(std::unique_ptr<BlockStream> inner, Cycle& start) : inner_(std::move(inner)), start_(&start) {}

  Fetch next(unsigned warp, Cycle now, Step& step) override {
    if (start_ != nullptr) *start_ = now;
    start_ = nullptr;
    return inner_->next(warp, now, step);
  }
  Fetch ahead(unsigned warp, Step& step) override { return inner_->ahead(warp, step); }
  [[nodiscard]] std::string describe_wait(unsigned warp) const override { return inner_->describe_wait(warp); }

 private:
  std::unique_ptr<BlockStream> inner_;
  Cycle* start_;
};

class SomeBlocks final : public Wrapper<KernelSource> {
 public:
  SomeBlocks(const std::shared_ptr<KernelSource>& source, std::shared_ptr<Meter> kept)
      : Wrapper(source, std::move(kept)), shape_(source->shape()) {
    // One row of clusters. The source finds each block's true place from its index.
    shape_.grid = shape_.cluster;
    shape_.grid.x *= static_cast<std::uint32_t>(meter().block_starts.size() / shape_.cluster.count());
  }

  [[nodiscard]] const LaunchShape& shape() const override { return shape_; }
  [[nodiscard]] std::span<const Site> sites() const override { return inner().sites(); }
  [[nodiscard]] std::uint32_t code_bytes() const override { return inner().code_bytes(); }
  std::unique_ptr<BlockStream> start_block(const BlockPlace& place) override {
    const BlockPlace in_grid{meter().first_block + place.index, place.sm, place.domain};
    return std::make_unique<StampedBlock>(inner().start_block(in_grid), meter().block_starts.at(place.index));
  }

 private:
  LaunchShape shape_;
};

}  // namespace

std::shared_ptr<ptx::VisitSource> counting_work(std::shared_ptr<ptx::VisitSource> source,
                                                std::shared_ptr<Meter> meter) {
  return std::make_shared<CountedSource>(std::move(source), std::move(meter));
}

std::shared_ptr<KernelSource> some_blocks(const std::shared_ptr<KernelSource>& source, std::shared_ptr<Meter> meter) {
  return std::make_shared<SomeBlocks>(source, std::move(meter));
}

}  // namespace warpsim
