// The assembler's own loop unrolling, which comes on top of the compiler's.
#include <algorithm>
#include <optional>
#include <ranges>

#include "traces/ptx/lowering/passes.h"
#include "traces/ptx/lowering/plan/cost.h"

namespace warpsim::ptx::lowering {
namespace {

// The limits of ptxas 13, in machine instructions, found by assembling loops of growing size.
constexpr unsigned kLongestOpenLoop = 20, kLongestLoadingLoop = 48;  // when the trip count is not known
constexpr unsigned kLongestCountedLoop = 84;                         // when it is; a global load counts twice
constexpr unsigned kPartialBudget = 340, kFullBudget = 370, kFreePerTrip = 15, kLongestFullUnroll = 1600;
constexpr unsigned kMostCopies = 128;

using Kind = Operand::Kind;

// A loop that is one block, whose branch tests a register that grows by a constant.
class CountedLoop {
 public:
  CountedLoop(const Body& body, Node node) : body_(body), node_(node), code_(code_of(body, body.blocks[node])) {
    const Instruction* test = code_.back().guard ? sole_writer(*code_.back().guard) : nullptr;
    if (test == nullptr || test->opcode != "setp" || test->operands.size() != 3 || is_float(test->type())) return;
    for (const unsigned side : {1U, 2U}) {
      const Instruction* step = sole_writer(test->operands[side]);
      if (step != nullptr && is_step(*step) && !is_written(test->operands[3 - side])) {
        step_ = step;
        bound_ = &test->operands[3 - side];
      }
    }
  }

  // The step must be taken on every trip.
  [[nodiscard]] bool is_counted() const {
    return step_ != nullptr && std::ranges::none_of(body_.blocks[node_].slots, [&](const Slot& slot) {
             const std::span<const Instruction> code = instructions_of(body_, slot);
             return slot.is_predicated() && step_ >= code.data() && step_ < code.data() + code.size();
           });
  }
  [[nodiscard]] bool may_unroll() const {
    return std::none_of(code_.begin(), code_.end(), [](const Instruction& in) { return in.no_unroll; });
  }

  [[nodiscard]] std::optional<std::uint64_t> trips() const {
    const std::optional<std::int64_t> start = literal_on_entry(step_->operands[0]);
    const std::optional<std::int64_t> bound = literal_on_entry(*bound_);
    const auto stride = static_cast<std::int32_t>(step_->operands[2].value);
    if (!start || !bound || stride == 0) return std::nullopt;
    const std::int64_t distance = std::int64_t{static_cast<std::int32_t>(*bound)} - static_cast<std::int32_t>(*start);
    const std::int64_t count = (distance + stride - (stride > 0 ? 1 : -1)) / stride;
    return count > 0 ? std::optional(static_cast<std::uint64_t>(count)) : std::nullopt;
  }

 private:
  // The block's segments must follow each other in the text.
  static std::span<const Instruction> code_of(const Body& body, const Block& block) {
    const std::span<const Instruction> first = instructions_of(body, block.slots.front());
    const std::span<const Instruction> last = instructions_of(body, block.slots.back());
    return {first.data(), last.data() + last.size()};
  }

  static bool writes(const Instruction& instruction, const Operand& reg) {
    const std::vector<std::uint32_t> written = register_use(instruction).writes;
    return reg.kind == Kind::reg && std::find(written.begin(), written.end(), reg.index) != written.end();
  }

  static bool is_step(const Instruction& in) {
    return in.opcode == "add" && in.operands.size() == 3 && !in.guard && in.operands[1].kind == Kind::reg &&
           in.operands[1].index == in.operands[0].index && in.operands[2].kind == Kind::integer;
  }

  // Reading a parameter again does not count.
  [[nodiscard]] bool is_written(const Operand& reg) const {
    return std::any_of(code_.begin(), code_.end(),
                       [&](const Instruction& in) { return writes(in, reg) && in.space() != StateSpace::param; });
  }

  [[nodiscard]] const Instruction* sole_writer(const Operand& reg) const {
    const Instruction* writer = nullptr;
    for (const Instruction& instruction : code_) {
      if (!writes(instruction, reg)) continue;
      if (writer != nullptr) return nullptr;
      writer = &instruction;
    }
    return writer;
  }

  // Follows moves back through the code before the loop.
  [[nodiscard]] std::optional<std::int64_t> literal_on_entry(const Operand& operand) const {
    const Operand* wanted = &operand;
    const Node before = body_.blocks[node_].dominator;
    if (before == kNoNode || body_.blocks[node_].predecessors.size() != 2) return std::nullopt;
    const std::vector<Slot>& slots = body_.blocks[before].slots;
    for (auto& slot : std::views::reverse(slots)) {
      const std::span<const Instruction> code = instructions_of(body_, slot);
      for (auto in = code.rbegin(); in != code.rend() && wanted->kind == Kind::reg; ++in) {
        if (!writes(*in, *wanted)) continue;
        if (in->opcode != "mov" || in->operands.size() != 2 || in->guard || slot.is_predicated()) return std::nullopt;
        wanted = &in->operands[1];
      }
    }
    return wanted->kind == Kind::integer ? std::optional(wanted->value) : std::nullopt;
  }

