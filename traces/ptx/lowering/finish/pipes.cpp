#include "traces/ptx/lowering/finish/pipes.h"

#include <algorithm>
#include <utility>

namespace warpsim::ptx::lowering {
namespace {

// Empty if the multiplier cannot do it.
std::string_view spelling_on_multiplier(const Body& body, const Instr& instr) {
  const Words& in = instr.sources;
  if (instr.kind != OpClass::alu || instr.flag != kNoValue) return {};
  if (instr.opcode == "MOV") return !in.empty() && body.is_in(in.front(), File::uniform) ? "IMAD.U32" : "IMAD.MOV.U32";
  if (instr.opcode == "IADD3" && in.size() <= 2) {
    const bool adds_a_field = !in.empty() && !body.is_in(in.back(), File::general);
    return adds_a_field && body.architecture >= 90 ? "VIADD" : "IMAD.IADD";
  }
  if (instr.opcode == "IADD3.X" && in.size() <= 3) return "IMAD.X";
  if (instr.form == Form::shift_left && in[1].is_immediate()) return "IMAD.SHL.U32";
  const bool has_field_free = std::all_of(
      in.begin(), in.end(), [&](const Source& source) { return source.encoded || body.is_in(source, File::general); });
  return instr.opcode == "LEA" && has_field_free ? "IMAD" : "";
}

void pair_zeros(Block& block) {
  constexpr std::size_t kFewest = 4;
  std::vector<Instr*> zeros;
  for (Instr* instr : block.code) {
    if (instr->opcode == "MOV" && instr->form == Form::move && instr->sources.front().is(0) && !instr->guard.exists()) {
      zeros.push_back(instr);
    }
  }
  for (std::size_t index = 0; zeros.size() >= kFewest && index + 1 < zeros.size(); index += 2) {
    zeros[index]->opcode = "CS2R";
    zeros[index + 1]->form = Form::input;
  }
}

}  // namespace

void add_fillers(Body& body) {
  constexpr int kGuardLoads = 3;
  for (Block& block : body.blocks) {
    std::vector<Instr*> code;
    const auto add = [&](const Instr& place, std::string_view opcode) {
      code.push_back(&body.create(place, Form::other, opcode, {}));
      code.back()->kind = OpClass::nop;
      code.back()->guard = {};
    };
    bool copying = false;
    for (Instr* instr : block.code) {
      if (instr->kind == OpClass::async_copy && !std::exchange(copying, true)) {
        for (int load = 0; load < kGuardLoads; ++load) add(*instr, "LDS");
      }
      if (instr->opcode.starts_with("DMMA") && !code.empty() && code.back()->opcode == instr->opcode)
        add(*instr, "NOP");
      code.push_back(instr);
    }
    block.code = std::move(code);
  }
}

void balance_pipes(Body& body) {
  if (body.architecture < 70) return;
  // Floating-point work fills the multiplier's pipe, which on Volta and the A100 is not its own.
  const bool shares_with_floats = body.architecture >= 86;
  for (Block& block : body.blocks) {
    pair_zeros(block);
    int excess = 0;  // of the integer pipe's work over the multiplier's, in half instructions
    int movable = 0;
    for (const Instr* instr : block.code) {
      if (!instr->issues()) continue;
      if (!spelling_on_multiplier(body, *instr).empty()) ++movable;
      if (instr->kind == OpClass::alu) excess += 2;
      if (instr->kind == OpClass::int_multiply) excess -= 2;
      if (instr->kind == OpClass::int_multiply_wide) excess -= 4;
      if (instr->kind == OpClass::fp32) excess -= shares_with_floats ? 1 : 2;
    }
    const int moving = std::clamp((excess + 2) / 4, 0, movable);
    int credit = movable / 2;
    for (Instr* instr : block.code) {
      const std::string_view spelling = instr->issues() ? spelling_on_multiplier(body, *instr) : "";
      if (spelling.empty()) continue;
      credit += moving;
      if (credit < movable) continue;
      credit -= movable;
      instr->spell(spelling);
    }
  }
}

}  // namespace warpsim::ptx::lowering
