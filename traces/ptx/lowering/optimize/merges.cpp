// After a predicated write, a register holds the new value in some lanes and the old one in the others.
#include <algorithm>

#include "traces/ptx/lowering/optimize/replacements.h"
#include "traces/ptx/lowering/passes.h"

namespace warpsim::ptx::lowering {
namespace {

class Resolver {
 public:
  explicit Resolver(Body& body)
      : body_(body), replacements_(body), uses_(body.count_uses()), position_(body.values.size()) {}

  void run() {
    for (const Node node : body_.order) {
      std::vector<Instr*>& code = body_.blocks[node].code;
      for (std::uint32_t index = 0; index < code.size(); ++index) {
        Instr& instr = *code[index];
        replacements_.apply(instr);
        for_each_result(instr, [&](Value value) { position_[value] = index; });
        if (instr.form == Form::select && body_.optimized) predicate_one_side(instr);
        if (instr.form != Form::merge) continue;
        if (tie(instr)) {
          code[index] = nullptr;
        } else {
          make_instruction(instr);
        }
      }
      std::erase(code, nullptr);
    }
    replacements_.apply_everywhere();
  }

 private:
  // Lets the instruction that gives the new value write over the old one.
  bool tie(const Instr& merge) {
    const Source old = merge.sources[0];
    const Source fresh = merge.sources[1];
    if (!fresh.is_value() || fresh.negated) return false;
    Instr& writer = *body_.values[fresh.number].definition;
    const auto word = static_cast<std::size_t>(std::find(writer.results.begin(), writer.results.end(), fresh.number) -
                                               writer.results.begin());
    if (writer.block != merge.block || !writer.guard.exists()) return false;
    if (old.is_value() && body_.values[old.number].definition->block == merge.block &&
        position_[old.number] >= position_[fresh.number]) {
      return false;
    }
    if (word < writer.results.size()) {
      writer.kept.resize(writer.results.size());
      if (!writer.kept[word].exists()) writer.kept[word] = old;
    }
    replacements_.add(merge.results.front(), fresh);
    return true;
  }

  // Selecting between a fresh result and a register that is then free is computing that result under a predicate.
  void predicate_one_side(Instr& select) {
    const Words in = select.sources;
    for (const std::size_t side : {0U, 1U}) {
      const Source& other = in[1 - side];
      if (select.guard.exists() || !in[side].is_value() || !other.is_value() || uses_[in[side].number] != 1) continue;
      const Instr& writer = *body_.values[in[side].number].definition;
      if (writer.block != select.block || writer.guard.exists() || !writer.is_pure() || !writer.issues()) continue;
      if (writer.kind > OpClass::fp32 || writer.results.size() != 1 || writer.flag != kNoValue) continue;
      const auto is_other = [&](const Source& source) { return source.bare() == other; };
      if (uses_[other.number] > 1 + std::count_if(writer.sources.begin(), writer.sources.end(), is_other)) continue;
      if (writer.form == Form::select || body_.values[other.number].definition->block != select.block) continue;
      select.become(writer.form, writer.opcode, writer.sources);
      select.guard = in[2];
      select.kept = {other};
      return;
    }
  }

  void make_instruction(Instr& merge) {
    const Words in = merge.sources;
    const Instr* literal = body_.defined_as(in[0], Form::move);
    if (body_.is_in(merge.result(), File::predicate)) {
      merge.become(Form::other, "PLOP3.LUT", in);
    } else if (literal != nullptr && literal->kept.empty() && in[0].number < uses_.size() && uses_[in[0].number] == 1) {
      merge.become(Form::select, "SEL", {literal->sources.front(), in[1], in[2]});
    } else {
      merge.become(Form::move, "MOV", {in[1]});
      merge.guard = in[2];
      merge.kept = {in[0]};
    }
  }

  Body& body_;
  Replacements replacements_;
  std::vector<std::uint32_t> uses_, position_;
};

}  // namespace

void resolve_merges(Body& body) {
  Resolver(body).run();
  remove_dead_code(body);
}

}  // namespace warpsim::ptx::lowering
