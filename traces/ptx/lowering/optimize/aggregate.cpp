// An integer add to an address that all lanes share becomes a sum within the warp and one lane's atomic.
#include "traces/ptx/lowering/builder.h"
#include "traces/ptx/lowering/passes.h"

namespace warpsim::ptx::lowering {
namespace {

bool is_uniform(const Body& body, const Source& source) {
  return !source.is_value() || body.values[source.number].uniform;
}

bool may_aggregate(const Body& body, const Instr& instr) {
  if (instr.kind != OpClass::atomic && instr.kind != OpClass::reduction) return false;
  if (instr.access.bytes != 4 || instr.detail != static_cast<std::uint8_t>(AtomicKind::integer)) return false;
  if (instr.access.space == StateSpace::generic || !is_uniform(body, instr.sources.front())) return false;
  if (instr.opcode.find(".ADD") != std::string::npos) return true;
  const bool takes_extremum = instr.opcode.find(".M") != std::string::npos;
  return takes_extremum && instr.results.empty() && body.architecture >= 80;
}

// What the chosen lane adds.
Words emit_total(Builder& builder, const Instr& atomic, const Words& lanes) {
  Words term = {atomic.sources.back().bare()};
  if (is_uniform(builder.body(), term.front())) {
    return builder.expand(term.front().is(1) ? "POPC r a" : "POPC t a; IMAD r t b", {lanes, term});
  }
  if (atomic.results.empty() && builder.architecture() >= 80) return builder.expand("REDUX.SUM t a; MOV r t", {term});
  for (int step = 0; step < 5; ++step) term = builder.expand("SHFL.UP t a; IADD3 t a t; MOV r t", {term});
  return term;
}

void aggregate(Builder& builder, Instr& atomic, std::vector<Instr*>& code) {
  Body& body = builder.body();
  builder.move_to(code, atomic);
  const Words lanes = builder.expand("VOTE.ANY r", {});
  const Words leader = builder.expand("FLO.U32 r a", {lanes});
  const Words lane = builder.expand("S2R r", {});
  atomic.sources.back().rebind(emit_total(builder, atomic, lanes).front());
  atomic.guard = builder.compare("ISETP.EQ.U32.AND", {leader.front(), lane.front()});
  atomic.aggregated = true;
  code.push_back(&atomic);
  if (atomic.results.empty()) return;
  // The instruction that gives each lane its own old value takes over the atomic's result.
  const Value own = atomic.results.front();
  atomic.results.clear();
  body.add_result(atomic);
  builder.expand("S2R m; LOP3.LUT m m a; POPC m m; SHFL.IDX t b c; IADD3 r t m",
                 {lanes, atomic.result_words(), leader});
  code.back()->results = {own};
  body.values[own].definition = code.back();
}

}  // namespace

void aggregate_atomics(Body& body) {
  Builder builder(body);
  for (Block& block : body.blocks) {
    std::vector<Instr*> code;
    for (Instr* instr : block.code) {
      if (may_aggregate(body, *instr)) {
        aggregate(builder, *instr, code);
      } else {
        code.push_back(instr);
      }
    }
    block.code = std::move(code);
  }
}

}  // namespace warpsim::ptx::lowering
