// Keeps what the warps of one SM did in a span of cycles of one launch.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "models/sm/sm_observer.h"
#include "sim/results/database.h"
#include "sim/session/listener.h"

namespace warpsim::report {

struct PipelineSpan {
  std::uint64_t launch = 0;
  unsigned sm = 0;
  Cycle from = 0, cycles = 0;  // cycle 0 is the launch's first issue on that SM
};

class PipelineRecorder final : public SmObserver, public SessionListener {
 public:
  explicit PipelineRecorder(const PipelineSpan& span) : span_(span) {}

  void issued(const ObservedWarp& warp, Cycle cycle, std::uint32_t site, LaneMask mask) override;
  void stalled(const ObservedWarp& warp, Cycle from, Cycle until, std::uint32_t site, Stall reason) override;

  void on_launch(const LaunchReport& report) override;
  void on_copy(const CopyReport& /*report*/) override {}
  void on_warning(std::string_view /*message*/) override {}

  // Adds rows to the table `pipeline_events`, and returns how many.
  [[nodiscard]] std::size_t store(const Database& database, RunId run) const;

 private:
  struct Event {
    ObservedWarp warp;
    Cycle from, until;
    std::uint32_t site;
    LaneMask mask;
    std::optional<Stall> reason;  // nothing for an issue
  };
  struct Watched {
    std::optional<Cycle> origin;
    std::vector<Event> events;
  };

  void keep(const Event& event);

  PipelineSpan span_;
  // The engine numbers launches in its own way, and which one is wanted is known only when it is reported.
  std::map<LaunchId, Watched> running_;
  std::optional<Watched> wanted_;
};

}  // namespace warpsim::report
