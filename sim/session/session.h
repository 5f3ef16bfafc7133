// A host and its GPUs in simulated time. Every kind of workload runs in one.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/engine/engine.h"
#include "sim/session/listener.h"
#include "sim/session/selection.h"
#include "sim/session/time_split.h"
#include "sim/session/workload.h"

namespace warpsim {

enum class Sharing : std::uint8_t {
  time_slicing,  // clients take turns on the whole GPU
  mps,           // their kernels run side by side
};

struct SessionOptions {
  EngineOptions engine{};
  bool functional = false;  // values only
  Selection selection{};
  Sharing sharing = Sharing::time_slicing;
  SessionListener* listener = nullptr;
  Recorder* recorder = nullptr;
  // The presets, so that a refusal can name those that have the unit that a kernel needs.
  std::function<std::vector<Config>()> presets{};
};

struct ClientJob {
  Workload* workload = nullptr;
  std::optional<double> sm_percent{};  // its share of the SMs, under MPS
};

struct ClientOutcome {
  int status = 0;
  TimeSplit time;
};

class Session {
 public:
  // Throws InputError if the config is impossible.
  Session(const Config& config, SessionOptions options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Runs the workload and whatever it left in its streams. Throws KernelFault or InputError, after reporting the
  // launches that had finished.
  ClientOutcome run(Workload& workload);
  // The same for several at once, each in its own address space.
  std::vector<ClientOutcome> run(std::span<const ClientJob> jobs);
  // The same for calls made in place.
  ClientOutcome run(const std::function<void(Client&)>& calls);

  // Of all clients together, so far.
  [[nodiscard]] TimeSplit time() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace warpsim
