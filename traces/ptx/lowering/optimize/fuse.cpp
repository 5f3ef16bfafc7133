// Joins an instruction with the one that gives its operand, where the machine does both at once.
#include <algorithm>

#include "traces/ptx/lowering/opcodes.h"
#include "traces/ptx/lowering/optimize/truth_table.h"
#include "traces/ptx/lowering/passes.h"

namespace warpsim::ptx::lowering {
namespace {

unsigned count_immediates(const Words& sources) {
  return static_cast<unsigned>(std::count_if(sources.begin(), sources.end(), [](const Source& source) {
    return source.is_immediate() && !source.is(0) && !source.encoded;
  }));
}

class Fuser {
 public:
  explicit Fuser(Body& body) : body_(body), uses_(body.count_uses()), uses_in_sums_(uses_.size()) {
    for (const Block& block : body.blocks) {
      for (const Instr* instr : block.code) {
        if (instr->form != Form::float_add || !instr->contracts) continue;
        for_each_use(*instr, [&](Value value) { ++uses_in_sums_[value]; });
      }
    }
  }

  void run() {
    for (const Node node : body_.order) {
      for (Instr* instr : body_.blocks[node].code) {
        if (instr->flag == kNoValue && instr->is_pure()) fuse(*instr);
      }
    }
  }

 private:
  void fuse(Instr& instr) {
    switch (instr.form) {
      case Form::add:
        return fuse_add(instr);
      case Form::add_wide:
        return fuse_add_wide(instr);
      case Form::logic:
        return fuse_logic(instr);
      case Form::compare:
        return fuse_compare(instr);
      case Form::extremum:
        return fuse_extremum(instr);
      case Form::float_add:
        return fuse_float_add(instr);
      case Form::float_saturate:
        return fuse_saturate(instr);
      default:
        return;
    }
  }

  [[nodiscard]] Instr* feeder(const Source& source, Form form) const {
    Instr* inner = body_.defined_as(source, form);
    return inner != nullptr && inner->flag == kNoValue && inner->is_pure() ? inner : nullptr;
  }

  // One that goes away once it is fused.
  [[nodiscard]] Instr* sole_feeder(const Instr& instr, const Source& source, Form form) const {
    Instr* inner = feeder(source, form);
    return inner != nullptr && uses_[source.number] == 1 && inner->block == instr.block ? inner : nullptr;
  }

  void rewrite(Instr& instr, Form form, const std::string& opcode, const Words& sources) {
    for (const Source& source : sources) {
      if (source.is_value()) ++uses_[source.number];
    }
    release(instr);
    instr.become(form, opcode, sources);
  }

  void release(const Instr& instr) {
    for (const Source& source : instr.sources) {
      if (!source.is_value() || --uses_[source.number] > 0) continue;
      const Instr& inner = *body_.values[source.number].definition;
      if (inner.results.size() != 1 || inner.flag != kNoValue || inner.form == Form::phi) continue;
      for (const Source& operand : inner.sources) {
        if (operand.is_value()) --uses_[operand.number];
      }
    }
  }

  void fuse_add(Instr& add) {
    if (add.sources.size() != 2) return;
    for (const auto attempt : {&Fuser::fuse_product, &Fuser::fuse_shift, &Fuser::fuse_funnel, &Fuser::fuse_sum}) {
      if ((this->*attempt)(add, add.sources[0], add.sources[1])) return;
      if ((this->*attempt)(add, add.sources[1], add.sources[0])) return;
    }
  }

  bool fuse_product(Instr& add, Source term, Source other) {
    const Instr* product = feeder(term, Form::multiply);
    if (product == nullptr || !product->sources[2].is(0) || uses_[term.number] > 1) return false;
    if (body_.blocks[product->block].loop != body_.blocks[add.block].loop) return false;
    Source factor = product->sources[1];
    if (term.negated && !factor.is_immediate()) return false;
    if (term.negated) factor.number = 0 - factor.number;
    rewrite(add, Form::multiply, "IMAD", {product->sources[0], factor, other});
    return true;
  }

  bool fuse_shift(Instr& add, Source term, Source other) {
    const Instr* left = feeder(term, Form::shift_left);
    const Instr* shift = left != nullptr ? left : feeder(term, Form::shift_right);
    if (shift == nullptr || !shift->sources[1].is_immediate() || (term.negated && left == nullptr)) return false;
    if (left == nullptr && uses_[term.number] > 1) return false;
    const std::string right_opcode = shift->variant == 1 ? "LEA.HI.SX32" : "LEA.HI";
    const Source shifted = term.negated ? -shift->sources[0] : shift->sources[0];
    rewrite(add, Form::shift_add, left != nullptr ? "LEA" : right_opcode, {shifted, other, encoded(shift->sources[1])});
    return true;
  }

  bool fuse_funnel(Instr& add, Source term, Source other) {
    const Instr* shift = sole_feeder(add, term, Form::other);
    if (shift == nullptr || !shift->opcode.starts_with("SHF") || shift->sources.size() != 3) return false;
    if (!shift->sources[1].is_immediate() || term.negated) return false;
    rewrite(add, Form::shift_add, "LEA.HI", {shift->sources[0], other, shift->sources[2], encoded(shift->sources[1])});
    return true;
  }

  bool fuse_sum(Instr& add, Source term, Source other) {
    const Instr* sum = sole_feeder(add, term, Form::add);
    if (sum == nullptr || sum->sources.size() != 2) return false;
    Words terms = sum->sources;
    for (Source& inner : terms) inner.negated = inner.negated != term.negated;
    terms.push_back(other);
    if (count_immediates(terms) > 1) return false;
    rewrite(add, Form::add, "IADD3", terms);
    return true;
  }