  const Body& body_;
  Node node_;
  std::span<const Instruction> code_;
  const Instruction* step_ = nullptr;
  const Operand* bound_ = nullptr;
};

struct Version {
  unsigned copies = 1;
  bool repeats = false;
};

std::vector<Version> versions_for_trips(std::uint64_t trips, unsigned size) {
  const bool fits = trips * std::max(size, kFreePerTrip) <= kFullBudget + trips * kFreePerTrip;
  if (fits && trips <= kMostCopies && trips * size <= kLongestFullUnroll)
    return {{static_cast<unsigned>(trips), false}};
  if (size > kLongestCountedLoop) return {};
  const auto most = static_cast<unsigned>(std::min<std::uint64_t>(kPartialBudget / size, trips / 2));
  if (most < 2) return {};
  for (unsigned copies = most; 2 * copies > most; --copies) {
    if (trips % copies == 0) return {{copies, true}};
  }
  return {{most, true}, {static_cast<unsigned>(trips % most), false}};
}

bool is_plain_run(const Block& block) {
  constexpr std::size_t kMostSegments = 12;
  const auto breaks_run = [](const Slot& a, const Slot& b) { return b.segment != a.segment + 1; };
  return block.slots.size() <= kMostSegments &&
         std::adjacent_find(block.slots.begin(), block.slots.end(), breaks_run) == block.slots.end();
}

// Longest first. None if the loop stays as it is.
std::vector<Version> choose_versions(const Body& body, Node node) {
  const Block& block = body.blocks[node];
  if (node == 0 || block.successors.size() != 2 || !is_plain_run(block)) return {};
  if (std::count(block.successors.begin(), block.successors.end(), node) == 0) return {};
  const CountedLoop loop(body, node);
  if (!loop.is_counted() || !loop.may_unroll()) return {};
  const CodeSize size = size_of(body, block.slots);
  if (!size.is_straight || (size.stores > 0 && std::ranges::any_of(block.slots, &Slot::is_predicated))) return {};
  const std::optional<std::uint64_t> trips = loop.trips();
  if (trips && block.slots.size() == 1)
    return versions_for_trips(*trips, size.instructions + size.global_loads - size.shared_loads / 2 + 1);
  const unsigned weight = size.instructions + size.global_loads + size.local_loads + size.stores;
  const bool loads = size.global_loads + size.local_loads + size.shared_loads > 0;
  if (weight > (loads ? kLongestLoadingLoop : kLongestOpenLoop)) return {};
  // A warp cannot count its trips ahead past a barrier or a predicated side, so it leaves such a loop midway.
  if (block.slots.size() > 1) return {{4, true}};
  return {{4, true}, {2, false}, {1, false}};
}

void append_trip(Block& version, const Block& loop) {
  const std::size_t first = version.slots.size();
  for (Slot slot : loop.slots) {
    if (slot.is_predicated()) slot.guarded_by = static_cast<std::uint16_t>(slot.guarded_by + first);
    version.slots.push_back(slot);
  }
}

}  // namespace

void unroll_loops(Body& body) {
  std::vector<std::vector<Version>> versions;
  std::vector<Node> first_version = {0};
  for (Node node = 0; node < body.blocks.size(); ++node) {
    versions.push_back(choose_versions(body, node));
    first_version.push_back(first_version.back() + static_cast<Node>(std::max<std::size_t>(versions.back().size(), 1)));
  }
  std::vector<Block> blocks;
  for (Node node = 0; node < body.blocks.size(); ++node) {
    Block block = std::move(body.blocks[node]);
    if (block.meeting != kNoNode) block.meeting = first_version[block.meeting];
    std::vector<Node> successors;  // a way into an unrolled loop may lead to any of its versions
    for (const Node successor : block.successors) {
      if (successor == node && !versions[node].empty()) continue;
      for (Node way = first_version[successor]; way < first_version[successor + 1]; ++way) successors.push_back(way);
    }
    block.successors = successors;
    if (versions[node].empty()) blocks.push_back(block);
    for (const Version& version : versions[node]) {
      const auto self = static_cast<Node>(blocks.size());
      Block& copy = blocks.emplace_back(block);
      for (unsigned trip = 1; trip < version.copies; ++trip) {
        append_trip(copy, block);
      }
      copy.branches = version.repeats;
      copy.unrolled = versions[node].size() > 1;
      for (Node way = version.repeats ? self : self + 1; way < first_version[node + 1]; ++way) {
        copy.successors.push_back(way);
      }
    }
  }
  body.blocks = std::move(blocks);
  body.analyse_flow();
}

}  // namespace warpsim::ptx::lowering
