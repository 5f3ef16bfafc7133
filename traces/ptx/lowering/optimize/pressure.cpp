// A first order of each block that needs few registers. The scheduler spends what is left on hiding latency.
#include <algorithm>

#include "traces/ptx/lowering/passes.h"

namespace warpsim::ptx::lowering {
namespace {

class Orderer {
 public:
  explicit Orderer(Body& body)
      : body_(body), uses_(body.count_uses()), readers_(body.values.size()), is_pending_(body.values.size()) {}

  // Each stretch between walls is ordered alone.
  void order(Block& block) {
    ordered_.clear();
    for (auto first = block.code.begin(); first != block.code.end();) {
      auto end =
          std::find_if(first, block.code.end(), [](const Instr* instr) { return instr->effect == Effect::wall; });
      if (end != block.code.end()) ++end;
      std::for_each(first, end, [&](Instr* instr) { announce(*instr); });
      std::for_each(first, end, [&](Instr* instr) { place_with_followers(instr); });
      first = end;
    }
    block.code = ordered_;
  }

 private:
  void announce(Instr& instr) {
    for_each_result(instr, [&](Value value) { is_pending_[value] = true; });
    if (!instr.is_pure() || instr.guard.exists() || instr.results.empty() || !instr.issues()) return;
    for_each_use(instr, [&](Value value) {
      if (is_pending_[value]) readers_[value].push_back(&instr);
    });
  }

  [[nodiscard]] bool is_placed(const Instr& instr) const {
    return !instr.results.empty() && !is_pending_[instr.results.front()];
  }

  // Whether it can run now, and ends the lives of more values than it starts.
  [[nodiscard]] bool frees_registers(const Instr& instr) const {
    bool is_ready = !is_placed(instr);
    std::size_t freed = 0;
    for_each_use(instr, [&](Value value) {
      is_ready = is_ready && !is_pending_[value];
      if (uses_[value] == 1 && body_.values[value].file == File::general) ++freed;
    });
    return is_ready && freed > instr.results.size();
  }

  void place_with_followers(Instr* first) {
    for (std::vector<Instr*> open = {first}; !open.empty();) {
      Instr* instr = open.back();
      open.pop_back();
      if (instr == first ? is_placed(*instr) : !frees_registers(*instr)) continue;
      ordered_.push_back(instr);
      if (instr->form != Form::phi) for_each_use(*instr, [&](Value value) { --uses_[value]; });
      for_each_result(*instr, [&](Value value) {
        is_pending_[value] = false;
        if (instr->form != Form::phi) open.insert(open.end(), readers_[value].begin(), readers_[value].end());
      });
    }
  }

  Body& body_;
  std::vector<std::uint32_t> uses_;           // that are still to come
  std::vector<std::vector<Instr*>> readers_;  // that may move up to a value's definition
  std::vector<bool> is_pending_;
  std::vector<Instr*> ordered_;
};

}  // namespace

void lower_pressure(Body& body) {
  Orderer orderer(body);
  for (Block& block : body.blocks) orderer.order(block);
}

}  // namespace warpsim::ptx::lowering
