// A command on its way through the machine, and the client that it belongs to.
#pragma once

#include <array>
#include <exception>
#include <limits>
#include <memory>
#include <vector>

#include "sim/session/command.h"
#include "sim/session/host_lag.h"
#include "sim/session/time_split.h"

namespace warpsim {

struct Tenant {
  unsigned id = 0;  // also its address space
  std::uint32_t first_sm = 0;
  std::uint32_t sms = std::numeric_limits<std::uint32_t>::max();
  ActivityLog activity{};
  double last_end_ns = 0;
  std::array<std::uint64_t, kMaxGpus> generations{};  // a failure starts a new one, which cancels the tasks of the old
  std::exception_ptr failure{};                       // until the client has thrown it
  std::array<std::exception_ptr, kMaxGpus> faults{};  // the same, for one that stopped a single GPU
  unsigned crossings = 0;                             // tasks that wait for one on another GPU
  HostLag in_host_function{};                         // what the running one has taken
};

// What carries out a task. One that needs neither takes on that of the task before it.
enum class Carrier : std::uint8_t { none, sms, copy_engine };

struct Task {
  Command command;
  Tenant* tenant = nullptr;
  std::uint64_t generation = 0;
  StreamId stream = 0;
  StreamOptions options{};
  std::uint64_t launch = 0;  // a kernel's number
  double ready_ns = 0;       // the latest of its arrival and the ends of those that it follows
  double lead_ns = 0;        // front-end time between being ready and starting
  HostLag lag{};             // of its start, and so of its end

  Carrier carrier = Carrier::none;
  unsigned awaited = 0;
  std::vector<std::shared_ptr<Task>> followers{};
  bool ended = false;
  double end_ns = 0;

  [[nodiscard]] bool cancelled() const { return !ended && generation != tenant->generations[options.gpu]; }
  [[nodiscard]] bool over() const { return ended || cancelled(); }
};

using TaskPtr = std::shared_ptr<Task>;

}  // namespace warpsim
