// What a session tells those who watch it. Times are nanoseconds from the start of the session.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "sim/engine/launch_result.h"
#include "sim/session/command.h"

namespace warpsim {

struct Placement {
  unsigned client = 0;
  unsigned gpu = 0;
  StreamId stream = 0;
  double start_ns = 0, end_ns = 0;
};

struct LaunchReport {
  std::uint64_t launch = 0;  // from 0, in the order in which launches were made
  Placement place;
  LaunchShape shape;
  std::shared_ptr<const ptx::Program> program;  // if it came from PTX
  std::optional<LaunchResult> result;           // nothing if it was only executed
  bool estimated = false;                       // the result was extrapolated from a sample
  std::string ranges{};                         // as in KernelCommand
};

struct CopyReport {
  Placement place;
  CopyKind kind = CopyKind::host_to_device;
  std::uint64_t bytes = 0;
  bool pinned = true;
};

class SessionListener {
 public:
  virtual ~SessionListener() = default;
  // Launches are reported in the order of their numbers, and copies as they end.
  virtual void on_launch(const LaunchReport& /*report*/) {}
  virtual void on_copy(const CopyReport& /*report*/) {}
  virtual void on_warning(std::string_view /*message*/) {}
};

// What a client waited for. `id` is the GPU, stream or event.
struct Synchronization {
  enum class Scope : std::uint8_t { everything, gpu, stream, event };
  Scope scope = Scope::everything;
  std::uint32_t id = 0;
};

// Sees the calls of a session's only client, in order; making the same calls again gives the same run.
// A graph appears as streams, events and commands of the same effect.
class Recorder {
 public:
  virtual ~Recorder() = default;
  virtual void on_stream(StreamId /*stream*/, const StreamOptions& /*options*/) {}
  // May change the command, to wrap the sources that a kernel will make.
  virtual void on_command(StreamId /*stream*/, Command& /*command*/) {}
  virtual void on_synchronize(const Synchronization& /*what*/) {}
  virtual void on_machine_query(std::string_view /*what*/) {}
  // A kernel has launched others. Those are not calls of the client, so `on_command` does not see them.
  virtual void on_child_launch() {}
  virtual void on_client_warning(std::string_view /*message*/) {}
  // The workload exited with a status other than 0, or threw: then `message` says why.
  virtual void on_failure(int /*status*/, std::string_view /*message*/) {}
};

}  // namespace warpsim
