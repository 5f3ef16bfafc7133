// Branches, calls, exits and convergence barriers. A call is only a jump: the code keeps its own return address.
#include <algorithm>

#include "traces/base/number.h"
#include "traces/exec/memory/spaces.h"
#include "traces/sass/translator.h"

namespace warpsim::sass {
namespace {

using Kind = Operand::Kind;

// A second guard, before the operands.
void take_condition(Translator& t) {
  if (t.next_is(Kind::predicate)) t.restrict_to(t.predicate());
}

CodeAddress next_address_of(const Translator& t) { return t.scope().start() + t.instruction().offset + kOpBytes; }

void emit_jump(Translator& t, Flow::Kind kind) {
  const CodeAddress target = t.code_address(t.next(Kind::label));
  t.flow() = {kind, {target}};
  t.emit("bra {}", label_of(target));
}

Text next_mask(Translator& t) {
  Operand mask = t.next();
  const bool inverted = std::exchange(mask.inverted, false);
  return inverted ? t.compute("not.b32", {t.word(mask)}) : t.word(mask);
}

// .DIV and .CONV branch on whether all lanes of a mask are here and pass the guard, .ANY on whether any lane passes,
// and .U on whether every lane does. They all take the whole path one way.
void translate_branch(Translator& t) {
  const bool needs_all = t.take("U");
  take_condition(t);
  const Text test = t.take_one_of({"DIV", "CONV", "ANY"});
  if (test == "any" || needs_all) t.widen_to_all_lanes(test == "any" ? "any" : "all");
  if (test == "div" || test == "conv") {
    const Text mask = t.next_is(Kind::label) ? "-1" : next_mask(t), together = t.predicate_temporary();
    t.emit_unguarded(fmt::format("sass.converged {}, {}, {}", together, mask, t.take_guard()));
    t.restrict_to(test == "conv" ? together : "!" + together);
  }
  emit_jump(t, Flow::Kind::jump);
}

// Code is within 4 GiB, so the lower word of a pair is enough.
void translate_indirect_branch(Translator& t) {
  take_condition(t);
  Flow flow{.kind = Flow::Kind::indirect_jump, .selector = t.word()};
  flow.base = (t.stem().starts_with("BRX") ? next_address_of(t) : 0) +
              static_cast<CodeAddress>(t.has_more() ? t.immediate() : 0);
  for (const std::string_view label : split(t.instruction().targets, ','))
    flow.targets.push_back(t.code_address({.name = label}));
  if (flow.targets.empty()) throw Untranslatable("its targets are not listed");
  t.flow() = flow;
}

// The register counts from a label (.REL), or from an address (.ABS).
void emit_through_register(Translator& t, Flow::Kind kind) {
  Flow flow{.kind = kind, .selector = t.word()};
  if (t.has_more())
    flow.base = t.next_is(Kind::label) ? t.code_address(t.next()) : static_cast<CodeAddress>(t.immediate());
  t.flow() = flow;
}

void translate_call(Translator& t) {
  t.allow({"REL", "ABS", "NOINC"});
  take_condition(t);
  t.next_is(Kind::label) ? emit_jump(t, Flow::Kind::call) : emit_through_register(t, Flow::Kind::indirect_call);
}

void translate_return(Translator& t) {
  t.allow({"REL", "ABS", "NODEC"});
  take_condition(t);
  emit_through_register(t, Flow::Kind::ret);
}

void translate_exit(Translator& t) {
  take_condition(t);
  t.flow().kind = Flow::Kind::exit;
  t.emit("exit");
}

void translate_trap(Translator& t) {
  t.take_required({"TRAP"});
  t.ignore_rest();
  t.flow().kind = Flow::Kind::exit;
  t.emit("trap");
}

// Its own address, or that of a label.
void translate_code_address(Translator& t) {
  const Text result = t.wide_result(t.next());
  const CodeAddress address = t.has_more() ? t.code_address(t.next(Kind::label)) : next_address_of(t) - kOpBytes;
  t.emit("mov.b64 {}, {}", result, exec::kFunctionWindow + address);
}

unsigned next_barrier(Translator& t) {
  const std::string_view name = t.next(Kind::name).name;
  const std::optional number = number_from<unsigned>(name.substr(1));
  if (!name.starts_with('B') || !number) throw Untranslatable(fmt::format("{} is not supported", name));
  return *number;
}

void translate_convergence(Translator& t) {
  t.allow({"RELIABLE", "RECONVERGENT"});
  take_condition(t);
  const unsigned barrier = next_barrier(t);
  if (t.stem() != "BSSY") return t.emit("sass.{} {}", t.stem() == "BSYNC" ? "bsync" : "break", barrier);
  t.next(Kind::label);  // where the lanes will go on, which BSYNC says too
  t.emit("sass.bssy{} {}", t.scope().surroundings.restores_barriers() ? ".nested" : "", barrier);
}

// A function saves and restores the barriers that it uses. The executor keeps them on a stack by itself.
void translate_barrier_move(Translator& t) {
  t.allow({"32", "CLEAR"});
  if (t.next_is(Kind::reg)) t.emit("mov.b32 {}, 0", t.result());
  next_barrier(t);
  if (t.has_more()) t.word();
}

// After .EXCLUSIVE, only lanes that name the same mask run together.
void translate_warp_barrier(Translator& t) {
  const Text members = t.take("ALL") ? "-1" : next_mask(t);
  if (t.take("COLLECTIVE")) t.next(Kind::label);
  t.emit("bar.warp.sync {}", members);
  if (t.take("EXCLUSIVE")) t.emit("sass.separate {}", members);
}

void translate_yield(Translator& t) {
  t.ignore_rest();
  t.emit("sass.yield");
}

// .SYNCS would end when an mbarrier's phase does, and the wait before it has already lasted that long.
void translate_sleep(Translator& t) {
  t.allow({"WARP"});
  const Text nanoseconds = t.word();
  t.take("SYNCS") ? t.time_as(OpClass::nop) : t.emit("nanosleep.u32 {}", nanoseconds);
}

const Rules kControlRules{
    {"BRA", translate_branch},        {"BRX BRXU JMX JMXU", translate_indirect_branch},
    {"CALL", translate_call},         {"RET", translate_return},
    {"EXIT", translate_exit},         {"BPT", translate_trap},
    {"LEPC", translate_code_address}, {"BSSY BSYNC BREAK", translate_convergence},
    {"BMOV", translate_barrier_move}, {"WARPSYNC", translate_warp_barrier},
    {"YIELD", translate_yield},       {"NANOSLEEP", translate_sleep},
};

}  // namespace

// Arguments come in R4 and up, results go to R4, and R20 has the return address.
Translation translate_driver_function(const SectionScope& scope, std::uint32_t symbol) {
  Translation result{scope.cubin.code_address(symbol)};
  const Instruction none;
  Translator t(scope, none, result);
  const auto reg = [](unsigned number) { return Operand{.kind = Kind::reg, .number = number}; };
  const std::string_view name = scope.cubin.symbols()[symbol].name;
  if (name == "vprintf") {
    t.emit("call ({}), vprintf, ({}, {})", t.result(reg(4)), t.wide(reg(4)), t.wide(reg(6)));
  } else if (name == "malloc") {
    t.emit("call ({}), malloc, ({})", t.wide_result(reg(4)), t.wide(reg(4)));
  } else if (name == "free") {
    t.emit("call free, ({})", t.wide(reg(4)));
  } else if (name == "__assertfail") {
    t.emit("call __assertfail, ({}, {}, {}, {}, 1)", t.wide(reg(4)), t.wide(reg(6)), t.word(reg(8)), t.wide(reg(10)));
  } else {
    result.refusal = fmt::format("it calls '{}', which the driver would provide and warpsim does not", name);
    t.emit("sass.refuse");
  }
  result.flow = {.kind = Flow::Kind::ret, .selector = t.word(reg(20))};
  return result;
}

}  // namespace warpsim::sass
