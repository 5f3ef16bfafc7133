// One launch, of which the first waves of blocks are timed and the others only executed.
#pragma once

#include <functional>
#include <optional>

#include "sim/engine/launch_result.h"
#include "sim/session/sampling/meters.h"

namespace warpsim {

// Makes the result that of `factor` times the work, done in `cycles`.
void stretch(LaunchResult& result, double factor, double cycles);

class GridSample {
 public:
  struct Facts {
    std::uint64_t blocks = 0;
    std::uint64_t wave = 0;  // blocks that are resident at once; 0 if the launch cannot be cut
    double l2_bytes = 0, dram_peak_gbs = 0;
  };
  // Executes the blocks from `first` up to `end`, and returns their work.
  using Execute = std::function<std::uint64_t(std::uint64_t first, std::uint64_t end)>;

  explicit GridSample(const Facts& facts);

  // Of the blocks to time next.
  [[nodiscard]] const std::shared_ptr<Meter>& meter() const { return meter_; }
  [[nodiscard]] bool is_cut() const { return !meter_->block_starts.empty(); }
  // Takes the result of timing those. True if `meter` now has more to time; otherwise every block has been executed.
  bool go_on(const LaunchResult& part, const Execute& execute);
  // Makes the last part's result that of the whole launch.
  void extend(LaunchResult& result) const;
  [[nodiscard]] std::uint64_t work() const { return work_; }

 private:
  void time_next(std::uint64_t blocks);
  [[nodiscard]] std::uint64_t waves_to_fill_l2(const LaunchResult& part) const;
  [[nodiscard]] std::uint64_t waves_to_settle() const;
  void execute_like_blocks(const Execute& execute);
  void add(LaunchResult part, double factor);

  Facts facts_;
  std::shared_ptr<Meter> meter_ = std::make_shared<Meter>();
  std::uint64_t next_block_ = 0;  // the first that is neither executed nor in `meter_`
  std::uint64_t work_ = 0;
  double cycles_ = 0;
  double bytes_read_ = 0, bytes_written_ = 0;
  std::optional<LaunchResult> total_;  // of the parts so far, each with the executed blocks that it stands for
};

}  // namespace warpsim
