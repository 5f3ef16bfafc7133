// Moves what does not change in a loop to the block before it.
#include "traces/ptx/lowering/passes.h"

namespace warpsim::ptx::lowering {
namespace {

bool is_invariant(const Body& body, const Instr& instr, Node header) {
  if (!instr.is_pure() || instr.guard.exists() || !instr.issues()) return false;
  if (instr.form == Form::move || instr.form == Form::merge) return false;
  bool invariant = true;
  for_each_use(instr, [&](Value value) {
    invariant = invariant && !body.loop_holds(header, body.values[value].definition->block);
  });
  return invariant;
}

// A block that the loop may skip is left alone.
bool runs_every_trip(const Body& body, Node block, Node header) {
  for (const Node predecessor : body.blocks[header].predecessors) {
    if (body.loop_holds(header, predecessor) && !body.dominates(block, predecessor)) return false;
  }
  return true;
}

}  // namespace

void hoist_invariants(Body& body) {
  for (const Node node : body.order) {
    std::vector<Instr*> staying;
    for (Instr* instr : body.blocks[node].code) {
      Node home = node;
      for (Node loop = body.blocks[home].loop; loop != kNoNode && loop != 0; loop = body.blocks[home].loop) {
        if (!is_invariant(body, *instr, loop) || !runs_every_trip(body, home, loop)) break;
        home = body.blocks[loop].dominator;
      }
      if (home == node) {
        staying.push_back(instr);
      } else {
        body.append(home, *instr);
      }
    }
    body.blocks[node].code = std::move(staying);
  }
}

}  // namespace warpsim::ptx::lowering
