// Pascal multiplies 16 bits at a time, with XMAD.
#include "traces/ptx/lowering/builder.h"
#include "traces/ptx/lowering/optimize/replacements.h"
#include "traces/ptx/lowering/passes.h"

namespace warpsim::ptx::lowering {
namespace {

constexpr std::string_view kLowProduct = "XMAD t a b c; XMAD.MRG u a b; XMAD.PSL.CBCC r a u t";
constexpr std::string_view kShortProduct = "XMAD t a b c; XMAD.PSL r a b t";  // one factor fits 16 bits
constexpr std::string_view kHighProduct = "XMAD t a b; XMAD u a b; XMAD v a b; XMAD.CHI t a b t; IADD3.RS r t u v";
constexpr std::string_view kScaledIndex = "SHR h a #; ISCADD r0 a c0; IADD.X r1 h c1 r0";  // times a power of two

Words without_multiplier(Builder& builder, const Instr& instr) {
  const Words in = instr.sources + Words(4, kZero);
  const bool is_wide = instr.results.size() == 2;
  const std::vector<Words> inputs = {{in[0].bare()}, {in[1].bare()}, {in[2].bare()}};
  if (instr.opcode.starts_with("IMAD.HI")) return builder.expand(kHighProduct, inputs);
  const bool is_literal = in[1].is_immediate();
  if (is_literal && count_bits(in[1].number) == 1) {
    return builder.expand(is_wide ? kScaledIndex : "ISCADD r a c0", {inputs[0], {}, {in[2].bare(), in[3].bare()}});
  }
  const Words low = builder.expand(is_literal && in[1].number <= 0xffff ? kShortProduct : kLowProduct, inputs);
  return is_wide ? low + builder.expand(kHighProduct, inputs) : low;
}

}  // namespace

void expand_multiplies(Body& body) {
  Builder builder(body);
  Replacements replacements(body);
  for (Block& block : body.blocks) {
    std::vector<Instr*> code;
    for (Instr* instr : block.code) {
      const bool multiplies = instr->opcode.starts_with("IMAD") && !instr->opcode.starts_with("IMAD.X");
      if (!multiplies || instr->results.empty() || !body.is_in(instr->result(), File::general)) {
        code.push_back(instr);
        continue;
      }
      builder.move_to(code, *instr);
      const Words product = without_multiplier(builder, *instr);
      for (std::size_t word = 0; word < instr->results.size(); ++word)
        replacements.add(instr->results[word], product[word].bare());
    }
    block.code = std::move(code);
  }
  replacements.apply_everywhere();
}

}  // namespace warpsim::ptx::lowering
