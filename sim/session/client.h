// One process's view of the GPUs: its streams, its events and its own clock.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "models/device/limits.h"
#include "sim/session/command.h"

namespace warpsim {

// Commands run only while the client waits or runs ahead, so a call that waits (synchronize, poll, or enqueue into a
// full queue) throws what they throw. After a KernelFault the client's unfinished commands on that GPU are dropped,
// and the next call that concerns the GPU throws it.
class Client {
 public:
  Client() = default;
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  virtual ~Client() = default;

  [[nodiscard]] virtual const Config& config() const = 0;
  // With a share of the SMs, sm_count is that share.
  [[nodiscard]] virtual const DeviceLimits& limits() const = 0;
  [[nodiscard]] virtual unsigned gpu_count() const = 0;
  // The shape with the registers and spills that lowering gives, where it states none.
  [[nodiscard]] virtual LaunchShape resolve(const KernelCommand& kernel) = 0;

  // Throws InputError for a GPU that the host does not have.
  virtual StreamId create_stream(const StreamOptions& options) = 0;
  virtual EventId create_event() = 0;

  // Throws InputError for a launch that a card would refuse, or that needs a unit which this GPU lacks.
  virtual void enqueue(StreamId stream, Command command) = 0;

  virtual void synchronize() = 0;
  virtual void synchronize_gpu(unsigned gpu) = 0;
  virtual void synchronize_stream(StreamId stream) = 0;
  virtual void synchronize_event(EventId event) = 0;
  // Whether the work is done. Each call lets simulated time pass, so that a polling loop ends.
  virtual bool poll_stream(StreamId stream) = 0;
  virtual bool poll_event(EventId event) = 0;
  // A poll also lets the GPU use the time for which the host has worked. This ends that, for a kernel that is stuck.
  virtual void cut_poll_short() = 0;

  // Runs commands for as long as `go_on` says, without moving the client's clock, for a host that is not waiting.
  virtual void run_ahead(const std::function<bool()>& go_on) = 0;
  [[nodiscard]] virtual bool has_work() const = 0;
  // Throws the GPU's KernelFault, if it has one that no call has thrown yet.
  virtual void throw_fault(unsigned gpu) = 0;
  // Which GPU the latest KernelFault stopped; nothing if it stopped all.
  [[nodiscard]] virtual std::optional<unsigned> faulted_gpu() const = 0;

  // The workload has computed for that long. `busy_ns` leaves out the time for which other processes had its core.
  virtual void note_host_work(double elapsed_ns, double busy_ns) = 0;
  // The same, from the `call` of a HostCommand, which holds up its stream.
  virtual void note_host_function(double elapsed_ns, double busy_ns) = 0;
  // What the workload's own clocks should show: `now_ns` with its noted work.
  [[nodiscard]] virtual double clock_ns() const = 0;

  // When the event's latest record was reached, if it has been. Noted work of the host delays that.
  [[nodiscard]] virtual std::optional<double> event_time_ns(EventId event) const = 0;
  // From one such record to another.
  [[nodiscard]] virtual double time_between_ns(EventId start, EventId end) const = 0;
  // Only calls and waits move this clock: the workload's own computing takes no simulated time.
  [[nodiscard]] virtual double now_ns() const = 0;

  // Tells the user something that does not stop the run.
  virtual void warn(std::string_view message) = 0;
  // The workload has learnt something that depends on the GPU, so on another it might make other calls.
  virtual void note_machine_query(std::string_view what) = 0;
  // To call now and then while the workload is busy with something else. Throws if the user has ended the run.
  virtual void check_interrupt() = 0;

  // For moving a copy's bytes. Calls `piece` for parts that cover them once, on several host threads if they are many.
  using Piece = std::function<void(std::uint64_t offset, std::uint64_t bytes)>;
  virtual void for_each_piece(std::uint64_t bytes, const Piece& piece) = 0;
};

}  // namespace warpsim
