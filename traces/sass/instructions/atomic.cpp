#include "traces/sass/instructions/atomic.h"

#include "traces/sass/instructions/accesses.h"

namespace warpsim::sass {
namespace {

using Kind = Operand::Kind;

// Where a space has no unit for the operation, a generic atomic does nothing and says so. Code follows for that case.
void restrict_to_spaces_with_a_unit(Translator& t, const Text& done, const AtomicForm& form, const Text& address) {
  const Text own_shared = t.predicate_temporary(), local = t.predicate_temporary();
  t.emit("isspacep.shared{} {}, {}", form.is_floating() ? "::cluster" : "", own_shared, address);
  t.emit("isspacep.local {}, {}", local, address);
  t.emit("and.pred {}, !{}, !{}", done, own_shared, local);
  t.restrict_to(done);
}

// .CAST gives 1 if the swap was made.
void translate_checked_swap(Translator& t, std::string_view space) {
  t.allow({"SPIN"});
  t.time_as(OpClass::atomic, AtomicKind::compare_swap);
  const bool is_wide = t.take("64");
  Text swapped = t.optional_predicate_result();
  const bool gives_number = t.next_is(Kind::reg);
  const Operand result = gives_number ? t.next() : Operand{};
  const Operand address = t.next(Kind::address);
  take_ordering(t, address);
  const Text where = address_of(t, address, space), type = is_wide ? "b64" : "b32";
  const auto source = [&] { return is_wide ? t.wide(t.next()) : t.word(); };
  const Text expected = source(), value = source(), old = is_wide ? t.wide_temporary() : t.temporary();
  if (gives_number && swapped != kSink) t.emit("mov.pred {}, 1", swapped);
  if (gives_number) swapped = t.predicate_temporary();
  t.emit("atom{}.cas.spin.{} {}, {}, {}, {}", space_modifier(space), type, old, where, expected, value);
  t.emit("setp.eq.{} {}, {}, {}", type, swapped, old, expected);
  if (gives_number) t.emit("selp.{} {}, 1, 0, {}", type, is_wide ? t.wide_result(result) : t.result(result), swapped);
}

// An arrival on Ampere's mbarrier, whose upper word counts up to the phase bit and is then filled from the lower.
Text emit_arrival(Translator& t, Operand address) {
  t.allow({"64"});
  const Text expected = t.compute("ld.shared.b32", {address_of(t, address, "shared")});
  address.value += 4;
  const Text counter = address_of(t, address, "shared"), last = t.predicate_temporary();
  Text old = t.compute("atom.shared.add.u32", {counter, "1"});
  t.emit("setp.eq.u32 {}, {}, 0x7fffffff", last, t.compute("and.b32", {old, "0x7fffffff"}));
  const Text refill = t.compute("selp.b32", {t.compute("add.u32", {expected, "0x40000000"}), "0", last});
  t.emit("red.shared.add.u32 {}, {}", counter, refill);
  return old;
}

void translate_shared_counting(Translator& t, bool arrives) {
  const Operand result = t.next(), address = t.next(Kind::address);
  if (arrives) {
    t.time_as(OpClass::load);
    const Text old = emit_arrival(t, address);
    for (const Text& half : t.results(result, 2)) t.emit("mov.b32 {}, {}", half, old);
    return;
  }
  t.allow({"INC", "32"});
  t.time_as(OpClass::store);  // lanes with one address count as one
  const Text where = address_of(t, address, "shared");
  t.emit("atom.shared.add.u32 {}, {}, 1", t.result(result), where);
}

void translate_atomic(Translator& t) {
  const bool is_reduction = t.stem().starts_with("RED");
  const std::string_view space = t.stem() == "RED" ? "global" : space_named_by(t.stem().substr(is_reduction ? 3 : 4));
  if (t.take("CAST")) return translate_checked_swap(t, space);
  if (const Text kind = t.take_one_of({"POPC", "ARRIVE"}); !kind.empty())
    return translate_shared_counting(t, kind == "arrive");
  const AtomicForm form = take_atomic_form(t);
  const Text done = t.optional_predicate_result();
  const Operand result = is_reduction ? Operand{.kind = Kind::reg, .number = Operand::kZero} : t.next();
  const Operand address = t.next(Kind::address);
  take_ordering(t, address);
  const Text where = address_of(t, address, space);
  const auto source = [&] { return form.is_wide() ? t.wide(t.next()) : vector_of(t.words(t.next(), form.registers)); };
  Text sources = source();
  if (form.operation == "cas") sources += ", " + source();
  if (done != kSink && !space.empty()) t.emit("mov.pred {}, 1", done);
  if (done != kSink && space.empty()) restrict_to_spaces_with_a_unit(t, done, form, wide_address_value(t, address));

  const bool swaps = form.operation == "cas" || form.operation == "exch";
  t.time_as(result.is_fixed() ? OpClass::reduction : OpClass::atomic, swaps                ? AtomicKind::compare_swap
                                                                      : form.is_floating() ? AtomicKind::floating
                                                                                           : AtomicKind::integer);
  const Text modifiers = (t.scope().surroundings.follows_fence(t.instruction()) ? ".release" : "") +
                         space_modifier(space) + form.modifiers();
  if (result.is_fixed()) return t.emit("red{} {}, {}", modifiers, where, sources);
  t.emit("atom{} {}, {}, {}", modifiers,
         form.is_wide() ? t.wide_result(result) : vector_of(t.results(result, form.registers)), where, sources);
}

// Hopper's form counts on an mbarrier of its own kind. Ampere's is in memory, where no wait for the copies is timed.
void translate_arrival_after_copies(Translator& t) {
  t.allow({"LDGSTSBAR", "64"});
  const Text counts = t.take_one_of({"TRANSCNT", "ARVCNT"});
  if (counts.empty()) {
    t.time_as(OpClass::load);
    emit_arrival(t, t.next(Kind::address));
    return;
  }
  t.time_as(OpClass::signal, 1);
  t.emit("cp.async.mbarrier.arrive{}.shared.b64 {}", counts == "arvcnt" ? ".noinc" : "", next_address(t, "shared"));
}

const Rules kAtomicRules{
    {"ATOM ATOMG ATOMS RED REDG", translate_atomic},
    {"ARRIVES", translate_arrival_after_copies},
};

}  // namespace

Text AtomicForm::modifiers() const {
  return fmt::format(".{}{}.{}", operation, registers == 1 ? "" : fmt::format(".v{}", registers), type);
}

AtomicForm take_atomic_form(Translator& t) {
  AtomicForm form{
      t.take_required({"ADD", "MIN", "MAX", "INC", "DEC", "AND", "OR", "XOR", "EXCH", "CAS"}),
      t.take_one_of({"U32",   "S32",   "64",     "U64",    "S64",    "F32",   "F64",   "F16", "BF16", "F16x2",
                     "F16x4", "F16x8", "BF16x2", "BF16x4", "BF16x8", "F32x2", "F32x4", "128", "SD32", "SD64"},
                    "u32")};
  t.allow({"FTZ", "RN"});  // which PTX does by itself
  if (form.type == "64") form.type = "u64";
  if (form.type.starts_with("sd")) form.type.replace(0, 2, "b");  // signed if the surface is
  if (form.type == "128") return {form.operation, "b32", 4};
  const std::size_t times = form.type.find('x');
  if (times == Text::npos) return form;
  const bool of_halves = !form.type.starts_with("f32");
  form.registers = static_cast<unsigned>(form.type.back() - '0') / (of_halves ? 2 : 1);
  form.type = form.type.substr(0, times) + (of_halves ? "x2" : "");
  return form;
}

}  // namespace warpsim::sass
