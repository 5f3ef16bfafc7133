#include "traces/ptx/lowering/optimize/replacements.h"

namespace warpsim::ptx::lowering {

void Replacements::add(Value value, const Source& equal) {
  if (value >= equals_.size()) equals_.resize(body_.values.size());
  if (resolve(equal).bare() != Source::of(value)) equals_[value] = equal;
}

Source Replacements::resolve(Source source, bool in_register) const {
  while (source.is_value() && has(source.number)) {
    const Source& equal = equals_[source.number];
    const ValueFacts& facts = body_.values[source.number];
    if (in_register && !equal.is_value() && facts.definition->form == Form::move) break;
    source.negated = source.negated != equal.negated;
    source.rebind(equal);
    if (facts.file == File::predicate && source.is_immediate() && source.negated)
      source = Source::immediate(~source.number);
  }
  return source;
}

void Replacements::apply(Instr& instr) const {
  for (Source& source : instr.sources) {
    source = resolve(source, instr.form == Form::phi || (instr.form == Form::merge && &source == instr.sources.data()));
  }
  for (Source& source : instr.kept) source = resolve(source, true);
  instr.guard = resolve(instr.guard);
}

void Replacements::apply_everywhere() const {
  for (const Block& block : body_.blocks) {
    for (Instr* instr : block.code) apply(*instr);
  }
}

}  // namespace warpsim::ptx::lowering
