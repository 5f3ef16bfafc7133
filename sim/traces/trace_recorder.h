// Records a session's PTX workload, to save it or to time it again on other GPUs without executing it:
//
//   TraceRecorder recorder("saxpy.toml on v100");
//   Session(config, {.recorder = &recorder}).run(*workload);
//   const RecordedRun run = recorder.finish();
//   if (run.replays_exactly()) Session(other_config, {}).run(*run.workload());
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "sim/session/listener.h"
#include "sim/session/workload.h"

namespace warpsim {

namespace formats {
class Capture;
class Recording;
}  // namespace formats

struct RecordedRun {
  std::shared_ptr<const formats::Recording> recording;

  // Why a replay on another GPU may differ from a direct run there: races, waits, clocks, device queries.
  [[nodiscard]] const std::vector<std::string>& notes() const;
  [[nodiscard]] bool replays_exactly() const { return notes().empty(); }
  // Sessions on several threads may run it at once.
  [[nodiscard]] std::unique_ptr<Workload> workload() const;
  // As .wtz or .wtrace. Throws InputError. `on_progress` is called as text is written, and may throw to stop that.
  void save(const std::filesystem::path& path, const std::function<void()>& on_progress = {}) const;
};

// Must outlive the session's run, in which every launch must be timed.
class TraceRecorder final : public Recorder {
 public:
  // Streams go to a nameless working file in `scratch_folder` ("" for TMPDIR). Throws InputError.
  explicit TraceRecorder(std::string origin, const std::filesystem::path& scratch_folder = {});
  ~TraceRecorder() override;

  void on_stream(StreamId stream, const StreamOptions& options) override;
  // Throws InputError for a launch that is not PTX. Such a workload is a trace already: see formats::TraceFile.
  void on_command(StreamId stream, Command& command) override;
  void on_synchronize(const Synchronization& what) override;
  void on_machine_query(std::string_view what) override;
  void on_child_launch() override;
  void on_client_warning(std::string_view message) override;
  void on_failure(int status, std::string_view message) override;

  // Call it once. If the run failed, so will its replays. Throws InputError if a launch did not run to its end.
  RecordedRun finish();

 private:
  void declare_if_default(StreamId stream);
  void add_kernel(StreamId stream, KernelCommand& kernel);

  std::unique_ptr<formats::Capture> capture_;
  std::set<StreamId> streams_{default_stream()};
};

}  // namespace warpsim
