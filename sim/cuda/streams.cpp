#include "sim/cuda/streams.h"

#include <algorithm>

namespace warpsim::cudart {
namespace {

constexpr unsigned kNonBlocking = 1;  // cudaStreamNonBlocking

}  // namespace

Streams::Streams(Client& client, Program& program, Graphs& graphs)
    : client_(client), program_(program), graphs_(graphs) {
  for (unsigned gpu = 0; gpu < client.gpu_count(); ++gpu) {
    default_streams_.push_back({default_stream(gpu), {.gpu = gpu}});
  }
}

Streams::Stream& Streams::stream(Handle handle, unsigned gpu) {
  return handle == 0 ? default_streams_[gpu] : streams_[handle];
}

Streams::Stream& Streams::open_stream(Handle handle, unsigned gpu) {
  if (handle == 0) forbid_captures(gpu, true, Status::stream_capture_implicit);
  Stream& found = stream(handle, gpu);
  require(!found.frontier.active() || !found.frontier.capture->invalidated, Status::stream_capture_invalidated);
  return found;
}

bool Streams::goes_to_graph(const Target& target, unsigned gpu) {
  return target.graph != 0 || target.node != 0 || stream(target.stream, gpu).frontier.active();
}

unsigned Streams::gpu_of(const Target& target, unsigned gpu) { return stream(target.stream, gpu).options.gpu; }

Handle Streams::submit(const Target& target, unsigned gpu, Command command) {
  if (target.graph != 0 || target.node != 0) return graphs_.place(target, {.command = std::move(command), .gpu = gpu});
  Stream& into = open_stream(target.stream, gpu);
  if (into.frontier.active()) {
    capture_node(into, std::move(command));
  } else {
    const bool blocks = blocking_launches_ && std::holds_alternative<KernelCommand>(command);
    client_.enqueue(into.id, std::move(command));
    if (blocks) client_.synchronize_stream(into.id);
  }
  return 0;
}

void Streams::synchronize(Handle stream, unsigned gpu) { client_.synchronize_stream(this->stream(stream, gpu).id); }

Answer Streams::serve(const Call<CreateStream>& call) {
  require(call.flags <= kNonBlocking);
  const StreamOptions options{
      .gpu = call.gpu, .priority = std::clamp(call.priority, kHighestPriority, 0), .blocking = call.flags == 0};
  return {streams_.add(Stream{client_.create_stream(options), options})};
}

Answer Streams::serve(const Call<DestroyStream>& call) {
  streams_.remove(call.stream);
  return {};
}

// The session's streams keep their priority, so a new one carries on from the old.
Answer Streams::serve(const Call<SetPriority>& call) {
  Stream& changed = stream(call.stream, call.gpu);
  const int priority = std::clamp(call.priority, kHighestPriority, 0);
  if (priority == changed.options.priority) return {};
  require(call.stream != 0);
  const EventId handover = client_.create_event();
  client_.enqueue(changed.id, RecordCommand{handover, RecordKind::marker});
  changed.options.priority = priority;
  changed.id = client_.create_stream(changed.options);
  client_.enqueue(changed.id, WaitCommand{handover});
  return {};
}

Answer Streams::serve(const Call<DescribeStream>& call) {
  const Stream& found = stream(call.stream, call.gpu);
  StreamFacts facts{found.options.blocking ? 0 : kNonBlocking, found.options.priority,
                    static_cast<int>(found.options.gpu), 0, 0};
  if (found.frontier.active()) {
    facts.capture_status = found.frontier.capture->invalidated ? 2 : 1;
    facts.capture_graph = found.frontier.capture->graph;
  }
  return Answer::of(facts);
}

Answer Streams::serve(const Call<AwaitStream>& call) {
  const Stream& found = open_stream(call.stream, call.gpu);
  if (found.frontier.active()) invalidate(*found.frontier.capture, Status::stream_capture_unsupported);
  if (call.poll) return {client_.poll_stream(found.id) ? 1U : 0U};
  client_.synchronize_stream(found.id);
  return {1};
}

Answer Streams::serve(const Call<SynchronizeDevice>& call) {
  forbid_captures(call.gpu, false, Status::stream_capture_unsupported);
  client_.synchronize_gpu(call.gpu);
  return {};
}

Answer Streams::serve(const Call<CreateEvent>& call) {
  return {events_.add(Event{.id = client_.create_event(), .gpu = call.gpu, .timing = call.timing})};
}

Answer Streams::serve(const Call<DestroyEvent>& call) {
  events_.remove(call.event);
  return {};
}

Answer Streams::serve(const Call<RecordEvent>& call) {
  Event& event = events_[call.event];
  const Stream& into = open_stream(call.stream, call.gpu);
  require(into.options.gpu == event.gpu, Status::invalid_resource_handle);
  event.frontier = into.frontier.active() ? into.frontier : Frontier{};
  if (into.frontier.active()) return {};
  event.recorded = true;
  client_.enqueue(into.id, RecordCommand{event.id, event.timing ? RecordKind::time_stamp : RecordKind::marker});
  return {};
}

Answer Streams::serve(const Call<WaitEvent>& call) {
  const Event& event = events_[call.event];
  Stream& waiting = open_stream(call.stream, call.gpu);
  if (event.frontier.active()) {
    if (call.stream == 0) invalidate(*event.frontier.capture, Status::stream_capture_implicit);
    join(waiting, event.frontier);
  } else if (!waiting.frontier.active()) {
    client_.enqueue(waiting.id, WaitCommand{event.id});
  } else if (event.recorded) {
    invalidate(*waiting.frontier.capture, Status::stream_capture_isolation);
  }
  return {};
}

Streams::Event& Streams::uncaptured_event(Handle handle) {
  Event& event = events_[handle];
  if (event.frontier.active()) invalidate(*event.frontier.capture, Status::captured_event);
  require(!event.frontier.capture);
  return event;
}

Answer Streams::serve(const Call<AwaitEvent>& call) {
  const Event& event = uncaptured_event(call.event);
  if (call.poll) return {client_.poll_event(event.id) ? 1U : 0U};
  client_.synchronize_event(event.id);
  return {1};
}

Answer Streams::serve(const Call<ElapsedTime>& call) {
  const Event& start = uncaptured_event(call.start);
  const Event& end = uncaptured_event(call.end);
  require(start.timing && end.timing && start.recorded && end.recorded && start.gpu == end.gpu,
          Status::invalid_resource_handle);
  for (const EventId id : {start.id, end.id}) {
    require(client_.event_time_ns(id) || client_.poll_event(id), Status::not_ready);
  }
  client_.note_machine_query("the time between events");
  require(client_.event_time_ns(start.id) && client_.event_time_ns(end.id), Status::invalid_resource_handle);
  return Answer::of(static_cast<float>(client_.time_between_ns(start.id, end.id) / 1e6));
}

Answer Streams::serve(const Call<HostCall>& call) {
  HostCommand command;
  const HostCall function = call;
  const Handle owed = call.told_of_faults ? callbacks_.add(gpu_of(call.target, call.gpu), function) : 0;
  if (call.function != 0) {
    command.call = [this, function, owed] {
      callbacks_.items().erase(owed);
      program_.call(function);
    };
  }
  return {submit(call.target, call.gpu, std::move(command))};
}

void Streams::fail_callbacks(unsigned gpu, Status status) {
  for (const auto& [handle, callback] : callbacks_.items()) {
    if (callback.first == gpu) program_.call(callback.second, status);
  }
  std::erase_if(callbacks_.items(), [&](const auto& entry) { return entry.second.first == gpu; });
}

Answer Streams::serve(const Call<PlaceEvent>& call) {
  Event& event = events_[call.event];
  if (call.waits) return {submit(call.target, call.gpu, WaitCommand{event.id})};
  event.recorded = true;
  event.frontier = {};
  return {submit(call.target, call.gpu, RecordCommand{event.id})};
}

void Streams::reset(unsigned gpu) {
  std::erase_if(streams_.items(), [&](const auto& entry) { return entry.second.options.gpu == gpu; });
  std::erase_if(events_.items(), [&](const auto& entry) { return entry.second.gpu == gpu; });
}

}  // namespace warpsim::cudart
