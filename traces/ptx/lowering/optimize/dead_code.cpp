// Removes instructions that nothing with an effect depends on.
#include "traces/ptx/lowering/passes.h"

namespace warpsim::ptx::lowering {
namespace {

bool must_stay(const Body& body, const Instr& instr) {
  if (!body.optimized && instr.issues()) return true;
  return instr.effect >= Effect::store || instr.ends_part || instr.form == Form::branch;
}

}  // namespace

void remove_dead_code(Body& body) {
  std::vector<bool> needed(body.values.size());
  std::vector<const Instr*> open;
  for (const Block& block : body.blocks) {
    for (const Instr* instr : block.code) {
      if (must_stay(body, *instr)) open.push_back(instr);
    }
  }
  while (!open.empty()) {
    const Instr& instr = *open.back();
    open.pop_back();
    for_each_use(instr, [&](Value value) {
      if (!needed[value]) open.push_back(body.values[value].definition);
      needed[value] = true;
    });
  }
  for (Block& block : body.blocks) {
    std::erase_if(block.code, [&](const Instr* instr) {
      bool stays = must_stay(body, *instr);
      for_each_result(*instr, [&](Value value) { stays = stays || needed[value]; });
      return !stays;
    });
  }
}

}  // namespace warpsim::ptx::lowering
