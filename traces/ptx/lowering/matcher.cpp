// Turns each warp's visits into steps.
#include <algorithm>

#include "traces/ptx/lowering/retries.h"
#include "traces/ptx/spares.h"

namespace warpsim::ptx {
namespace {

// The region of a segment that is one by itself and needs no matching, as most are. Null for the others.
std::vector<const Region*> lone_regions(const LoweredKernel& kernel) {
  std::vector<const Region*> regions;
  for (const SegmentCode& code : kernel.segments) {
    const Region* const region = code.versions != 0 ? &kernel.regions[code.region] : nullptr;
    const bool is_lone = region != nullptr && region->slots.size() == 1 && region->swap_loops.empty() &&
                         region->aggregated.empty() && !region->only_exits && !region->ops.empty();
    regions.push_back(is_lone ? region : nullptr);
  }
  return regions;
}

class alignas(64) WarpMatcher {
 public:
  // Only the room in its buffers outlasts a block.
  void start(const LoweredKernel& kernel, const Region* const* lone, BlockVisits& source, unsigned warp) {
    kernel_ = &kernel;
    lone_ = lone;
    source_ = &source;
    warp_ = warp;
    following_ = nullptr;
    position_ = next_pc_ = last_mask_ = exited_ = 0;
    has_pulled_much_ = false;
    chunk_.clear();
    set_aside_.clear();
  }

  // `now` is null when reading ahead.
  [[gnu::always_inline]] Fetch next(const Cycle* now, Step& step) {
    const Visit* const visit = chunk_.visits.data() + position_;
    if (visit != std::to_address(chunk_.visits.end())) {
      const Region* const region = lone_[visit->segment];
      if (region != nullptr && (following_ == nullptr || following_ == region)) {
        ++position_;
        step.ops = region->ops;
        step.visits = visit;
        pass(*region, visit->mask);
        finish_step(*region, visit->mask, step);
        return Fetch::ready;
      }
    }
    return match(now, step);
  }

 private:
  static constexpr std::size_t kMuchBytes = 2048;

  [[gnu::noinline]] Fetch match(const Cycle* now, Step& step) {
    if (!set_aside_.visits.empty()) take_up_again();
    for (;;) {
      if (has_pulled_much_ && is_nearly_used_up() && now == nullptr) return set_aside();
      if (position_ == chunk_.visits.size()) {
        chunk_.clear();
        position_ = 0;
        if (const Supply supply = pull(now); supply != Supply::more) {
          chunk_.return_room();
          return supply == Supply::held ? Fetch::blocked : Fetch::finished;
        }
      }
      if (take_region(step)) return Fetch::ready;
    }
  }

  Supply pull(const Cycle* now) {
    const Supply supply = source_->pull(warp_, now != nullptr ? std::optional(*now) : std::nullopt, chunk_);
    has_pulled_much_ = supply == Supply::more && chunk_.bytes() >= kMuchBytes;
    return supply;
  }

  // Whether the next region may need further visits.
  [[nodiscard]] bool is_nearly_used_up() const {
    const std::size_t left = chunk_.visits.size() - position_;
    if (left == 0) return true;
    const SegmentCode& code = kernel_->segments[chunk_.visits[position_].segment];
    return left < kernel_->regions[code.region].slots.size();
  }

  // Ends the caller's reading ahead where little is left, so that the chunk's room can serve another warp.
  Fetch set_aside() {
    has_pulled_much_ = false;
    if (position_ != chunk_.visits.size()) {
      drop_consumed();
      set_aside_ = chunk_;
    }
    position_ = 0;
    chunk_.clear();
    chunk_.return_room();
    return Fetch::blocked;
  }

  void take_up_again() {
    chunk_.borrow_room();
    chunk_ = set_aside_;
    set_aside_.clear();
  }

  // Consumes at least one visit. Returns whether that gave any ops.
  bool take_region(Step& step) {
    const Visit& visit = chunk_.visits[position_];
    SegmentCode code = kernel_->segments[visit.segment];
    const Region* region = &kernel_->regions[code.region];
    if (code.versions == 0 || (region->only_exits && (visit.mask & ~exited_) == 0)) {
      ++position_;
      return false;
    }
    if (following_ != nullptr && following_->slots.front().segment == visit.segment) {  // perhaps in a later trip
      region = following_;
      code = {.versions = 1};
    }
    const LaneMask mask = visit.mask;
    if (region->slots.size() == 1 && region->swap_loops.empty()) {
      step.ops = region->ops;
      step.visits = &visit;
      ++position_;
    } else {
      if (code.versions > 1) region = choose_version(region, code.versions);
      if (code.slot != 0 || !match_at_once(*region, step)) match_slots(*region, code.slot, step);
    }
    pass(*region, mask);
    if (step.ops.empty()) return false;
    for (const Region::RecordPlace& place : region->aggregated) keep_first_lane(step.visits[place.visit], place.record);
    finish_step(*region, mask, step);
    return true;
  }

