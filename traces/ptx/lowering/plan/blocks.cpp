// Groups segments into the machine's basic blocks.
#include <algorithm>

#include "traces/ptx/lowering/passes.h"
#include "traces/ptx/lowering/plan/cost.h"
#include "traces/ptx/segments.h"

namespace warpsim::ptx::lowering {
namespace {

// The longest side of a branch that ptxas predicates, in machine instructions. It goes further for the sake of a load.
constexpr unsigned kLongestArm = 7, kLongestLoadingArm = 20;
constexpr std::size_t kMostSlots = 200;  // Op::visit is a byte

class Planner {
 public:
  explicit Planner(Body& body) : body_(body), entry_(body.program->entry_segment[body.function_index]) {
    const std::vector<Segment>& segments = body.program->segments;
    for (std::uint32_t index = entry_; index < segments.size() && segments[index].function == body.function_index;
         ++index) {
      blocks_.emplace_back().slots.push_back({.segment = index});
    }
  }

  void plan() {
    link();
    for (bool changed = true; changed;) {
      changed = false;
      for (Node node = static_cast<Node>(blocks_.size()); node-- > 0;) {
        while (entries_[node] > 0 && (extend(node) || predicate(node))) changed = true;
      }
    }
    compact();
  }

 private:
  [[nodiscard]] const Segment& segment_of(Node node) const { return body_.program->segments[entry_ + node]; }

  [[nodiscard]] const Instruction* sole_instruction(Node node) const {
    const Segment& segment = segment_of(node);
    const Instruction& first = body_.function->instructions[segment.first];
    return segment.end - segment.first == 1 && !first.guard ? &first : nullptr;
  }

  // Looks through segments that only jump: laid out well, they are no instruction.
  [[nodiscard]] Node destination(std::uint32_t segment) const {
    constexpr unsigned kMostJumps = 8;
    Node node = segment - entry_;
    for (unsigned jumps = 0; jumps < kMostJumps; ++jumps) {
      const Instruction* only = sole_instruction(node);
      if (only == nullptr || only->opcode != "bra") return node;
      node = segment_of(node).targets.front() - entry_;
    }
    return segment - entry_;
  }

  void link() {
    Graph graph;
    for (Node node = 0; node < blocks_.size(); ++node) {
      const Segment& segment = segment_of(node);
      Block& block = blocks_[node];
      std::vector<std::uint32_t> ways = segment.targets;
      if (segment.next != kNoSegment) ways.insert(ways.begin(), segment.next);
      for (const std::uint32_t way : ways) {
        const Node successor = destination(way);
        if (std::count(block.successors.begin(), block.successors.end(), successor) == 0) {
          block.successors.push_back(successor);
        }
      }
      const Instruction& last = body_.closing(block.slots.front());
      const Instruction* only = sole_instruction(node);
      block.branches = last.opcode == "bra" ? block.successors.size() > 1 : leaves_block(last);
      block.is_exit =
          only != nullptr && (only->opcode == "exit" || (only->opcode == "ret" && body_.function->is_kernel));
      if (segment.reconvergence != kNoSegment) block.meeting = destination(segment.reconvergence);
      graph.push_back(block.successors);
    }
    entries_.resize(blocks_.size());
    entries_.front() = 1;
    for (const Node node : reverse_postorder(graph, 0)) {
      for (const Node successor : graph[node]) ++entries_[successor];
    }
  }

  [[nodiscard]] bool has_room(Node node, std::size_t more) const {
    return blocks_[node].slots.size() + more <= kMostSlots;
  }

  // Takes in a successor that nothing else leads to.
  bool extend(Node node) {
    Block& block = blocks_[node];
    if (block.branches || block.successors.size() != 1) return false;
    const Node next = block.successors.front();
    if (next == node || entries_[next] != 1 || !has_room(node, blocks_[next].slots.size())) return false;
    absorb(block, next, kNoSlot, false);
    block.successors = blocks_[next].successors;
    block.branches = blocks_[next].branches;
    block.meeting = blocks_[next].meeting;
    return true;
  }

  void absorb(Block& block, Node other, std::uint16_t guard, bool inverted) {
    const auto base = static_cast<std::uint16_t>(block.slots.size());
    for (Slot slot : blocks_[other].slots) {
      if (slot.is_predicated()) {
        slot.guarded_by = static_cast<std::uint16_t>(slot.guarded_by + base);
      } else {
        slot.guarded_by = guard;
        slot.inverted = inverted;
      }
      block.slots.push_back(slot);
    }
    entries_[other] = 0;
  }

  // Where a side of a branch leads if it can be predicated.
  [[nodiscard]] Node end_of_arm(Node arm) const {
    const Block& block = blocks_[arm];
    if (entries_[arm] != 1 || block.branches || block.successors.size() != 1) return kNoNode;
    if (blocks_[block.successors.front()].is_exit) return kNoNode;
    const CodeSize size = size_of(body_, block.slots);
    const bool is_short = size.instructions <= (size.global_loads > 0 ? kLongestLoadingArm : kLongestArm);
    return size.is_straight && size.is_lane_wise && is_short ? block.successors.front() : kNoNode;
  }

  bool predicate(Node node) {
    Block& block = blocks_[node];
    if (!body_.optimized || block.successors.size() != 2 || body_.closing(block.slots.back()).opcode != "bra") {
      return false;
    }
    const Node first = block.successors[0];
    const Node second = block.successors[1];
    const Node first_end = end_of_arm(first);
    const Node second_end = end_of_arm(second);
    if (first_end == second) return predicate_arms(node, {first}, second);
    if (second_end == first) return predicate_arms(node, {second}, first);
    return first_end != kNoNode && first_end == second_end && predicate_arms(node, {first, second}, first_end);
  }

  bool predicate_arms(Node node, std::initializer_list<Node> arms, Node join) {
    std::size_t slots = 0;
    for (const Node arm : arms) slots += blocks_[arm].slots.size();
    if (!has_room(node, slots)) return false;
    Block& block = blocks_[node];
    const auto guard = static_cast<std::uint16_t>(block.slots.size() - 1);
    for (const Node arm : arms) absorb(block, arm, guard, arm == block.successors.front());
    --entries_[join];
    block.successors = {join};
    block.branches = false;
    return true;
  }

  void compact() {
    std::vector<Node> renamed(blocks_.size(), kNoNode);
    for (Node node = 0; node < blocks_.size(); ++node) {
      if (entries_[node] == 0) continue;
      renamed[node] = static_cast<Node>(body_.blocks.size());
      body_.blocks.push_back(std::move(blocks_[node]));
    }
    for (Block& block : body_.blocks) {
      for (Node& successor : block.successors) successor = renamed[successor];
      if (block.meeting != kNoNode) block.meeting = renamed[block.meeting];
    }
    body_.analyse_flow();
  }

  Body& body_;
  std::uint32_t entry_;
  std::vector<Block> blocks_;      // one for each segment at first
  std::vector<unsigned> entries_;  // ways into each block; 0 once it is part of another, or if it is never reached
};

}  // namespace

void plan_blocks(Body& body) { Planner(body).plan(); }

}  // namespace warpsim::ptx::lowering
