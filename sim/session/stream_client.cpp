#include "sim/session/stream_client.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "traces/base/error.h"

namespace warpsim {

using Scope = Synchronization::Scope;

namespace {

const auto kNoticedWork =
    nanoseconds("host.noticed_work_ns", 1e6,
                "The shortest work of a program between two calls that its events see. Less would make them vary.");

}  // namespace

StreamClient::StreamClient(Machine& machine, Tenant& tenant, Waiter waiter, double start_ns)
    : machine_(machine),
      tenant_(tenant),
      waiter_(std::move(waiter)),
      recorder_(machine.options().recorder),
      limits_(machine.config()),
      now_ns_(start_ns),
      noticed_work_ns_(machine.config()[kNoticedWork]) {
  limits_.sm_count = std::min(limits_.sm_count, tenant.sms);
  for (unsigned gpu = 0; gpu < kMaxGpus; ++gpu) streams_.push_back({{.gpu = gpu}});
}

// Cancelled tasks hold their followers, so a long chain of them would otherwise be freed by a deep recursion.
StreamClient::~StreamClient() {
  for (const Stream& stream : streams_) {
    for (const TaskPtr& task : stream.tasks) task->followers.clear();
  }
}

void StreamClient::require_gpu(unsigned gpu) const {
  if (gpu < gpu_count()) return;
  throw InputError(fmt::format("the workload uses GPU {}, but the host has {}; add --set host.gpus={} (at most {})",
                               gpu, gpu_count(), std::min(gpu, kMaxGpus - 1) + 1, kMaxGpus));
}

void StreamClient::require_stream(StreamId stream) const {
  if (stream >= streams_.size()) throw InputError(fmt::format("stream {} was never created", stream));
  require_gpu(streams_[stream].options.gpu);
}

StreamId StreamClient::create_stream(const StreamOptions& options) {
  require_gpu(options.gpu);
  const auto id = static_cast<StreamId>(streams_.size());
  streams_.push_back({options});
  if (recorder_ != nullptr) recorder_->on_stream(id, options);
  return id;
}

EventId StreamClient::create_event() {
  events_.emplace_back();
  return static_cast<EventId>(events_.size() - 1);
}

void StreamClient::check(const Command& command) {
  if (const auto* kernel = std::get_if<KernelCommand>(&command)) {
    machine_.catalog().check(*kernel, limits_);
  } else if (const auto* copy = std::get_if<CopyCommand>(&command); copy != nullptr && copy->kind == CopyKind::peer) {
    require_gpu(copy->source_gpu);
    require_gpu(copy->destination_gpu);
  } else if (const auto* record = std::get_if<RecordCommand>(&command)) {
    static_cast<void>(record_of(record->event));
  }
}

void StreamClient::enqueue(StreamId stream, Command command) {
  require_stream(stream);
  throw_fault(streams_[stream].options.gpu);
  check(command);
  notice_work_between_stamps(command);
  make_room(streams_[stream]);
  std::vector<TaskPtr> after = ahead_of(stream);
  if (const auto* awaited = std::get_if<WaitCommand>(&command)) {
    std::ranges::move(record_of(awaited->event), std::back_inserter(after));
  }
  std::erase_if(after, [&](const TaskPtr& earlier) { return is_past(*earlier); });
  if (recorder_ != nullptr) recorder_->on_command(stream, command);

  const StreamOptions& options = streams_[stream].options;
  if (!options.graph_branch) now_ns_ += call_cost(command);
  const double lead_ns = options.graph_branch ? 0 : lead_time(command);
  const auto task = std::make_shared<Task>(Task{.command = std::move(command),
                                                .tenant = &tenant_,
                                                .stream = stream,
                                                .options = options,
                                                .ready_ns = now_ns_ + machine_.costs().submit_ns,
                                                .lead_ns = lead_ns,
                                                .lag = lag_});
  if (const auto* record = std::get_if<RecordCommand>(&task->command)) events_[record->event] = task;
  streams_[stream].tasks.push_back(task);
  active_.insert(stream);
  machine_.add(task, after);
}

// A task that ran ahead of the client has not ended yet, as far as the client can tell.
bool StreamClient::is_past(const Task& task) const { return task.ended ? task.end_ns <= now_ns_ : task.cancelled(); }

void StreamClient::make_room(Stream& stream) {
  while (!stream.tasks.empty() && is_past(*stream.tasks.front())) {
    stream.tasks.front()->followers.clear();
    stream.tasks.pop_front();
  }
  if (stream.tasks.size() >= machine_.costs().queue_depth) wait_for({stream.tasks.front()});
}

double StreamClient::call_cost(const Command& command) const {
  const HostCosts& costs = machine_.costs();
  if (std::holds_alternative<KernelCommand>(command)) return costs.launch_call_ns;
  if (std::holds_alternative<CopyCommand>(command)) return costs.copy_call_ns;
  if (std::holds_alternative<HostCommand>(command)) return 0;
  const auto* record = std::get_if<RecordCommand>(&command);
  if (record == nullptr || record->kind == RecordKind::marker) return costs.marker_call_ns;
  return record->kind == RecordKind::time_stamp ? costs.stamp_call_ns : costs.graph_call_ns;
}

// A kernel's and a copy's are part of their own time.
double StreamClient::lead_time(const Command& command) const {
  const HostCosts& costs = machine_.costs();
  if (std::holds_alternative<WaitCommand>(command)) return costs.wait_ns;
  const auto* record = std::get_if<RecordCommand>(&command);
  if (record == nullptr || record->kind == RecordKind::marker) return 0;
  return record->kind == RecordKind::time_stamp ? costs.stamp_ns : costs.graph_start_ns;
}

std::vector<TaskPtr> StreamClient::tails(const std::function<bool(const StreamOptions&)>& chosen) {
  std::vector<TaskPtr> tasks;
  for (auto it = active_.begin(); it != active_.end();) {
    const Stream& stream = streams_[*it];
    if (stream.tasks.empty() || is_past(*stream.tasks.back())) {
      it = active_.erase(it);
      continue;
    }
    if (chosen(stream.options)) tasks.push_back(stream.tasks.back());
    ++it;
  }
  return tasks;
}

// The default stream waits for the blocking streams of its GPU, and they wait for it.
std::vector<TaskPtr> StreamClient::ahead_of(StreamId stream) {
  const StreamOptions& own = streams_[stream].options;
  if (stream == default_stream(own.gpu)) {
    return tails([&](const StreamOptions& other) { return other.gpu == own.gpu && other.blocking; });
  }
  std::vector<TaskPtr> tasks;
  const auto add_tail = [&](StreamId id) {
    if (!streams_[id].tasks.empty()) tasks.push_back(streams_[id].tasks.back());
  };
  add_tail(stream);
  if (own.blocking) add_tail(default_stream(own.gpu));
  return tasks;
}

std::vector<TaskPtr> StreamClient::work_in(StreamId stream) {
  if (stream < kMaxGpus) return ahead_of(stream);
  if (streams_[stream].tasks.empty()) return {};
  return {streams_[stream].tasks.back()};
}

std::vector<TaskPtr> StreamClient::record_of(EventId event) const {
  if (event >= events_.size()) throw InputError(fmt::format("event {} was never created", event));
  if (!events_[event]) return {};
  return {events_[event]};
}

void StreamClient::wait(const Condition& condition) {
  waiter_([&] { return tenant_.failure || condition(); });
  if (!tenant_.failure) return;
  now_ns_ = std::max(now_ns_, machine_.agenda().now_ns());
  faulted_gpu_.reset();
  std::rethrow_exception(std::exchange(tenant_.failure, nullptr));
}

void StreamClient::throw_fault(unsigned gpu) {
  if (!tenant_.faults.at(gpu)) return;
  now_ns_ = std::max(now_ns_, machine_.agenda().now_ns());
  faulted_gpu_ = gpu;
  std::rethrow_exception(std::exchange(tenant_.faults.at(gpu), nullptr));
}

void StreamClient::catch_up_with(const std::vector<TaskPtr>& tasks, double delay_ns) {
  for (const TaskPtr& task : tasks) {
    throw_fault(task->options.gpu);
    if (task->ended) delay_until(now_ns_, lag_, task->end_ns + delay_ns, task->lag);
  }
}

bool StreamClient::has_work() const {
  return std::ranges::any_of(
      active_, [&](StreamId id) { return !streams_[id].tasks.empty() && !streams_[id].tasks.back()->over(); });
}

void StreamClient::run_ahead(const std::function<bool()>& go_on) {
  wait([&] { return !has_work() || !go_on(); });
}

HostLag StreamClient::lag_of(double elapsed_ns, double busy_ns) const {
  return {elapsed_ns, busy_ns >= noticed_work_ns_ ? elapsed_ns : 0};
}

void StreamClient::note_host_work(double elapsed_ns, double busy_ns) {
  lag_ += lag_of(elapsed_ns, busy_ns);
  if (work_since_stamp_ns_ && busy_ns < noticed_work_ns_) *work_since_stamp_ns_ += busy_ns;
}

void StreamClient::note_host_function(double elapsed_ns, double busy_ns) {
  tenant_.in_host_function += lag_of(elapsed_ns, busy_ns);
}

// Two time stamps with no command between them can only be meant to time the host, so they see shorter work.
void StreamClient::notice_work_between_stamps(const Command& command) {
  constexpr double kFinerBy = 20;
  const auto* record = std::get_if<RecordCommand>(&command);
  const bool is_stamp = record != nullptr && record->kind == RecordKind::time_stamp;
  const double work_ns = work_since_stamp_ns_.value_or(0);
  if (is_stamp && work_ns >= noticed_work_ns_ / kFinerBy) lag_.event_ns += work_ns;
  work_since_stamp_ns_ = is_stamp ? std::optional(0.0) : std::nullopt;
}

void StreamClient::wait_for(const std::vector<TaskPtr>& tasks) {
  wait([&] { return std::ranges::all_of(tasks, [](const TaskPtr& task) { return task->over(); }); });
  catch_up_with(tasks, machine_.costs().wake_ns);
}

void StreamClient::synchronize_with(const Synchronization& what, const std::vector<TaskPtr>& tasks) {
  if (recorder_ != nullptr) recorder_->on_synchronize(what);
  wait_for(tasks);
}

void StreamClient::drain() {
  wait_for(tails([](const StreamOptions&) { return true; }));
  for (unsigned gpu = 0; gpu < gpu_count(); ++gpu) throw_fault(gpu);
}

void StreamClient::synchronize() {
  synchronize_with({Scope::everything}, tails([](const StreamOptions&) { return true; }));
  for (unsigned gpu = 0; gpu < gpu_count(); ++gpu) throw_fault(gpu);
}

void StreamClient::synchronize_gpu(unsigned gpu) {
  require_gpu(gpu);
  synchronize_with({Scope::gpu, gpu}, tails([&](const StreamOptions& options) { return options.gpu == gpu; }));
  throw_fault(gpu);
}

void StreamClient::synchronize_stream(StreamId stream) {
  require_stream(stream);
  synchronize_with({Scope::stream, stream}, work_in(stream));
}

void StreamClient::synchronize_event(EventId event) { synchronize_with({Scope::event, event}, record_of(event)); }

bool StreamClient::poll(const Synchronization& what, const std::vector<TaskPtr>& tasks) {
  constexpr double kPollNs = 1000;
  note_machine_query("whether work has finished");
  now_ns_ += kPollNs;
  const auto all_over = [&] { return std::ranges::all_of(tasks, [](const TaskPtr& task) { return task->over(); }); };
  const auto reached = std::make_shared<bool>(false);
  machine_.agenda().at(now_ns_, [reached] { *reached = true; });
  wait([&] { return *reached; });

  // The GPU has also had the time for which the host was seen to work since it made these commands. Only so much of
  // that is simulated in one poll, since a kernel may be waiting for the host to go on.
  constexpr int kMostSteps = 1000;
  double worked_ns = 0;
  for (const TaskPtr& task : tasks) worked_ns = std::max(worked_ns, lag_.event_ns - task->lag.event_ns);
  poll_steps_left_ = kMostSteps;
  if (worked_ns > 0) {
    wait([&] { return all_over() || machine_.next_step_ns() >= now_ns_ + worked_ns || poll_steps_left_-- <= 0; });
  }
  for (const TaskPtr& task : tasks) throw_fault(task->options.gpu);
  if (!all_over()) return false;
  catch_up_with(tasks, 0);
  // To a replay, the poll that succeeds is a wait.
  if (recorder_ != nullptr) recorder_->on_synchronize(what);
  return true;
}

bool StreamClient::poll_stream(StreamId stream) {
  require_stream(stream);
  return poll({Scope::stream, stream}, work_in(stream));
}

bool StreamClient::poll_event(EventId event) { return poll({Scope::event, event}, record_of(event)); }

std::optional<double> StreamClient::event_time_ns(EventId event) const {
  const std::vector<TaskPtr> record = record_of(event);
  if (record.empty() || !record.front()->ended) return std::nullopt;
  return record.front()->end_ns + record.front()->lag.event_ns;
}

// The lags are subtracted by themselves, so that equal ones leave no error of rounding.
double StreamClient::time_between_ns(EventId start, EventId end) const {
  const Task& first = *record_of(start).at(0);
  const Task& last = *record_of(end).at(0);
  return (last.end_ns - first.end_ns) + (last.lag.event_ns - first.lag.event_ns);
}

void StreamClient::note_machine_query(std::string_view what) {
  if (recorder_ != nullptr) recorder_->on_machine_query(what);
}

void StreamClient::check_interrupt() {
  if (const auto& on_progress = machine_.options().engine.on_progress) on_progress({});
}

void StreamClient::warn(std::string_view message) {
  if (recorder_ != nullptr) recorder_->on_client_warning(message);
  if (SessionListener* listener = machine_.options().listener) listener->on_warning(message);
}

}  // namespace warpsim
