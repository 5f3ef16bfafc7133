#include "sim/session/graph.h"

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/reverse_graph.hpp>
#include <boost/graph/topological_sort.hpp>

#include <algorithm>
#include <iterator>

#include "traces/base/error.h"

namespace warpsim {

struct CommandGraph::Dag : boost::adjacency_list<boost::vecS, boost::vecS, boost::bidirectionalS, GraphNode> {
  adjacency_list& edges() { return *this; }
};

CommandGraph::CommandGraph() : dag_(std::make_unique<Dag>()) {}
CommandGraph::CommandGraph(const CommandGraph& other) : dag_(std::make_unique<Dag>(*other.dag_)) {}
CommandGraph::~CommandGraph() = default;

NodeId CommandGraph::add(GraphNode node, std::span<const NodeId> after) {
  const NodeId id = boost::add_vertex(dag_->edges());
  this->node(id) = std::move(node);
  for (const NodeId first : after) add_dependency(first, id);
  return id;
}

void CommandGraph::add_dependency(NodeId first, NodeId then) {
  if (!boost::edge(first, then, dag_->edges()).second) boost::add_edge(first, then, dag_->edges());
}

bool CommandGraph::remove_dependency(NodeId first, NodeId then) {
  const bool existed = boost::edge(first, then, dag_->edges()).second;
  boost::remove_edge(first, then, dag_->edges());
  return existed;
}

void CommandGraph::clear(NodeId id) {
  boost::clear_vertex(id, dag_->edges());
  node(id) = {};
}

std::size_t CommandGraph::size() const { return boost::num_vertices(dag_->edges()); }
GraphNode& CommandGraph::node(NodeId id) { return dag_->edges()[id]; }
const GraphNode& CommandGraph::node(NodeId id) const { return dag_->edges()[id]; }
bool CommandGraph::is_leaf(NodeId id) const { return boost::out_degree(id, dag_->edges()) == 0; }

std::vector<NodeId> CommandGraph::predecessors(NodeId id) const {
  const auto [begin, end] = boost::inv_adjacent_vertices(id, dag_->edges());
  return {begin, end};
}

std::vector<NodeId> CommandGraph::order() const {
  // The sort gives sinks first, so sorting the reversed graph gives sources first.
  std::vector<NodeId> nodes;
  std::vector<boost::default_color_type> colours(size());
  try {
    auto reversed = boost::make_reverse_graph(dag_->edges());
    boost::topological_sort(reversed, std::back_inserter(nodes), boost::color_map(colours.data()));
  } catch (const boost::not_a_dag&) {
    throw InputError("the graph's dependencies form a cycle");
  }
  return nodes;
}

GraphInstance::GraphInstance(Client& client, const CommandGraph& graph)
    : client_(client),
      graph_(graph),
      begun_(client.create_event()),
      ended_(client.create_event()),
      trunk_(client.create_stream({.blocking = false, .graph_branch = true})),
      events_(graph.size()) {
  std::vector<StreamId> stream_of(graph_.size());
  std::vector<bool> continued(graph_.size());
  for (const NodeId id : graph_.order()) {
    const GraphNode& node = graph_.node(id);
    const std::vector<NodeId> before = graph_.predecessors(id);
    const auto chain = std::ranges::find_if(before, [&](NodeId other) {
      return !continued[other] && graph_.node(other).gpu == node.gpu && graph_.node(other).priority == node.priority;
    });
    if (node.child) children_[id] = std::make_unique<GraphInstance>(client, *node.child);
    Placed placed{.node = id};
    if (chain == before.end()) {
      placed.stream =
          client_.create_stream({.gpu = node.gpu, .priority = node.priority, .blocking = false, .graph_branch = true});
    } else {
      placed.stream = stream_of[*chain];
      continued[*chain] = true;
    }
    stream_of[id] = placed.stream;
    if (before.empty()) placed.awaits.push_back(begun_);
    for (const NodeId other : before) {
      if (stream_of[other] != placed.stream) placed.awaits.push_back(event_after(other));
    }
    if (graph_.is_leaf(id)) leaves_.push_back(event_after(id));
    plan_.push_back(std::move(placed));
  }
}

EventId GraphInstance::event_after(NodeId node) {
  std::optional<EventId>& event = events_[node];
  if (!event) event = client_.create_event();
  return *event;
}

void GraphInstance::launch(StreamId stream) {
  // Going through the trunk keeps two launches of one instance apart, whichever streams they are in.
  client_.enqueue(stream, RecordCommand{begun_, RecordKind::graph_start});
  client_.enqueue(trunk_, WaitCommand{begun_});
  client_.enqueue(trunk_, RecordCommand{begun_});
  for (const Placed& placed : plan_) {
    for (const EventId event : placed.awaits) client_.enqueue(placed.stream, WaitCommand{event});
    const GraphNode& node = graph_.node(placed.node);
    if (node.child) {
      child(placed.node).launch(placed.stream);
    } else if (node.enabled) {
      client_.enqueue(placed.stream, node.command);
    }
    if (const auto& event = events_[placed.node]) client_.enqueue(placed.stream, RecordCommand{*event});
  }
  for (const EventId leaf : leaves_) client_.enqueue(trunk_, WaitCommand{leaf});
  client_.enqueue(trunk_, RecordCommand{ended_});
  client_.enqueue(stream, WaitCommand{ended_});
}

}  // namespace warpsim
