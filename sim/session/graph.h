// Commands with dependencies between them, built once and launched many times.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "sim/session/client.h"

namespace warpsim {

using NodeId = std::size_t;  // from 0, in the order of adding

class CommandGraph;

struct GraphNode {
  Command command = HostCommand{};
  unsigned gpu = 0;
  int priority = 0;
  std::shared_ptr<const CommandGraph> child{};  // runs in place of the command
  bool enabled = true;                          // otherwise it only keeps its place in the order
};

class CommandGraph {
 public:
  CommandGraph();
  CommandGraph(const CommandGraph& other);
  CommandGraph& operator=(const CommandGraph&) = delete;
  ~CommandGraph();

  NodeId add(GraphNode node, std::span<const NodeId> after);
  void add_dependency(NodeId first, NodeId then);
  // False if there was none.
  bool remove_dependency(NodeId first, NodeId then);
  // Leaves it empty and without dependencies, so that the others keep their numbers.
  void clear(NodeId id);

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] GraphNode& node(NodeId id);
  [[nodiscard]] const GraphNode& node(NodeId id) const;
  [[nodiscard]] std::vector<NodeId> predecessors(NodeId id) const;
  [[nodiscard]] bool is_leaf(NodeId id) const;
  // Each node after its predecessors, and otherwise in the order of adding. Throws InputError if there is a cycle.
  [[nodiscard]] std::vector<NodeId> order() const;

 private:
  struct Dag;
  std::unique_ptr<Dag> dag_;
};

// A copy of a graph, cut into chains. Each chain gets a stream of its own, and events join them.
class GraphInstance {
 public:
  GraphInstance(Client& client, const CommandGraph& graph);

  // The graph runs after what is in the stream, and before what follows.
  void launch(StreamId stream);
  // Commands may be replaced; the shape must stay.
  [[nodiscard]] CommandGraph& graph() { return graph_; }
  // Of a node that has one.
  [[nodiscard]] GraphInstance& child(NodeId node) { return *children_.at(node); }

 private:
  struct Placed {
    NodeId node = 0;
    StreamId stream = 0;
    std::vector<EventId> awaits;
  };

  EventId event_after(NodeId node);

  Client& client_;
  CommandGraph graph_;
  EventId begun_, ended_;
  StreamId trunk_;
  std::vector<Placed> plan_;
  std::vector<std::optional<EventId>> events_;  // by node, where another chain waits for it
  std::vector<EventId> leaves_;
  std::map<NodeId, std::unique_ptr<GraphInstance>> children_;
};

}  // namespace warpsim
