#include "tools/cudart/client/capture.h"

#include <cuda_runtime_api.h>

#include <map>
#include <thread>

struct cudaGraphEdgeData_st;  // which the earliest headers lack

namespace warpsim::cudart {
namespace {

struct OpenCapture {
  cudaStreamCaptureMode mode;
  std::thread::id thread = std::this_thread::get_id();
};

// By the stream that began each.
std::map<Handle, OpenCapture>& open_captures() {
  static auto* const kCaptures = new std::map<Handle, OpenCapture>;
  return *kCaptures;
}

thread_local cudaStreamCaptureMode own_capture_mode = cudaStreamCaptureModeGlobal;

void begin_capture(cudaStream_t stream, cudaGraph_t graph, cudaStreamCaptureMode mode) {
  require(static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed);
  ask(BeginCapture{stream_handle(stream), number_of(graph)});
  open_captures()[stream_handle(stream)] = {mode};
}

Message change_frontier(cudaStream_t stream, const cudaGraphNode_t* nodes, std::size_t count, bool replaces) {
  require(count == 0 || nodes != nullptr);
  return ask(CaptureFrontier{stream_handle(stream), replaces}, std::as_bytes(std::span(nodes, count)));
}

}  // namespace

void forbid_during_capture() {
  if (own_capture_mode == cudaStreamCaptureModeRelaxed) return;
  for (const auto& [stream, capture] : open_captures()) {
    const bool forbids =
        capture.thread == std::this_thread::get_id()
            ? capture.mode != cudaStreamCaptureModeRelaxed
            : capture.mode == cudaStreamCaptureModeGlobal && own_capture_mode == cudaStreamCaptureModeGlobal;
    if (forbids) ask(BreakCapture{stream});
  }
}

cudaError_t get_capture_info(cudaStream_t stream, cudaStreamCaptureStatus* status, unsigned long long* id,
                             cudaGraph_t* graph, const cudaGraphNode_t** nodes, const void** edge_data,
                             std::size_t* count) {
  return api([&] {
    const auto facts = ask_for<StreamFacts>(DescribeStream{stream_handle(stream)});
    at(status) = static_cast<cudaStreamCaptureStatus>(facts.capture_status);
    if (id != nullptr) *id = facts.capture_graph;
    if (graph != nullptr) *graph = pointer_to<cudaGraph_t>(facts.capture_graph);
    if (facts.capture_graph == 0 || (nodes == nullptr && count == nullptr)) return;
    // The program may use the lists until its next call on the stream.
    static auto* const kLists =
        new std::map<Handle, std::pair<std::vector<cudaGraphNode_t>, std::vector<std::uint64_t>>>;
    auto& [frontier, zeros] = (*kLists)[stream_handle(stream)];
    frontier = items_in<cudaGraphNode_t>(change_frontier(stream, nullptr, 0, false));
    zeros.resize(frontier.size());
    if (nodes != nullptr) *nodes = frontier.data();
    if (edge_data != nullptr) *edge_data = zeros.data();
    if (count != nullptr) *count = frontier.size();
  });
}

cudaError_t update_capture(cudaStream_t stream, const cudaGraphNode_t* nodes, std::size_t count, unsigned flags) {
  return api([&] {
    require(flags <= cudaStreamSetCaptureDependencies);
    change_frontier(stream, nodes, count, flags == cudaStreamSetCaptureDependencies);
  });
}

extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return api([&] { begin_capture(stream, nullptr, mode); });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph, const cudaGraphNode_t* after,
                                          const cudaGraphEdgeData_st* /*edge_data*/, std::size_t count,
                                          cudaStreamCaptureMode mode) {
  return api([&] {
    require(graph != nullptr);
    begin_capture(stream, graph, mode);
    change_frontier(stream, after, count, true);
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return api([&] { std::swap(at(mode), own_capture_mode); });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return api([&] {
    if (graph != nullptr) *graph = nullptr;
    open_captures().erase(stream_handle(stream));
    const Handle made = ask(EndCapture{stream_handle(stream)}).value;
    if (graph != nullptr) *graph = pointer_to<cudaGraph_t>(made);
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return get_capture_info(stream, status, nullptr, nullptr, nullptr, nullptr, nullptr);
}
}

}  // namespace warpsim::cudart