  void pass(const Region& region, LaneMask mask) {
    following_ = region.goes_on ? &region + 1 : nullptr;
    exited_ = region.exits_early ? exited_ | mask : exited_ & ~mask;
  }

  void finish_step(const Region& region, LaneMask mask, Step& step) {
    step.records = chunk_.records.data();
    step.lists = chunk_.lists.data();
    step.lasting = step.ops.data() == region.ops.data();
    step.jumped = region.pc != next_pc_ || (mask != last_mask_ && last_mask_ != 0);  // lanes part or meet
    last_mask_ = mask;
    next_pc_ = region.next_pc;
  }

  // The longest version of an unrolled loop that the trips ahead fill.
  const Region* choose_version(const Region* longest, unsigned versions) {
    std::size_t trips = 0;
    for (std::size_t ahead = 0; trips < longest->slots.size(); ++ahead, ++trips) {
      const Visit* visit = peek(ahead);
      if (visit == nullptr || visit->segment != longest->slots.front().segment) break;
    }
    const Region* region = longest;
    while (region->slots.size() > trips && region + 1 < longest + versions) ++region;
    return region;
  }

  // The common case: the next visits are the region's slots in order, less some optional ones.
  bool match_at_once(const Region& region, Step& step) {
    const std::span<const Region::Slot> slots = region.slots;
    if (position_ + slots.size() >= chunk_.visits.size() || !region.swap_loops.empty()) return false;
    const Visit* const first = &chunk_.visits[position_];
    const Visit* visit = first;
    while (visit != first + slots.size() && visit->segment == slots[visit - first].segment) ++visit;
    step.ops = region.ops;
    step.visits = first;
    if (visit != first + slots.size()) {
      if (visits_.size() < slots.size()) visits_.resize(slots.size());
      Visit* copy = visits_.data();
      visit = first;
      bool skipped = false;  // in this run of optional slots, where it might come later
      for (const Region::Slot& slot : slots) {
        const bool visited = visit->segment == slot.segment;
        if (!visited && !slot.optional) return false;
        skipped = slot.optional && (skipped || !visited);
        *copy++ = visited ? *visit++ : Visit{};
      }
      if (skipped && may_belong(*visit, region)) return false;
      step.visits = visits_.data();
    }
    position_ += static_cast<std::uint32_t>(visit - first);
    return true;
  }

  [[nodiscard]] bool may_belong(const Visit& visit, const Region& region) const {
    return kernel_->segments[visit.segment].versions == 0 ||
           std::ranges::any_of(
               region.slots, [&](const Region::Slot& slot) { return slot.optional && slot.segment == visit.segment; });
  }

  // A diverged warp may enter or leave a region midway; it then gets only the ops of the slots it passed.
  void match_slots(const Region& region, std::size_t first, Step& step) {
    const std::vector<Region::Slot>& slots = region.slots;
    visits_.assign(slots.size(), Visit{});
    std::size_t ahead = 0;
    std::size_t end = first;
    while (end < slots.size()) {
      if (slots[end].optional) {
        end = match_optional_slots(slots, end, ahead);
        continue;
      }
      const Visit* visit = peek(ahead);
      if (visit == nullptr || visit->segment != slots[end].segment) break;
      visits_[end++] = *visit;
      ++ahead;
    }
    position_ += static_cast<std::uint32_t>(ahead);
    const bool is_whole = first == 0 && end == slots.size();
    if (!is_whole) {
      some_ops_.clear();
      std::copy_if(region.ops.begin(), region.ops.end(), std::back_inserter(some_ops_),
                   [&](const Op& op) { return op.visit >= first && op.visit < end; });
    } else if (!region.swap_loops.empty()) {
      repeat_swap_loops(region, chunk_, visits_, some_ops_);
    }
    step.visits = visits_.data();
    step.ops = is_whole && region.swap_loops.empty() ? region.ops : some_ops_;
  }

  // The sides of a branch may come in any order. Returns the slot after the run of optional ones.
  std::size_t match_optional_slots(const std::vector<Region::Slot>& slots, std::size_t first, std::size_t& ahead) {
    std::size_t end = first;
    while (end < slots.size() && slots[end].optional) ++end;
    while (const Visit* visit = peek(ahead)) {
      std::size_t slot = first;
      while (slot < end && slots[slot].segment != visit->segment) ++slot;
      if (slot == end || visits_[slot].mask != 0) break;
      visits_[slot] = *visit;
      ++ahead;
    }
    return end;
  }

  // The visit `ahead` places on, which is advanced past those that need no instruction. Null if it has yet to happen.
  const Visit* peek(std::size_t& ahead) {
    for (;; ++ahead) {
      if (position_ + ahead == chunk_.visits.size() && !pull_more()) return nullptr;
      const Visit& visit = chunk_.visits[position_ + ahead];
      if (kernel_->segments[visit.segment].versions != 0) return &visit;
    }
  }

  bool pull_more() {
    drop_consumed();
    return pull(nullptr) == Supply::more;
  }

