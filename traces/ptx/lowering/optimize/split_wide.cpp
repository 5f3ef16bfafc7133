// 64-bit adds and shifts become pairs of instructions, and take in the shifts and sign extensions that feed them.
#include "traces/ptx/lowering/builder.h"
#include "traces/ptx/lowering/optimize/replacements.h"
#include "traces/ptx/lowering/passes.h"

namespace warpsim::ptx::lowering {
namespace {

class Splitter {
 public:
  explicit Splitter(Body& body) : body_(body), builder_(body), replacements_(body), uses_(body.count_uses()) {}

  void run() {
    for (Block& block : body_.blocks) {
      std::vector<Instr*> code;
      for (Instr* instr : block.code) {
        if (instr->form != Form::add_wide && instr->form != Form::shift_left_wide) {
          code.push_back(instr);
          continue;
        }
        builder_.move_to(code, *instr);
        const Words halves = instr->form == Form::add_wide ? split_add(*instr) : split_shift(instr->sources);
        for (const unsigned word : {0U, 1U}) replacements_.add(instr->results[word], halves[word]);
      }
      block.code = std::move(code);
    }
    replacements_.apply_everywhere();
  }

 private:
  [[nodiscard]] const Instr* pair_from(const Source& low, const Source& high, Form form) const {
    const Instr* inner = body_.optimized ? body_.defined_as(low, form) : nullptr;
    return inner != nullptr && low == inner->result(0) && high == inner->result(1) ? inner : nullptr;
  }

  [[nodiscard]] bool is_sign_of(const Source& high, const Source& low) const {
    const Instr* shift = body_.optimized && !high.negated ? body_.defined_as(high, Form::shift_right) : nullptr;
    return shift != nullptr && shift->variant == 1 && shift->sources[0] == low && shift->sources[1].is(31);
  }

  Words split_shift(const Words& in) {
    if (in[2].is_immediate() && in[2].number >= 32) {
      return {kZero, builder_.shift_left(in[0], Source::immediate(in[2].number - 32))};
    }
    return {builder_.shift_left(in[0], in[2]), builder_.op("SHF.L.U64.HI", {in[0], in[2], in[1]})};
  }

  Words chain(Form form, std::string_view low_opcode, const Words& low, std::string_view high_opcode,
              const Words& high) {
    Instr& first = builder_.emit(form, low_opcode, low);
    const Source carry = Source::of(body_.add_flag(first));
    return {first.result(), builder_.op(Form::add_carry, high_opcode, high + Words{carry})};
  }

  [[nodiscard]] const Instr* short_shift(const Source& low, const Source& high) const {
    const Instr* shift = pair_from(low, high, Form::shift_left_wide);
    return shift != nullptr && shift->sources[2].is_immediate() && shift->sources[2].number < 32 ? shift : nullptr;
  }

  [[nodiscard]] bool has_shifted_term(const Instr& add) const {
    return short_shift(add.sources[0], add.sources[1]) != nullptr ||
           short_shift(add.sources[2], add.sources[3]) != nullptr;
  }

  Words split_add(const Instr& add) {
    const Words& in = add.sources;
    for (const std::size_t side : {0U, 2U}) {
      if (const Instr* shift = short_shift(in[side], in[side + 1])) {
        const Words& x = shift->sources;
        return chain(Form::shift_add, "LEA", {x[0], in[2 - side], encoded(x[2])}, "LEA.HI.X",
                     {x[0], in[3 - side], x[1], encoded(x[2])});
      }
    }
    for (const std::size_t side : {0U, 2U}) {
      const Instr* sum = pair_from(in[side], in[side + 1], Form::add_wide);
      if (sum == nullptr || uses_[in[side].number] > 1 || sum->block != add.block || has_shifted_term(*sum)) continue;
      const Words& x = sum->sources;
      return chain(Form::add, "IADD3", {x[0], x[2], in[2 - side]}, "IADD3.X", {x[1], x[3], in[3 - side]});
    }
    for (const std::size_t side : {0U, 2U}) {
      if (is_sign_of(in[side + 1], in[side])) {
        return chain(Form::add, "IADD3", {in[0], in[2]}, "LEA.HI.X.SX32", {in[side], in[3 - side]});
      }
    }
    return chain(Form::add, "IADD3", {in[0], in[2]}, "IADD3.X", {in[1], in[3]});
  }

  Body& body_;
  Builder builder_;
  Replacements replacements_;
  std::vector<std::uint32_t> uses_;
};

}  // namespace

void split_wide(Body& body) { Splitter(body).run(); }

}  // namespace warpsim::ptx::lowering
