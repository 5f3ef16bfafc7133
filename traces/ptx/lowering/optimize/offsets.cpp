// Moves the literals in an address's arithmetic to its end, where they fold into the access and leave a shared base.
#include <ranges>

#include "traces/ptx/lowering/builder.h"
#include "traces/ptx/lowering/optimize/replacements.h"
#include "traces/ptx/lowering/passes.h"

namespace warpsim::ptx::lowering {
namespace {

bool is_linear(const Instr& instr) {
  const Form form = instr.form;
  return instr.flag == kNoValue && instr.is_pure() &&
         (form == Form::add || form == Form::add_wide || form == Form::multiply || form == Form::multiply_wide ||
          form == Form::shift_left || form == Form::shift_left_wide);
}

// The values that something other than an address depends on.
std::vector<bool> find_other_uses(const Body& body) {
  std::vector<bool> used(body.values.size());
  const auto mark = [&](const Instr& instr, std::size_t first) {
    for (std::size_t index = first; index < instr.sources.size(); ++index) {
      if (instr.sources[index].is_value()) used[instr.sources[index].number] = true;
    }
  };
  for (const Block& block : body.blocks) {
    for (const Instr* instr : block.code) {
      if (!is_linear(*instr) && instr->kind != OpClass::async_copy)
        mark(*instr, instr->access.bytes != 0 ? instr->operand_words(0) : 0);
    }
  }
  for (auto node = body.order.rbegin(); node != body.order.rend(); ++node) {
    const std::vector<Instr*>& code = body.blocks[*node].code;
    for (auto& instr : std::views::reverse(code)) {
      if (!is_linear(*instr)) continue;
      if (used[instr->results.front()] || used[instr->results.back()]) mark(*instr, 0);
      if (instr->form == Form::multiply_wide) {  // a literal cannot pass the widening of a factor
        for (const Source& factor : {instr->sources[0], instr->sources[1]}) {
          if (factor.is_value()) used[factor.number] = true;
        }
      }
    }
  }
  return used;
}

class Mover {
 public:
  explicit Mover(Body& body) : body_(body), builder_(body), replacements_(body), used_(find_other_uses(body)) {}

  void run() {
    for (const Node node : body_.order) {
      std::vector<Instr*> code;
      for (Instr* instr : body_.blocks[node].code) {
        replacements_.apply(*instr);
        code.push_back(instr);
        if (!is_linear(*instr) || used_[instr->results.front()] || used_[instr->results.back()]) continue;
        builder_.move_to(code, *instr);
        move_literal(*instr);
      }
      body_.blocks[node].code = std::move(code);
    }
    replacements_.apply_everywhere();
  }

 private:
  // Takes the literal out of the operand of `words` sources from `first` on, if it is a sum with one.
  std::uint64_t take_literal(Words& in, std::size_t first, std::size_t words) const {
    const Instr* sum = body_.defined_as(in[first], words == 1 ? Form::add : Form::add_wide);
    if (sum == nullptr || sum->flag != kNoValue || sum->sources.size() != 2 * words || in[first].negated) return 0;
    if (in[first].bare() != sum->result(0) || in[first + words - 1].number != sum->results.back()) return 0;
    const Words& terms = sum->sources;
    if (!terms[words].is_immediate() || !terms.back().is_immediate() || terms[0].negated || terms[words].negated)
      return 0;
    for (std::size_t word = 0; word < words; ++word) in[first + word].rebind(terms[word]);
    return (words == 2 ? std::uint64_t{terms[3].number} << 32 : 0) | terms[words].number;
  }

  std::uint64_t take_literals(Form form, Words& in) const {
    switch (form) {
      case Form::add:
        return in.size() != 2 || in[1].is_immediate() ? 0 : take_literal(in, 0, 1) + take_literal(in, 1, 1);
      case Form::add_wide:
        return in[2].is_immediate() ? 0 : take_literal(in, 0, 2) + take_literal(in, 2, 2);
      case Form::multiply:
        return take_literal(in, 2, 1) + (in[1].is_immediate() ? take_literal(in, 0, 1) * in[1].number : 0);
      case Form::multiply_wide:
        return take_literal(in, 2, 2);
      default:
        return in.back().is_immediate() ? take_literal(in, 0, in.size() - 1) << in.back().number % 64 : 0;
    }
  }

  void move_literal(const Instr& instr) {
    Words in = instr.sources;
    const std::uint64_t literal = take_literals(instr.form, in);
    if (in == instr.sources) return;
    Instr& rest = builder_.emit(instr.form, instr.opcode, in, static_cast<unsigned>(instr.results.size()));
    rest.variant = instr.variant;
    const Words added = {Source::immediate(static_cast<std::uint32_t>(literal)),
                         Source::immediate(static_cast<std::uint32_t>(literal >> 32))};
    const Words whole = instr.results.size() == 1 ? Words{builder_.add(rest.result(), added[0])}
                                                  : builder_.add_wide(rest.result_words(), added);
    for (std::size_t word = 0; word < whole.size(); ++word) replacements_.add(instr.results[word], whole[word]);
  }

  Body& body_;
  Builder builder_;
  Replacements replacements_;
  std::vector<bool> used_;
};

}  // namespace

void gather_offsets(Body& body) { Mover(body).run(); }

}  // namespace warpsim::ptx::lowering
