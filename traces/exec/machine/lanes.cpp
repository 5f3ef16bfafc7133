// What machine code does with the lanes of a warp, and PTX leaves to the assembler.
#include <fmt/core.h>

#include <algorithm>

#include "traces/exec/arithmetic/forms.h"
#include "traces/exec/decode/function_scope.h"
#include "traces/exec/simt/warp_runner.h"

namespace warpsim::exec {
namespace {

using ptx::Type;

// Each lane keeps its own copy of a uniform register, so all that are active get the first one's value.
void take_first_word(Warp& warp, const Operation& op, LaneMask lanes) {
  const std::uint32_t value = warp.row<std::uint32_t>(op.slots[1])[lowest_bit(lanes)];
  auto* const result = warp.result_row<std::uint32_t>(op.slots[0]);
  const LaneMask active = runner_of(warp).active();
  for (unsigned lane = 0; lane < kWarpSize; ++lane) result[lane] = (active >> lane & 1) != 0 ? value : result[lane];
}

void take_first_predicate(Warp& warp, const Operation& op, LaneMask lanes) {
  const bool holds = (warp.predicate(op.slots[1]) >> lowest_bit(lanes) & 1) != 0;
  warp.set_predicate(op.slots[0], holds ? kAllLanes : 0, runner_of(warp).active());
}

Operation decode_first(Decoder& decoder) {
  const Type type = decoder.type() == Type::pred ? Type::pred : Type::b32;
  return {.handler = type == Type::pred ? take_first_predicate : take_first_word,
          .slots = {decoder.result(0, type), decoder.source(1, type)}};
}

void find_leader(Warp& warp, const Operation& op, LaneMask lanes) {
  const LaneMask candidates = warp.predicate(op.slots[1]) & lanes;
  warp.set_predicate(op.slots[0], candidates & (0U - candidates), lanes);
}

void test_convergence(Warp& warp, const Operation& op, LaneMask lanes) {
  const LaneMask elsewhere = runner_of(warp).live() & ~(lanes & warp.predicate(op.slots[2]));
  LaneMask members = 0;
  if (elsewhere != 0) for_each_bit(lanes, [&](unsigned lane) { members |= warp.row<LaneMask>(op.slots[1])[lane]; });
  warp.set_predicate(op.slots[0], (members & elsewhere) == 0 ? kAllLanes : 0, lanes);
}

std::uint32_t barrier_of(Decoder& decoder) { return static_cast<std::uint8_t>(decoder.immediate(decoder.operand(0))); }

Operation decode_barrier_setup(Decoder& decoder) {
  const Handler set = [](Warp& warp, const Operation& op, LaneMask lanes) {
    Paths& paths = runner_of(warp).paths();
    if (op.offset == 0) paths.leave_barrier(op.mode, lanes);
    paths.set_barrier(op.mode, lanes);
  };
  return {.handler = set, .offset = decoder.take("nested") ? 1 : 0, .mode = barrier_of(decoder)};
}

Operation decode_barrier_break(Decoder& decoder) {
  const Handler leave = [](Warp& warp, const Operation& op, LaneMask lanes) {
    runner_of(warp).paths().leave_barrier(op.mode, lanes);
  };
  return {.handler = leave, .mode = barrier_of(decoder)};
}

Operation decode_barrier_wait(Decoder& decoder) {
  decoder.scope().leave(Exit::converge, barrier_of(decoder));
  return {};
}

Operation decode_separation(Decoder& decoder) {
  decoder.scope().leave(Exit::separate, kNoStretch, decoder.source(0, Type::b32));
  return {};
}

Operation decode_yield(Decoder& decoder) {
  decoder.scope().leave(Exit::yield);
  return {};
}

// Gives the place of a code address among those that a jump may go to.
void find_target(Warp& warp, const Operation& op, LaneMask lanes) {
  const auto& targets = op.kept<std::vector<std::uint32_t>>();
  for_each_bit(lanes, [&](unsigned lane) {
    const std::uint32_t address = warp.row<std::uint32_t>(op.slots[1])[lane];
    const auto found = std::ranges::find(targets, address);
    if (found == targets.end()) {
      warp.fault(FaultKind::illegal_address, lane,
                 fmt::format("jump or call to code address {:#x}, at which no function or label starts", address));
    }
    warp.result_row<std::uint32_t>(op.slots[0])[lane] = static_cast<std::uint32_t>(found - targets.begin());
  });
}

Operation decode_target_search(Decoder& decoder) {
  std::vector<std::uint32_t> targets;
  for (const ptx::Operand& target : decoder.operand(2).elements)
    targets.push_back(static_cast<std::uint32_t>(decoder.immediate(target)));
  return {.handler = find_target,
          .extra = decoder.keep(std::move(targets)),
          .slots = {decoder.result(0, Type::u32), decoder.source(1, Type::u32)}};
}

Operation decode_refusal(Decoder& decoder) {
  const ptx::Function& function = decoder.scope().function();
  const auto index = static_cast<std::uint32_t>(&decoder.instruction() - function.instructions.data());
  const auto found = function.machine->refusals.find(index);
  decoder.refuse(found == function.machine->refusals.end() ? "the instruction is not supported" : found->second);
}

const InstructionSet kMachineLaneInstructions{
    {"sass.first", kMachineGroup, "", decode_first},
    {"sass.leader", kMachineGroup, "",
     [](Decoder& decoder) {
       return bind(decoder, find_leader, {Type::pred, Type::pred});
     }},
    {"sass.converged", kMachineGroup, "",
     [](Decoder& decoder) {
       return bind(decoder, test_convergence, {Type::pred, Type::b32, Type::pred});
     }},
    {"sass.bssy", kMachineGroup, "", decode_barrier_setup},
    {"sass.break", kMachineGroup, "", decode_barrier_break},
    {"sass.bsync", kMachineGroup, "", decode_barrier_wait},
    {"sass.separate", kMachineGroup, "", decode_separation},
    {"sass.yield", kMachineGroup, "", decode_yield},
    {"sass.find", kMachineGroup, "", decode_target_search},
    {"sass.nop", kMachineGroup, "", [](Decoder&) { return Operation{}; }},
    {"sass.refuse", kMachineGroup, "", decode_refusal},
};

}  // namespace
}  // namespace warpsim::exec
