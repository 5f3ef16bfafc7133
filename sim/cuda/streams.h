// A program's streams and events. While a stream is being captured, its commands become nodes of a graph.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sim/cuda/graphs.h"
#include "sim/cuda/program.h"

namespace warpsim::cudart {

class Streams {
 public:
  Streams(Client& client, Program& program, Graphs& graphs);

  Answer serve(const Call<CreateStream>& call);
  Answer serve(const Call<DestroyStream>& call);
  Answer serve(const Call<SetPriority>& call);
  Answer serve(const Call<DescribeStream>& call);
  Answer serve(const Call<AwaitStream>& call);
  Answer serve(const Call<SynchronizeDevice>& call);
  Answer serve(const Call<CreateEvent>& call);
  Answer serve(const Call<DestroyEvent>& call);
  Answer serve(const Call<RecordEvent>& call);
  Answer serve(const Call<WaitEvent>& call);
  Answer serve(const Call<AwaitEvent>& call);
  Answer serve(const Call<ElapsedTime>& call);
  Answer serve(const Call<HostCall>& call);
  Answer serve(const Call<BeginCapture>& call);
  Answer serve(const Call<EndCapture>& call);
  Answer serve(const Call<BreakCapture>& call);
  Answer serve(const Call<CaptureFrontier>& call);
  Answer serve(const Call<PlaceEvent>& call);

  void set_blocking_launches(bool blocking) { blocking_launches_ = blocking; }
  // After a fault: calls those that were waiting on that GPU and want to be told.
  void fail_callbacks(unsigned gpu, Status status);
  // Destroys the GPU's streams and events.
  void reset(unsigned gpu);

  // In all of these, `gpu` says whose default stream is meant.
  // Returns the handle of the node, if the target is a graph.
  Handle submit(const Target& target, unsigned gpu, Command command);
  [[nodiscard]] bool goes_to_graph(const Target& target, unsigned gpu);
  [[nodiscard]] unsigned gpu_of(const Target& target, unsigned gpu);
  void synchronize(Handle stream, unsigned gpu);
  // The session's stream. Refused if it may not be given work now, or a graph.
  StreamId open(Handle stream, unsigned gpu) { return open_stream(stream, gpu).id; }
  StreamId open_for_graph(Handle stream, unsigned gpu);

 private:
  struct Capture {
    Handle graph = 0;
    Handle origin = 0;                   // the stream that began it
    std::optional<NodeId> first_node{};  // if the program gave the graph
    bool invalidated = false;
    bool ended = false;
  };
  // A point in a capture: the nodes that whatever comes next depends on.
  struct Frontier {
    std::shared_ptr<Capture> capture{};
    std::vector<NodeId> nodes{};
    [[nodiscard]] bool active() const { return capture && !capture->ended; }
  };
  struct Stream {
    StreamId id = 0;
    StreamOptions options{};
    Frontier frontier{};
  };
  struct Event {
    EventId id = 0;
    unsigned gpu = 0;
    bool timing = true;
    bool recorded = false;
    Frontier frontier{};  // if its latest record was captured
  };

  Stream& stream(Handle handle, unsigned gpu);
  // The same, for giving it work.
  Stream& open_stream(Handle handle, unsigned gpu);
  Event& uncaptured_event(Handle handle);
  [[noreturn]] static void invalidate(Capture& capture, Status status);
  void forbid_captures(unsigned gpu, bool only_blocking, Status status);
  void join(Stream& stream, const Frontier& point);
  void capture_node(Stream& stream, Command command);

  Client& client_;
  Program& program_;
  Graphs& graphs_;
  std::vector<Stream> default_streams_;
  HandleTable<Stream> streams_{0x100};  // above the handles that the runtime reserves
  HandleTable<Event> events_{1};
  HandleTable<std::pair<unsigned, HostCall>> callbacks_{1};  // with their GPUs
  unsigned captures_ = 0;
  bool blocking_launches_ = false;
};

}  // namespace warpsim::cudart