  // Keeps the chunk from growing when regions always straddle its end.
  void drop_consumed() {
    if (position_ == 0) return;
    const std::uint32_t records = chunk_.visits[position_].first_record;
    chunk_.visits.erase(chunk_.visits.begin(), chunk_.visits.begin() + static_cast<std::ptrdiff_t>(position_));
    chunk_.records.erase(chunk_.records.begin(), chunk_.records.begin() + records);
    position_ = 0;
    for (Visit& visit : chunk_.visits) visit.first_record -= records;
    for (Visit& visit : visits_) visit.first_record -= std::min(visit.first_record, records);
    std::uint64_t entries = chunk_.lists.size();
    for (const Record& record : chunk_.records) {
      if (record.uses_list()) entries = std::min(entries, record.list_index());
    }
    chunk_.lists.erase(chunk_.lists.begin(), chunk_.lists.begin() + static_cast<std::ptrdiff_t>(entries));
    for (Record& record : chunk_.records) {
      if (record.uses_list()) record.base -= entries;
    }
  }

  void keep_first_lane(const Visit& visit, std::uint16_t record) {
    if (visit.mask == 0) return;
    LaneMask& mask = chunk_.records[visit.first_record + record].mask;
    mask &= 0 - mask;
  }

  const LoweredKernel* kernel_ = nullptr;
  const Region* const* lone_ = nullptr;  // by segment
  const Region* following_ = nullptr;    // in the same block as the last
  std::uint32_t position_ = 0;
  std::uint32_t next_pc_ = 0;
  LaneMask last_mask_ = 0;
  LaneMask exited_ = 0;  // lanes whose last step ended in a predicated exit
  unsigned warp_ = 0;
  bool has_pulled_much_ = false;
  WarpChunk chunk_, set_aside_;
  BlockVisits* source_ = nullptr;
  std::vector<Visit> visits_;
  std::vector<Op> some_ops_;
};

class LoweredBlock final : public BlockStream {
 public:
  LoweredBlock(const LoweredKernel& kernel, const Region* const* lone, std::unique_ptr<BlockVisits> visits,
               unsigned warps)
      : visits_(std::move(visits)) {
    warps_->resize(warps);
    for (unsigned warp = 0; warp < warps; ++warp) (*warps_)[warp].start(kernel, lone, *visits_, warp);
  }
  LoweredBlock(const LoweredBlock&) = delete;
  LoweredBlock& operator=(const LoweredBlock&) = delete;
  ~LoweredBlock() override { Spares<Matchers>::give_back(std::move(warps_)); }

  Fetch next(unsigned warp, Cycle now, Step& step) override { return (*warps_)[warp].next(&now, step); }
  Fetch ahead(unsigned warp, Step& step) override { return (*warps_)[warp].next(nullptr, step); }
  [[nodiscard]] std::string describe_wait(unsigned warp) const override { return visits_->describe_wait(warp); }

 private:
  using Matchers = std::vector<WarpMatcher>;

  std::unique_ptr<Matchers> warps_ = Spares<Matchers>::take();
  std::unique_ptr<BlockVisits> visits_;
};

class LoweredSource final : public KernelSource {
 public:
  LoweredSource(std::shared_ptr<const LoweredKernel> kernel, std::shared_ptr<VisitSource> visits)
      : kernel_(std::move(kernel)), visits_(std::move(visits)), shape_(visits_->shape()) {
    if (shape_.registers == 0) shape_.registers = kernel_->registers;
    shape_.local_bytes += kernel_->spill_bytes;
  }

  [[nodiscard]] const LaunchShape& shape() const override { return shape_; }
  void begin(const MachineView& machine) override { visits_->begin(machine); }
  [[nodiscard]] std::size_t uncommitted() const override { return visits_->uncommitted(); }
  void commit(unsigned shard, unsigned shards) override { visits_->commit(shard, shards); }
  void end_window(bool issuing) override { visits_->end_window(issuing); }
  void finish() override { visits_->finish(); }
  [[nodiscard]] std::span<const Site> sites() const override { return kernel_->sites; }
  [[nodiscard]] std::uint32_t code_bytes() const override {
    std::uint32_t end = 0;
    for (const Region& region : kernel_->regions) {
      if (!region.ops.empty()) end = std::max(end, region.ops.back().pc + kOpBytes);
    }
    return end;
  }

  std::unique_ptr<BlockStream> start_block(const BlockPlace& place) override {
    return std::make_unique<LoweredBlock>(*kernel_, lone_.data(), visits_->start_block(place),
                                          shape_.warps_per_block());
  }

 private:
  std::shared_ptr<const LoweredKernel> kernel_;
  std::shared_ptr<VisitSource> visits_;
  LaunchShape shape_;
  std::vector<const Region*> lone_ = lone_regions(*kernel_);
};

}  // namespace

std::unique_ptr<KernelSource> lowered_source(std::shared_ptr<const LoweredKernel> kernel,
                                             std::shared_ptr<VisitSource> visits) {
  return std::make_unique<LoweredSource>(std::move(kernel), std::move(visits));
}

}  // namespace warpsim::ptx
