// Calls. Parameters and results travel in registers.
#include <algorithm>

#include "traces/ptx/lowering/select/accesses.h"

namespace warpsim::ptx::lowering {
namespace {

unsigned moved_words(const Selector& s) { return divide_up(bits_of(s.type()), 32U) * s.in().vector_length(); }

void select_call(Selector& s) {
  Words arguments;
  for (const Operand& argument : s.operand(2).elements) {
    for (const auto& [index, word] : s.passed(argument.name)) {
      arguments.push_back(s.emit(Effect::lanes, "MOV", {word}, 1).result());
    }
    s.passed(argument.name).clear();
  }
  const bool is_direct = s.operand(1).kind == Operand::Kind::symbol;
  if (!is_direct) arguments = joined(s.words(1, Type::b64)) + arguments;
  arguments.push_back(s.emit(Effect::lanes, "MOV", {Source::immediate(1)}, 1).result());  // the return address
  s.emit(Effect::wall, "CALL.REL.NOINC", arguments);
}

}  // namespace

// A function finds its parameters in place, but a caller copies a result out of the way.
void select_passed_load(Selector& s) {
  const std::string& name = s.operand(1).elements.front().name;
  const std::vector<Variable>& parameters = s.body().function->parameters;
  const bool is_own = std::any_of(parameters.begin(), parameters.end(),
                                  [&](const Variable& variable) { return variable.name == name; });
  Words words;
  for (unsigned word = 0; word < moved_words(s); ++word) {
    Instr& instr = s.emit(is_own ? Form::input : Form::other, "MOV", {});
    instr.effect = Effect::lanes;
    words.push_back(instr.result());
  }
  s.result(words);
}

void select_passed_store(Selector& s) {
  const Operand& address = s.operand(0);
  std::int64_t index = address.value / 4;
  for (const Source& word : s.words(1)) {
    s.passed(address.elements.front().name)[index++] = s.emit(Form::move, "MOV", {word}).result();
  }
}

void add_call_rules(Rules& rules) { rules["call"] = select_call; }

}  // namespace warpsim::ptx::lowering
