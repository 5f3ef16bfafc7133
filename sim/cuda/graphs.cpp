#include "sim/cuda/graphs.h"

#include "traces/base/error.h"

namespace warpsim::cudart {
namespace {

bool have_same_shape(const CommandGraph& old, const CommandGraph& fresh) {
  if (old.size() != fresh.size()) return false;
  for (NodeId id = 0; id < old.size(); ++id) {
    const GraphNode& was = old.node(id);
    const GraphNode& is = fresh.node(id);
    if (old.predecessors(id) != fresh.predecessors(id) || was.command.index() != is.command.index() ||
        !was.child != !is.child || (was.child && !have_same_shape(*was.child, *is.child))) {
      return false;
    }
  }
  return true;
}

void take_commands(GraphInstance& instance, const CommandGraph& fresh) {
  for (NodeId id = 0; id < fresh.size(); ++id) {
    instance.graph().node(id).command = fresh.node(id).command;
    if (fresh.node(id).child) take_commands(instance.child(id), *fresh.node(id).child);
  }
}

void update_instance(GraphInstance& instance, const CommandGraph& fresh) {
  require(have_same_shape(instance.graph(), fresh), Status::graph_exec_update_failure);
  take_commands(instance, fresh);
}

}  // namespace

NodeId Graphs::id_of(Handle node) {
  require(graphs_[graph_of(node)].requests.contains(number_of(node)));
  return number_of(node);
}

Handle Graphs::clone(Handle original) {
  const Handle copy = graphs_.add(graphs_[original]);
  graphs_[copy].original = original;
  for (auto& [id, child] : graphs_[copy].children) child = clone(child);
  return copy;
}

void Graphs::destroy(Handle graph) {
  for (const auto& [id, child] : graphs_[graph].children) {
    if (graphs_.contains(child)) destroy(child);
  }
  graphs_.remove(graph);
}

Answer Graphs::serve(const Call<CreateGraph>& call) { return {call.copy_of == 0 ? create() : clone(call.copy_of)}; }

Answer Graphs::serve(const Call<DestroyGraph>& call) {
  if (call.graph >= kFirstInstance) {
    instances_.remove(call.graph);
  } else {
    destroy(call.graph);
  }
  return {};
}

NodeId Graphs::add(Handle graph, GraphNode node, std::span<const NodeId> after) {
  Graph& owner = graphs_[graph];
  const NodeId id = owner.nodes.add(std::move(node), after);
  owner.requests[id] = *request_;
  return id;
}

GraphInstance& Graphs::part_with(Handle instance, Handle node) {
  const auto& parts = instances_[instance].parts;
  const auto found = parts.find(graph_of(node));
  require(found != parts.end() && number_of(node) < found->second->graph().size());
  return *found->second;
}

Handle Graphs::place(const Target& target, GraphNode node) {
  if (target.node == 0) return node_handle(target.graph, add(target.graph, std::move(node), {}));
  GraphNode& old = target.graph == 0 ? graph(graph_of(target.node)).node(id_of(target.node))
                                     : part_with(target.graph, target.node).graph().node(number_of(target.node));
  require(old.command.index() == node.command.index());
  old.command = std::move(node.command);
  if (target.graph == 0) graphs_[graph_of(target.node)].requests[number_of(target.node)] = *request_;
  return target.node;
}

Answer Graphs::serve(const Call<PlaceChildGraph>& call) {
  const Target& target = call.target;
  if (target.node != 0) {
    GraphInstance& part = part_with(target.graph, target.node);
    require(part.graph().node(number_of(target.node)).child != nullptr);
    update_instance(part.child(number_of(target.node)), with_children(call.child));
    return {target.node};
  }
  Graph& owner = graphs_[target.graph];
  const Handle child = clone(call.child);
  const NodeId id = add(target.graph, {.gpu = call.gpu}, {});
  owner.children[id] = child;
  return {node_handle(target.graph, id)};
}

Answer Graphs::serve(const Call<AddDependency>& call) {
  require(graph_of(call.first) == graph_of(call.then) && call.first != call.then);
  graph(graph_of(call.first)).add_dependency(id_of(call.first), id_of(call.then));
  return {};
}

Answer Graphs::serve(const Call<RemoveDependency>& call) {
  require(graph_of(call.first) == graph_of(call.then));
  require(graph(graph_of(call.first)).remove_dependency(id_of(call.first), id_of(call.then)));
  return {};
}

Answer Graphs::serve(const Call<DestroyNode>& call) {
  const NodeId id = id_of(call.node);
  Graph& owner = graphs_[graph_of(call.node)];
  owner.nodes.clear(id);
  owner.requests.erase(id);
  if (const auto child = owner.children.extract(id)) destroy(child.mapped());
  return {};
}

// A child graph can be changed through its own handle until now.
CommandGraph Graphs::with_children(Handle handle) {
  CommandGraph whole = graph(handle);
  for (const auto& [id, child] : graphs_[handle].children)
    whole.node(id).child = std::make_shared<const CommandGraph>(with_children(child));
  return whole;
}

void Graphs::note_parts(Instance& instance, Handle graph, GraphInstance& part) {
  instance.parts[graph] = &part;
  for (const auto& [id, child] : graphs_[graph].children) note_parts(instance, child, part.child(id));
}

Answer Graphs::serve(const Call<Instantiate>& call) {
  try {
    Instance made{std::make_unique<GraphInstance>(client_, with_children(call.graph)), {}, call.frees_on_launch};
    note_parts(made, call.graph, *made.whole);
    return {instances_.add(std::move(made))};
  } catch (const InputError& cycle) {
    throw Refusal(Status::invalid_value, cycle.what());
  }
}

Answer Graphs::serve(const Call<UpdateInstance>& call) {
  update_instance(instance(call.instance), with_children(call.graph));
  return {};
}

Answer Graphs::serve(const Call<EnableNode>& call) {
  GraphNode& node = part_with(call.instance, call.node).graph().node(number_of(call.node));
  require(std::holds_alternative<KernelCommand>(node.command) || std::holds_alternative<CopyCommand>(node.command));
  if (call.set) node.enabled = call.enabled;
  return {node.enabled ? 1U : 0U};
}

}  // namespace warpsim::cudart
