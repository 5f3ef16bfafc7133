// A program's graphs, and the executable graphs made from them.
#pragma once

#include <set>

#include "sim/cuda/call.h"
#include "sim/session/graph.h"

namespace warpsim::cudart {

class Graphs {
 public:
  explicit Graphs(Client& client) : client_(client) {}

  Answer serve(const Call<CreateGraph>& call);
  Answer serve(const Call<DestroyGraph>& call);
  Answer serve(const Call<AddDependency>& call);
  Answer serve(const Call<RemoveDependency>& call);
  Answer serve(const Call<PlaceChildGraph>& call);
  Answer serve(const Call<DestroyNode>& call);
  Answer serve(const Call<Instantiate>& call);
  Answer serve(const Call<UpdateInstance>& call);
  Answer serve(const Call<EnableNode>& call);
  // graph_queries.cpp
  Answer serve(const Call<ListNodes>& call);
  Answer serve(const Call<ListEdges>& call);
  Answer serve(const Call<DescribeNode>& call);
  Answer serve(const Call<FindChildGraph>& call);
  Answer serve(const Call<FindInClone>& call);

  // A node keeps the request that made it, so that the program can read its parameters back.
  void serving(const Message& request) { request_ = &request; }

  Handle create() { return graphs_.add(); }
  void destroy(Handle graph);
  CommandGraph& graph(Handle handle) { return graphs_[handle].nodes; }
  GraphInstance& instance(Handle handle) { return *instances_[handle].whole; }
  [[nodiscard]] bool frees_on_launch(Handle instance) { return instances_[instance].frees_on_launch; }
  NodeId add(Handle graph, GraphNode node, std::span<const NodeId> after);
  // Adds the node, or replaces the command of the one that the target names. Returns its handle.
  Handle place(const Target& target, GraphNode node);

  // A node's handle is its graph's, and its number there.
  static Handle node_handle(Handle graph, NodeId node) { return graph << kNodeBits | node; }
  static Handle graph_of(Handle node) { return node >> kNodeBits; }
  // Refused unless the graph still has the node.
  NodeId id_of(Handle node);

 private:
  static constexpr unsigned kNodeBits = 32;
  static constexpr Handle kFirstInstance = Handle{1} << 31;

  struct Graph {
    CommandGraph nodes;
    std::map<NodeId, Message> requests;  // a node that was destroyed has none
    std::map<NodeId, Handle> children;
    Handle original = 0;  // of a clone
  };
  struct Instance {
    std::unique_ptr<GraphInstance> whole;
    std::map<Handle, GraphInstance*> parts;  // by the graph or child graph that each was made from
    bool frees_on_launch = false;
  };

  static NodeId number_of(Handle node) { return node & ((Handle{1} << kNodeBits) - 1); }
  Handle clone(Handle original);
  CommandGraph with_children(Handle handle);
  void note_parts(Instance& instance, Handle graph, GraphInstance& part);
  GraphInstance& part_with(Handle instance, Handle node);

  Client& client_;
  const Message* request_ = nullptr;
  HandleTable<Graph> graphs_{1, Status::invalid_value};
  HandleTable<Instance> instances_{kFirstInstance, Status::invalid_value};
};

}  // namespace warpsim::cudart