  // The multiplication is done again for each add, which costs no more than the add would.
  void fuse_add_wide(Instr& add) {
    for (const std::size_t side : {2U, 0U}) {
      const Words& in = add.sources;
      const Instr* product = feeder(in[side], Form::multiply_wide);
      if (product == nullptr || in[side] != product->result(0) || in[side + 1] != product->result(1)) continue;
      if (!product->sources[2].is(0) || !product->sources[3].is(0) || in[2 - side].negated) continue;
      rewrite(add, Form::multiply_wide, product->opcode,
              Words{product->sources[0], product->sources[1]} + joined({in[2 - side], in[3 - side]}));
      add.variant = product->variant;
      return;
    }
  }

  void fuse_logic(Instr& instr) {
    if (body_.is_in(instr.result(), File::predicate) && fuse_into_compare(instr)) return;
    for (std::size_t index = 0; index < instr.sources.size(); ++index) {
      const Instr* inner = sole_feeder(instr, instr.sources[index], Form::logic);
      if (inner == nullptr) continue;
      if (const auto both = composed({instr.variant, instr.sources}, index, {inner->variant, inner->sources})) {
        rewrite(instr, Form::logic, instr.opcode, both->inputs);
        instr.variant = both->table;
        return fuse_logic(instr);
      }
    }
  }

  // A comparison can combine its outcome with one predicate.
  bool fuse_into_compare(Instr& instr) {
    if (instr.sources.size() != 2) return false;
    for (const std::size_t side : {1U, 0U}) {
      const Instr* compare = sole_feeder(instr, instr.sources[side], Form::compare);
      if (compare == nullptr || combines(*compare) || compare->opcode.starts_with("LOP3")) continue;
      std::string opcode = compare->opcode;
      const std::size_t ones = count_bits(instr.variant);
      if (const std::size_t at = opcode.find(".AND"); at != std::string::npos && ones > 2) {
        opcode.replace(at, 4, ones == 4 ? ".XOR" : ".OR");
      }
      const std::uint32_t variant = (compare->variant * 251 + instr.variant + static_cast<unsigned>(side)) << 2;
      rewrite(instr, Form::compare, opcode, compare->sources + Words{instr.sources[1 - side]});
      instr.variant = variant;
      return true;
    }
    return false;
  }

  [[nodiscard]] bool combines(const Instr& compare) const {
    const auto predicates = std::count_if(compare.sources.begin(), compare.sources.end(),
                                          [&](const Source& source) { return body_.is_in(source, File::predicate); });
    return predicates > (compare.opcode.ends_with(".EX") ? 1 : 0);
  }

  // LOP3 can also say whether its result is zero.
  void fuse_compare(Instr& compare) {
    if (comparison_of(compare.variant) == Comparison::other || !compare.sources[1].is(0)) return;
    const Instr* logic = sole_feeder(compare, compare.sources[0], Form::logic);
    if (logic == nullptr || body_.architecture < 70 || compare.sources.size() > 2) return;
    const std::uint32_t variant = (compare.variant << 8 | logic->variant) << 2;
    rewrite(compare, Form::compare, "LOP3.LUT", logic->sources);
    compare.variant = variant;
  }

  void fuse_extremum(Instr& instr) {
    if (body_.architecture < 90 || instr.sources.size() != 2) return;
    for (const std::size_t side : {0U, 1U}) {
      const Instr* same = sole_feeder(instr, instr.sources[side], Form::extremum);
      const Instr* inner =
          same != nullptr && same->variant == instr.variant ? same : sole_feeder(instr, instr.sources[side], Form::add);
      if (inner == nullptr || inner->sources.size() != 2) continue;
      const Words sources = inner->sources + Words{instr.sources[1 - side]};
      if (count_immediates(sources) > 1) continue;
      const std::uint32_t variant = instr.variant;
      rewrite(instr, Form::extremum, inner == same ? "VIMNMX3" : "VIADDMNMX", sources);
      instr.variant = variant;
      return;
    }
  }

  void fuse_float_add(Instr& add) {
    const std::size_t words = add.results.size();
    if (!add.contracts || add.sources.size() != 2 * words) return;
    for (const std::size_t side : {std::size_t{0}, words}) {
      const Source& term = add.sources[side];
      const Instr* product = feeder(term, Form::float_multiply);
      if (product == nullptr || !product->contracts || product->kind != add.kind || term.absolute) continue;
      if (product->block != add.block || uses_[term.number] > uses_in_sums_[term.number]) continue;
      if (term.upper_half || term.number != product->results.front()) continue;
      Words sources = product->sources;
      sources.front().negated = sources.front().negated != term.negated;
      for (std::size_t word = 0; word < words; ++word) sources.push_back(add.sources[words - side + word]);
      std::string opcode = add.opcode;
      rewrite(add, Form::float_other, opcode.replace(1, 3, "FMA"), sources);
      return;
    }
  }

  void fuse_saturate(Instr& instr) {
    for (const Form form : {Form::float_add, Form::float_multiply, Form::float_other}) {
      const Instr* inner = sole_feeder(instr, instr.sources.front(), form);
      if (inner == nullptr || inner->kind != OpClass::fp32 || instr.sources.front().is_modified()) continue;
      return rewrite(instr, Form::float_other, inner->opcode + ".SAT", inner->sources);
    }
  }

  Body& body_;
  std::vector<std::uint32_t> uses_, uses_in_sums_;
};

}  // namespace

void fuse(Body& body) {
  if (body.optimized) Fuser(body).run();
  remove_dead_code(body);
}

}  // namespace warpsim::ptx::lowering
