#include "traces/ptx/reconvergence.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "traces/ptx/graph.h"

namespace warpsim::ptx {
namespace {

// An edge after which lanes run on their own to the end of the thread.
struct SideExit {
  std::uint64_t weight = 0;  // instructions on that path
  Node from = 0, to = 0;
};

class FlowGraph {
 public:
  FlowGraph(const Function& function, std::span<const Segment> segments, std::uint32_t entry)
      : function_(function), segments_(segments), end_(static_cast<Node>(segments.size())), graph_(end_ + 1) {
    for (Node node = 0; node < end_; ++node) {
      std::vector<Node>& successors = graph_[node];
      if (segments[node].next != kNoSegment) successors.push_back(segments[node].next - entry);
      for (const std::uint32_t target : segments[node].targets) successors.push_back(target - entry);
      if (ends_thread(node) || last(node).opcode == "ret") successors.push_back(end_);
      std::sort(successors.begin(), successors.end());
      successors.erase(std::unique(successors.begin(), successors.end()), successors.end());
    }
  }

  // The lightest go first, and one way out always stays: that is the main path.
  void drop_side_exits() {
    std::vector<SideExit> exits = side_exits();
    std::sort(exits.begin(), exits.end(), [](const SideExit& left, const SideExit& right) {
      return std::tie(left.weight, left.from, left.to) < std::tie(right.weight, right.from, right.to);
    });
    for (const SideExit& exit : exits) {
      std::erase(graph_[exit.from], exit.to);
      if (!reaches_end(exit.from)) graph_[exit.from].push_back(exit.to);
    }
  }

  // Gives each endless loop a way out at its last segment, so that branches within it have meeting points.
  void open_endless_loops() {
    for (Node node = end_; node-- > 0;) {
      const auto leads_back = [&](Node successor) { return successor <= node; };
      if (std::any_of(graph_[node].begin(), graph_[node].end(), leads_back) && !reaches_end(node)) {
        graph_[node].push_back(end_);
      }
    }
  }

  [[nodiscard]] std::vector<Node> post_dominators() const { return immediate_dominators(reversed(graph_), end_); }

 private:
  [[nodiscard]] const Instruction& last(Node node) const { return function_.instructions[segments_[node].end - 1]; }
  [[nodiscard]] std::uint32_t length(Node node) const { return segments_[node].end - segments_[node].first; }

  [[nodiscard]] bool ends_thread(Node node) const {
    const std::string& opcode = last(node).opcode;
    return opcode == "exit" || opcode == "trap" || (opcode == "ret" && function_.is_kernel);
  }

  // Whether lanes end at once on taking the edge.
  [[nodiscard]] bool ends_at_once(Node from, Node to) const {
    return to == end_ ? ends_thread(from) : length(to) == 1 && ends_thread(to) && !last(to).guard;
  }

  [[nodiscard]] std::vector<SideExit> side_exits() const {
    const std::vector<Node> dominator = immediate_dominators(graph_, 0);
    const std::vector<Node> order = reverse_postorder(graph_, 0);
    std::vector<std::uint64_t> weight(graph_.size());  // of all that a node dominates
    std::vector<bool> rejoins(graph_.size());          // some of that leads to code that others reach too
    for (auto& node : std::views::reverse(order)) {
      if (node == end_ || node == 0) continue;
      weight[node] += length(node);
      weight[dominator[node]] += weight[node];
      for (const Node successor : graph_[node]) {
        if (ends_at_once(node, successor)) continue;
        const Node stop = successor == end_ ? kNoNode : dominator[successor];
        for (Node up = node; up != stop && up != successor; up = dominator[up]) rejoins[up] = true;
      }
    }
    std::vector<SideExit> exits;
    for (const Node node : order) {
      if (graph_[node].size() < 2) continue;
      for (const Node successor : graph_[node]) {
        if (ends_at_once(node, successor)) {
          exits.push_back({0, node, successor});
        } else if (successor != end_ && dominator[successor] == node && !rejoins[successor] &&
                   !joins_paths_from(node, successor)) {
          exits.push_back({weight[successor], node, successor});
        }
      }
    }
    return exits;
  }

  // Whether the branch's other side can get to `successor` too, without passing the branch again.
  [[nodiscard]] bool joins_paths_from(Node branch, Node successor) const {
    std::vector<Node> others = graph_[branch];
    std::erase(others, successor);
    return reaches(std::move(others), successor, branch);
  }

  [[nodiscard]] bool reaches_end(Node start) const { return reaches({start}, end_, kNoNode); }

  [[nodiscard]] bool reaches(std::vector<Node> open, Node goal, Node avoided) const {
    std::vector<bool> seen(graph_.size());
    while (!open.empty()) {
      const Node node = open.back();
      open.pop_back();
      if (node == goal) return true;
      if (node == avoided || seen[node]) continue;
      seen[node] = true;
      open.insert(open.end(), graph_[node].begin(), graph_[node].end());
    }
    return false;
  }

  const Function& function_;
  std::span<const Segment> segments_;
  Node end_;
  Graph graph_;
};

}  // namespace

void find_reconvergence(const Function& function, std::span<Segment> segments, std::uint32_t entry) {
  FlowGraph graph(function, segments, entry);
  graph.drop_side_exits();
  graph.open_endless_loops();
  const std::vector<Node> meeting = graph.post_dominators();
  for (Node node = 0; node < segments.size(); ++node) {
    if (meeting[node] < segments.size()) segments[node].reconvergence = entry + meeting[node];
  }
}

}  // namespace warpsim::ptx
