// The part of Streams that captures commands into graphs.
#include <algorithm>

#include "sim/cuda/streams.h"

namespace warpsim::cudart {

void Streams::invalidate(Capture& capture, Status status) {
  capture.invalidated = true;
  throw Refusal(status);
}

void Streams::forbid_captures(unsigned gpu, bool only_blocking, Status status) {
  if (captures_ == 0) return;
  for (auto& [handle, other] : streams_.items()) {
    if (other.frontier.active() && other.options.gpu == gpu && (other.options.blocking || !only_blocking)) {
      invalidate(*other.frontier.capture, status);
    }
  }
}

void Streams::capture_node(Stream& stream, Command command) {
  GraphNode node{std::move(command), stream.options.gpu, stream.options.priority};
  stream.frontier.nodes = {graphs_.add(stream.frontier.capture->graph, std::move(node), stream.frontier.nodes)};
}

void Streams::join(Stream& stream, const Frontier& point) {
  if (!stream.frontier.active()) {
    stream.frontier = point;
    return;
  }
  if (stream.frontier.capture != point.capture) {
    point.capture->invalidated = true;
    invalidate(*stream.frontier.capture, Status::stream_capture_merge);
  }
  std::vector<NodeId>& nodes = stream.frontier.nodes;
  for (const NodeId node : point.nodes) {
    if (std::ranges::find(nodes, node) == nodes.end()) nodes.push_back(node);
  }
}

Answer Streams::serve(const Call<BeginCapture>& call) {
  require(call.stream != 0, Status::stream_capture_unsupported);
  Stream& origin = streams_[call.stream];
  require(!origin.frontier.active(), Status::illegal_state);
  origin.frontier = {
      std::make_shared<Capture>(call.graph == 0 ? Capture{graphs_.create(), call.stream}
                                                : Capture{call.graph, call.stream, graphs_.graph(call.graph).size()})};
  ++captures_;
  return {};
}

Answer Streams::serve(const Call<EndCapture>& call) {
  const Frontier& end = stream(call.stream, call.gpu).frontier;
  require(end.active(), Status::illegal_state);
  Capture& capture = *end.capture;
  require(capture.origin == call.stream, Status::stream_capture_unmatched);
  capture.ended = true;
  --captures_;

  // Every branch must have been joined back into the stream that began the capture.
  const CommandGraph& graph = graphs_.graph(capture.graph);
  Status status = capture.invalidated ? Status::stream_capture_invalidated : Status::success;
  for (NodeId node = capture.first_node.value_or(0); node < graph.size() && status == Status::success; ++node) {
    if (graph.is_leaf(node) && std::ranges::find(end.nodes, node) == end.nodes.end()) {
      status = Status::stream_capture_unjoined;
    }
  }
  if (status == Status::success) return {capture.graph};
  if (!capture.first_node) graphs_.destroy(capture.graph);
  throw Refusal(status);
}

Answer Streams::serve(const Call<BreakCapture>& call) {
  if (!streams_.contains(call.stream) || !streams_[call.stream].frontier.active()) return {};
  streams_[call.stream].frontier.capture->invalidated = true;
  throw Refusal(Status::stream_capture_unsupported,
                "memory was allocated or freed while a stream was being captured, which breaks the capture; do that "
                "before it, or use cudaMallocAsync or cudaStreamCaptureModeRelaxed");
}

Answer Streams::serve(const Call<CaptureFrontier>& call) {
  Stream& capturing = stream(call.stream, call.gpu);
  require(capturing.frontier.active(), Status::illegal_state);
  const Handle graph = capturing.frontier.capture->graph;
  Frontier added{capturing.frontier.capture};
  for (Bytes rest = call.payload; rest.size() >= sizeof(Handle); rest = rest.subspan(sizeof(Handle))) {
    const auto node = from_bytes<Handle>(rest);
    require(Graphs::graph_of(node) == graph);
    added.nodes.push_back(graphs_.id_of(node));
  }
  if (call.replaces) capturing.frontier.nodes.clear();
  join(capturing, added);
  std::vector<Handle> nodes;
  for (const NodeId id : capturing.frontier.nodes) nodes.push_back(Graphs::node_handle(graph, id));
  return Answer::list(nodes);
}

StreamId Streams::open_for_graph(Handle stream, unsigned gpu) {
  const Stream& into = open_stream(stream, gpu);
  if (into.frontier.active()) invalidate(*into.frontier.capture, Status::stream_capture_unsupported);
  return into.id;
}

}  // namespace warpsim::cudart
