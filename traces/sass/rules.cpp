// The table of rules, and what is done for every instruction before and after its own.
#include <algorithm>
#include <map>

#include "traces/isa/opcodes.h"
#include "traces/sass/translator.h"

namespace warpsim::sass {
namespace {

// Filled before main, and never changed after.
std::map<std::string_view, Rule>& rules_by_stem() {
  static std::map<std::string_view, Rule> rules;
  return rules;
}

Translation start_translation(const SectionScope& scope, const Instruction& instruction) {
  Translation result{scope.start() + instruction.offset, instruction.text, instruction.source_file,
                     instruction.source_line};
  result.op = {.kind = isa::class_of(instruction.opcode()).value_or(OpClass::nop),
               .yields = instruction.yields,
               .control = instruction.control};
  return result;
}

// The assembler pads with instructions that never execute, to keep others apart.
bool never_executes(const Instruction& instruction) {
  return instruction.guard() == "!PT" || instruction.guard() == "!UPT";
}

}  // namespace

Rules::Rules(std::initializer_list<Rule> rules) noexcept {
  for (const Rule& rule : rules) {
    for (const std::string_view stem : split(rule.stems, ' ')) rules_by_stem()[stem] = rule;
  }
}

std::vector<std::string_view> supported_opcodes() {
  std::vector<std::string_view> stems;
  for (const auto& [stem, rule] : rules_by_stem()) stems.push_back(stem);
  return stems;
}

Translation translate(const SectionScope& scope, const Instruction& instruction) {
  Translation result = start_translation(scope, instruction);
  Text guard;
  try {
    if (never_executes(instruction)) {
      result.op.kind = OpClass::nop;
    } else {
      Translator translator(scope, instruction, result);
      guard = result.guard;
      translator.read_operands();
      const auto rule = rules_by_stem().find(translator.stem());
      if (rule == rules_by_stem().end()) throw Untranslatable("the instruction is not supported");
      rule->second.translate(translator);
      translator.finish();
    }
  } catch (const Untranslatable& refusal) {
    result = start_translation(scope, instruction);
    result.op.kind = OpClass::nop;
    result.refusal = refusal.what();
    result.lines = {(result.guard = guard) + "sass.refuse"};
  }
  if (result.lines.empty()) result.lines = {"sass.nop"};
  result.op.control.counted = scope.surroundings.is_counted(instruction);
  return result;
}

}  // namespace warpsim::sass
