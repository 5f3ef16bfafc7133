// Instructions that no PTX instruction asks for.
#include <algorithm>

#include "traces/ptx/lowering/builder.h"
#include "traces/ptx/lowering/passes.h"
#include "traces/ptx/lowering/plan/cost.h"

namespace warpsim::ptx::lowering {
namespace {

Instr& create_at_start(Body& body, Node node, std::string_view opcode, Effect effect) {
  Block& block = body.blocks[node];
  Instr place;
  place.block = node;
  place.origin = &instructions_of(body, block.slots.front()).front();
  Instr& instr = body.create(place, Form::other, opcode, {});
  instr.effect = effect;
  const auto is_phi = [](const Instr* other) { return other->form == Form::phi; };
  block.code.insert(std::find_if_not(block.code.begin(), block.code.end(), is_phi), &instr);
  return instr;
}

void create_at_end(Body& body, Node node, std::string_view opcode) {
  Instr place;
  place.origin = &body.closing(body.blocks[node].slots.back());
  body.append(node, body.create(place, Form::other, opcode, {}));
}

// The stack pointer, and from Ampere on the descriptor that global accesses name.
void add_entry_code(Body& body) {
  const auto is_global = [](const Instr* instr) { return instr->access.bytes != 0 && instr->operand_words(0) == 2; };
  const auto has_global = [&](const Block& block) {
    return std::any_of(block.code.begin(), block.code.end(), is_global);
  };
  if (body.architecture >= 80 && std::any_of(body.blocks.begin(), body.blocks.end(), has_global)) {
    create_at_start(body, 0, "ULDC.64", Effect::none).offset = kDescriptorConstant;
  }
  Instr& stack = create_at_start(body, 0, body.architecture >= 90 ? "LDC" : "MOV", Effect::wall);
  stack.offset = kStackConstant;
}

// Lanes that part wait for each other at a barrier that was set up before they parted.
void add_convergence_barriers(Body& body) {
  std::vector<bool> done(body.blocks.size());
  for (const Node node : body.order) {
    const Node meeting = body.blocks[node].meeting;
    if (!body.blocks[node].diverges || meeting == kNoNode || done[meeting] || body.blocks[meeting].is_exit) continue;
    done[meeting] = true;
    Node before = node;
    while (body.blocks[before].loop != kNoNode && body.blocks[before].loop != 0 &&
           !body.loop_holds(body.blocks[before].loop, meeting)) {
      before = body.blocks[body.blocks[before].loop].dominator;
    }
    if (body.blocks[meeting].loop == meeting && !body.loop_holds(meeting, node)) continue;
    create_at_end(body, before, "BSSY");
    create_at_start(body, meeting, "BSYNC", Effect::wall);
  }
}

// The tests that pick among the versions of an unrolled loop, gathered before it.
void add_version_tests(Body& body) {
  for (const Node node : body.order) {
    const Block& block = body.blocks[node];
    if (!block.unrolled || block.loop != node || block.slots.size() != 4) continue;
    for (const char* opcode :
         {"ISETP.GT.AND", "PLOP3.LUT", "BRA", "PLOP3.LUT", "ISETP.GT.AND", "BRA", "ISETP.NE.OR", "BRA"}) {
      create_at_end(body, block.dominator, opcode);
    }
  }
}

}  // namespace

void add_control_code(Body& body) {
  add_convergence_barriers(body);
  add_version_tests(body);
  if (body.function->is_kernel) add_entry_code(body);
}

}  // namespace warpsim::ptx::lowering
