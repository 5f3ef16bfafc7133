// A client's streams and events: turns its calls into tasks and the dependencies between them.
#pragma once

#include <deque>
#include <functional>
#include <set>
#include <vector>

#include "sim/session/listener.h"
#include "sim/session/machine.h"

namespace warpsim {

class StreamClient final : public Client {
 public:
  using Condition = std::function<bool()>;
  // Lets the machine, and any other clients, run until the condition holds.
  using Waiter = std::function<void(const Condition&)>;

  StreamClient(Machine& machine, Tenant& tenant, Waiter waiter, double start_ns);
  ~StreamClient() override;

  [[nodiscard]] const Config& config() const override { return machine_.config(); }
  [[nodiscard]] const DeviceLimits& limits() const override { return limits_; }
  [[nodiscard]] unsigned gpu_count() const override { return machine_.costs().gpus; }
  [[nodiscard]] LaunchShape resolve(const KernelCommand& kernel) override { return machine_.catalog().resolve(kernel); }

  StreamId create_stream(const StreamOptions& options) override;
  EventId create_event() override;
  void enqueue(StreamId stream, Command command) override;

  void synchronize() override;
  void synchronize_gpu(unsigned gpu) override;
  void synchronize_stream(StreamId stream) override;
  void synchronize_event(EventId event) override;
  bool poll_stream(StreamId stream) override;
  bool poll_event(EventId event) override;
  void cut_poll_short() override { poll_steps_left_ = 0; }

  void run_ahead(const std::function<bool()>& go_on) override;
  [[nodiscard]] bool has_work() const override;
  void throw_fault(unsigned gpu) override;
  [[nodiscard]] std::optional<unsigned> faulted_gpu() const override { return faulted_gpu_; }

  void note_host_work(double elapsed_ns, double busy_ns) override;
  void note_host_function(double elapsed_ns, double busy_ns) override;
  [[nodiscard]] double clock_ns() const override { return now_ns_ + lag_.clock_ns; }

  [[nodiscard]] std::optional<double> event_time_ns(EventId event) const override;
  [[nodiscard]] double time_between_ns(EventId start, EventId end) const override;
  [[nodiscard]] double now_ns() const override { return now_ns_; }
  void warn(std::string_view message) override;
  void note_machine_query(std::string_view what) override;
  void check_interrupt() override;
  void for_each_piece(std::uint64_t bytes, const Piece& piece) override { machine_.for_each_piece(bytes, piece); }

  // Waits for whatever is left in the streams, as the end of a process does.
  void drain();

 private:
  struct Stream {
    StreamOptions options;
    std::deque<TaskPtr> tasks{};  // oldest first; those that have ended are dropped at the next call
  };

  void require_gpu(unsigned gpu) const;
  void require_stream(StreamId stream) const;
  void check(const Command& command);
  void make_room(Stream& stream);
  [[nodiscard]] double call_cost(const Command& command) const;
  [[nodiscard]] double lead_time(const Command& command) const;

  [[nodiscard]] std::vector<TaskPtr> tails(const std::function<bool(const StreamOptions&)>& chosen);
  [[nodiscard]] std::vector<TaskPtr> ahead_of(StreamId stream);
  [[nodiscard]] std::vector<TaskPtr> work_in(StreamId stream);
  [[nodiscard]] std::vector<TaskPtr> record_of(EventId event) const;
  [[nodiscard]] bool is_past(const Task& task) const;
  [[nodiscard]] HostLag lag_of(double elapsed_ns, double busy_ns) const;
  void notice_work_between_stamps(const Command& command);
  void wait(const Condition& condition);
  void catch_up_with(const std::vector<TaskPtr>& tasks, double delay_ns);
  void wait_for(const std::vector<TaskPtr>& tasks);
  void synchronize_with(const Synchronization& what, const std::vector<TaskPtr>& tasks);
  bool poll(const Synchronization& what, const std::vector<TaskPtr>& tasks);

  Machine& machine_;
  Tenant& tenant_;
  Waiter waiter_;
  Recorder* recorder_;
  DeviceLimits limits_;
  double now_ns_;
  HostLag lag_;
  double noticed_work_ns_;
  std::optional<double> work_since_stamp_ns_;  // that was too short to notice, if the last command was a time stamp
  std::optional<unsigned> faulted_gpu_;
  int poll_steps_left_ = 0;
  std::vector<Stream> streams_;
  std::set<StreamId> active_;    // every stream with unfinished work, and some without
  std::vector<TaskPtr> events_;  // the latest record of each
};

}  // namespace warpsim
