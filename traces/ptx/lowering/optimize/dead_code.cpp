// Removes instructions that nothing with an effect depends on, and the unused upper halves of 64-bit ones.
#include "traces/ptx/lowering/passes.h"

namespace warpsim::ptx::lowering {
namespace {

bool must_stay(const Body& body, const Instr& instr) {
  if (!body.optimized && instr.issues()) return true;
  return instr.effect >= Effect::store || instr.ends_part || instr.form == Form::branch;
}

// What the low result alone depends on; nothing if that is not simpler than the whole.
Words sources_of_low_word(const Instr& instr) {
  const Words& in = instr.sources;
  if (instr.form == Form::add_wide || instr.form == Form::shift_left_wide) return {in[0], in[2]};
  return instr.form == Form::multiply_wide ? Words{in[0], in[1], in[2]} : Words{};
}

void keep_low_word(Instr& instr) {
  Words low = sources_of_low_word(instr);
  if (low.empty()) return;
  instr.results.pop_back();
  if (!instr.kept.empty()) instr.kept.pop_back();
  if (instr.form == Form::multiply_wide) {
    instr.become(Form::multiply, "IMAD", std::move(low));
  } else if (instr.form == Form::add_wide) {
    instr.become(Form::add, "IADD3", std::move(low));
  } else {
    instr.become(Form::shift_left, "SHF.L.U32", std::move(low));
  }
}

std::vector<bool> find_needed(const Body& body) {
  std::vector<bool> needed(body.values.size());
  std::vector<Value> open;
  const auto need = [&](Value value) {
    if (!needed[value]) open.push_back(value);
    needed[value] = true;
  };
  for (const Block& block : body.blocks) {
    for (const Instr* instr : block.code) {
      if (must_stay(body, *instr)) for_each_use(*instr, need);
    }
  }
  while (!open.empty()) {
    const Value value = open.back();
    open.pop_back();
    const Instr& instr = *body.values[value].definition;
    const Words low = sources_of_low_word(instr);
    if (low.empty() || value != instr.results.front() || !instr.kept.empty()) {
      for_each_use(instr, need);
      continue;
    }
    for (const Source& source : low + Words{instr.guard}) {
      if (source.is_value()) need(source.number);
    }
  }
  return needed;
}

}  // namespace

void remove_dead_code(Body& body) {
  const std::vector<bool> needed = find_needed(body);
  for (Block& block : body.blocks) {
    std::erase_if(block.code, [&](const Instr* instr) {
      bool stays = must_stay(body, *instr);
      for_each_result(*instr, [&](Value value) { stays = stays || needed[value]; });
      return !stays;
    });
    for (Instr* instr : block.code) {
      if (body.optimized && instr->results.size() == 2 && !needed[instr->results.back()]) keep_low_word(*instr);
    }
  }
}

}  // namespace warpsim::ptx::lowering
