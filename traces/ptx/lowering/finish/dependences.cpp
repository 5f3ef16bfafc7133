#include "traces/ptx/lowering/finish/dependences.h"

#include <unordered_map>

#include "traces/ptx/lowering/aliasing.h"

namespace warpsim::ptx::lowering {
namespace {

constexpr std::uint32_t kNone = 0xffffffff;
constexpr std::uint32_t kGuardDelay = 8;  // a predicate takes longer to reach a guard than an operand
constexpr std::size_t kMostComparedAccesses = 128;

class Finder {
 public:
  Finder(const Body& body, Node node, const Homes& homes) : block_(body.blocks[node]), homes_(homes) {}

  std::vector<Dependence> find() {
    for (std::uint32_t index = 0; index < block_.code.size(); ++index) {
      const Instr& instr = *block_.code[index];
      if (instr.form == Form::phi) continue;
      through_registers(instr, index);
      if (touches_memory(instr)) through_memory(instr, index);
      if (is_tied_to_its_part(instr)) around_part_ends(instr, index);
    }
    return std::move(found_);
  }

 private:
  struct Register {
    std::uint32_t writer = kNone;
    std::vector<std::uint32_t> readers;
  };

  void add(std::uint32_t from, std::uint32_t to, std::uint32_t latency = 0) {
    if (from != kNone && from != to) found_.push_back({from, to, latency});
  }

  Register& register_of(Value value) {
    const Home home = homes_.of_value[value];
    return registers_[std::uint64_t{home.group} << 32 | home.word];
  }

  void through_registers(const Instr& instr, std::uint32_t index) {
    for_each_use(instr, [&](Value value) {
      Register& reg = register_of(value);
      const bool guards = instr.machine_guard().is_value() && instr.machine_guard().number == value;
      if (reg.writer != kNone) {
        add(reg.writer, index, assumed_latency(*block_.code[reg.writer]) + (guards ? kGuardDelay : 0));
      }
      reg.readers.push_back(index);
    });
    for_each_result(instr, [&](Value value) {
      Register& reg = register_of(value);
      add(reg.writer, index);
      for (const std::uint32_t reader : reg.readers) add(reader, index);
      reg.readers.clear();
      reg.writer = index;
    });
  }

  void through_memory(const Instr& instr, std::uint32_t index) {
    const bool is_fence = instr.effect >= Effect::fence || accesses_.size() >= kMostComparedAccesses;
    add(last_fence_, index);
    for (const std::uint32_t earlier : accesses_) {
      if (is_fence || must_keep_order(*block_.code[earlier], instr)) add(earlier, index);
    }
    accesses_.push_back(index);
    if (!is_fence) return;
    accesses_.clear();
    last_fence_ = index;
  }

  // Arithmetic may cross a barrier, but what has a record or a mask of its own belongs to its visit.
  [[nodiscard]] bool is_tied_to_its_part(const Instr& instr) const {
    return (!instr.is_pure() && instr.kind != OpClass::tensor) || block_.slots[instr.slot].is_predicated();
  }

  void around_part_ends(const Instr& instr, std::uint32_t index) {
    add(last_end_, index);
    in_part_.push_back(index);
    if (!instr.ends_part) return;
    for (const std::uint32_t earlier : in_part_) add(earlier, index);
    in_part_.clear();
    last_end_ = index;
  }

  const Block& block_;
  const Homes& homes_;
  std::vector<Dependence> found_;
  std::unordered_map<std::uint64_t, Register> registers_;
  std::vector<std::uint32_t> accesses_, in_part_;  // since the last fence, and the last end of a part
  std::uint32_t last_fence_ = kNone, last_end_ = kNone;
};

}  // namespace

std::uint32_t assumed_latency(const Instr& instr) {
  if (!instr.issues()) return 0;
  switch (instr.kind) {
    case OpClass::load:
    case OpClass::atomic:
      return instr.access.space == StateSpace::shared ? 28 : kAssumedLoadLatency;
    case OpClass::texture:
      return kAssumedLoadLatency;
    case OpClass::constant_load:
    case OpClass::system_register:
    case OpClass::shuffle:
    case OpClass::match:
    case OpClass::warp_reduce:
    case OpClass::tensor:
      return 26;
    case OpClass::special:
    case OpClass::convert:
    case OpClass::convert_wide:
      return 18;
    case OpClass::fp64:
      return 8;
    default:
      return 5;
  }
}

std::vector<Dependence> find_dependences(const Body& body, Node block, const Homes& homes) {
  return Finder(body, block, homes).find();
}

}  // namespace warpsim::ptx::lowering
