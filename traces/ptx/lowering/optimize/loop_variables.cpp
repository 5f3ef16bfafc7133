// Which loop variables cost a move on each trip.
#include <algorithm>

#include "traces/ptx/lowering/passes.h"

namespace warpsim::ptx::lowering {
namespace {

using Code = std::vector<Instr*>;

bool reads(const Instr& instr, Value value) {
  bool found = false;
  for_each_use(instr, [&](Value used) { found = found || used == value; });
  return found && instr.form != Form::phi;
}

bool depends_on(const Instr& instr, const Instr& other) {
  bool found = false;
  for_each_result(other, [&](Value value) { found = found || reads(instr, value); });
  return found;
}

bool may_move(const Instr& instr) { return instr.is_pure() && instr.issues() && !instr.guard.exists(); }

// Either the update sinks below the last read of the old value, or that read rises above it. A prefetch stays early.
void order_update(Code& code, Value old, const Instr* update) {
  const auto writer = std::find(code.begin(), code.end(), update);
  const auto last =
      std::find_if(code.rbegin(), code.rend(), [&](const Instr* instr) { return reads(*instr, old); }).base();
  if (last <= writer + 1 || (*(last - 1))->form == Form::branch) return;
  const Instr& reader = **(last - 1);
  if (may_move(*update) &&
      std::none_of(writer + 1, last, [&](const Instr* instr) { return depends_on(*instr, *update); })) {
    std::rotate(writer, writer + 1, last);
  } else if (may_move(reader) && may_move(*update) &&
             std::none_of(writer, last - 1, [&](const Instr* instr) { return depends_on(reader, *instr); })) {
    std::rotate(writer, last - 1, last);
  }
}

// ptxas keeps the halves of a stepped pointer apart, and pairs them up for an access that is its only other use.
void copy_stepped_pointers(Body& body, Block& block, const std::vector<std::uint32_t>& uses) {
  Code code;
  for (Instr* instr : block.code) {
    const bool is_global = instr->access.bytes != 0 && instr->operand_words(0) == 2;
    const Instr* phi = is_global ? body.defined_as(instr->sources[0], Form::phi) : nullptr;
    const auto is_step = [&](const Source& source) { return body.defined_as(source, Form::add) != nullptr; };
    if (phi != nullptr && phi->block == block.loop && uses[phi->results.front()] == 2 && is_step(phi->sources.back())) {
      for (const std::size_t word : {0U, 1U}) {
        code.push_back(&body.create(*instr, Form::move, "MOV", {instr->sources[word].bare()}));
        instr->sources[word].rebind(Source::of(body.add_result(*code.back())));
      }
    }
    code.push_back(instr);
  }
  block.code = std::move(code);
}

}  // namespace

void arrange_loop_variables(Body& body) {
  const std::vector<std::uint32_t> uses = body.count_uses();
  for (Node node = 0; node < body.blocks.size(); ++node) {
    Block& block = body.blocks[node];
    if (block.loop != node) continue;
    for (std::size_t index = block.code.size(); index-- > 0;) {
      const Instr& phi = *block.code[index];
      if (phi.form != Form::phi) continue;
      for (const Source& source : phi.sources) {
        const Instr* update = source.is_value() ? body.values[source.number].definition : nullptr;
        if (update != nullptr && update->block == node) order_update(block.code, phi.results.front(), update);
      }
    }
    copy_stepped_pointers(body, block, uses);
  }
}

}  // namespace warpsim::ptx::lowering
