#include "sim/session/sampling/grid_sample.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpsim {
namespace {

// The share of a grid's waves that is timed at first, within bounds.
constexpr std::uint64_t kWaveShare = 48, kFewestWaves = 8, kMostWaves = 64;
// While the rate of waves changes by more than this, as many again are timed, up to this share of the grid.
constexpr double kSteadyRate = 0.03;
constexpr std::uint64_t kLargestShare = 6;
// L2 absorbs writes until it is full. So a launch that moves at least this share of DRAM's peak rate is timed until
// write-backs keep up with its writes and it has moved the first multiple of L2's size, or else the second.
constexpr double kMemoryBound = 0.4, kKeepingUp = 0.95, kLeastFill = 0.75, kMostFill = 1.25;
// The other blocks are executed this many waves at a time, until their work differs this much from the sample's.
constexpr std::uint64_t kWavesPerCheck = 2;
constexpr double kLikeWork = 0.15;

double real(std::uint64_t count) { return static_cast<double>(count); }

void scale(std::uint64_t& count, double factor) {
  count = static_cast<std::uint64_t>(std::round(static_cast<double>(count) * factor));
}

double written_bytes(const Counters& counters) {
  constexpr std::uint64_t kBytesPerSector = 32;
  return real((counters.named("l2.write_sectors") + counters.named("l2.atomic_sectors")) * kBytesPerSector);
}

// Cycles from one wave's starts to the next's, over `count` waves that end `before` waves from the last.
double wave_cycles(std::span<const Cycle> starts, std::uint64_t wave, std::uint64_t count, std::uint64_t before = 0) {
  const auto sum = [&](std::uint64_t waves_back) {
    const std::span<const Cycle> cycles = starts.last((waves_back + 1) * wave).first(wave);
    return real(std::accumulate(cycles.begin(), cycles.end(), Cycle{0}));
  };
  return std::max(0.0, sum(before) - sum(before + count)) / real(wave * count);
}

}  // namespace

void stretch(LaunchResult& result, double factor, double cycles) {
  const double longer = cycles / static_cast<double>(result.cycles);
  scale(result.cycles, longer);
  result.time_ns *= longer;
  for (std::uint64_t& count : result.counters.values()) scale(count, factor);
  for (CounterSample& sample : result.samples) {
    scale(sample.cycle, longer);
    for (std::uint64_t& count : sample.counters.values()) scale(count, factor);
  }
  for (SiteStats& site : result.site_stats) {
    for (std::uint64_t* count :
         {&site.issued, &site.lanes, &site.requests, &site.sectors, &site.ideal_sectors, &site.bank_conflicts}) {
      scale(*count, factor);
    }
    for (std::uint64_t& count : site.stall_cycles) scale(count, factor);
  }
}

// Whole waves are left out, so that the first part ends with the same partial wave as the grid.
GridSample::GridSample(const Facts& facts) : facts_(facts) {
  const std::uint64_t waves = facts.wave == 0 ? 0 : facts.blocks / facts.wave;
  if (waves < 2 * kFewestWaves) return;
  time_next(std::clamp(waves / kWaveShare, kFewestWaves, kMostWaves) * facts.wave + facts.blocks % facts.wave);
}

void GridSample::time_next(std::uint64_t blocks) {
  meter_ = std::make_shared<Meter>();
  meter_->first_block = next_block_;
  meter_->block_starts.resize(std::min(blocks, facts_.blocks - next_block_));
  next_block_ += meter_->block_starts.size();
}

bool GridSample::go_on(const LaunchResult& part, const Execute& execute) {
  const std::uint64_t earlier_work = work_;
  work_ += meter_->work;
  if (!is_cut()) return false;
  cycles_ += real(total_ ? part.cycles - part.fixed_cycles : part.cycles);
  bytes_read_ += real(part.counters.named("dram.read_bytes"));
  bytes_written_ += written_bytes(part.counters);

  const std::uint64_t waves = next_block_ == facts_.blocks ? 0 : std::max(waves_to_fill_l2(part), waves_to_settle());
  if (waves == 0 && next_block_ != facts_.blocks) execute_like_blocks(execute);
  add(part, real(work_ - earlier_work) / std::max(real(meter_->work), 1.0));
  if (next_block_ == facts_.blocks) return false;
  time_next(waves == 0 ? facts_.blocks : std::max(waves, kFewestWaves) * facts_.wave);
  return true;
}

void GridSample::add(LaunchResult part, double factor) {
  stretch(part, factor, real(part.cycles));
  if (!total_) {
    total_ = std::move(part);
    return;
  }
  total_->counters += part.counters;
  for (std::size_t site = 0; site < part.site_stats.size(); ++site) total_->site_stats[site] += part.site_stats[site];
}

std::uint64_t GridSample::waves_to_fill_l2(const LaunchResult& part) const {
  const double written = written_bytes(part.counters);
  const double moved = real(part.counters.named("dram.read_bytes")) + written;
  const double busy_ns = part.time_ns * real(part.cycles - part.fixed_cycles) / real(part.cycles);
  if (moved <= kMemoryBound * facts_.dram_peak_gbs * busy_ns) return 0;
  const double lacking = kLeastFill * facts_.l2_bytes - bytes_read_ - bytes_written_;
  if (lacking > 0) {
    return static_cast<std::uint64_t>(
        std::ceil(lacking / moved * real(meter_->block_starts.size()) / real(facts_.wave)));
  }
  // The lines that are written may be those that were read.
  const bool full = std::max(bytes_read_, bytes_written_) >= kMostFill * facts_.l2_bytes;
  const double unwritten = std::abs(written - real(part.counters.named("dram.write_bytes")));
  return full || unwritten <= (1 - kKeepingUp) * moved ? 0 : std::max<std::uint64_t>(next_block_ / facts_.wave / 4, 1);
}

std::uint64_t GridSample::waves_to_settle() const {
  const std::vector<Cycle>& starts = meter_->block_starts;
  const std::uint64_t quarter = starts.size() / facts_.wave / 4;
  const double earlier = wave_cycles(starts, facts_.wave, quarter, quarter);
  const bool steady = std::abs(wave_cycles(starts, facts_.wave, quarter) - earlier) <= kSteadyRate * earlier;
  return steady || 2 * next_block_ > facts_.blocks / kLargestShare ? 0 : next_block_ / facts_.wave;
}

// Stops early after blocks that are unlike the sample's.
void GridSample::execute_like_blocks(const Execute& execute) {
  const std::vector<Cycle>& starts = meter_->block_starts;
  const double work_per_wave = real(meter_->work) / real(starts.size()) * real(facts_.wave);
  const double cycles_per_wave = wave_cycles(starts, facts_.wave, starts.size() / facts_.wave / 2);
  while (next_block_ < facts_.blocks) {
    const std::uint64_t blocks = std::min(kWavesPerCheck * facts_.wave, facts_.blocks - next_block_);
    const std::uint64_t work = execute(next_block_, next_block_ + blocks);
    const double waves_of_work = real(work) / std::max(work_per_wave, 1.0);
    next_block_ += blocks;
    work_ += work;
    cycles_ += waves_of_work * cycles_per_wave;
    if (std::abs(waves_of_work * real(facts_.wave) / real(blocks) - 1) > kLikeWork) break;
  }
}

void GridSample::extend(LaunchResult& result) const {
  if (!total_) return;
  stretch(result, real(work_) / std::max(real(meter_->work), 1.0), cycles_);
  result.start_ns = total_->start_ns;
  result.counters = total_->counters;
  result.site_stats = total_->site_stats;
}

}  // namespace warpsim
