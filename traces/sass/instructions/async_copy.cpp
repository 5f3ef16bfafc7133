// Asynchronous, bulk and tensor copies, and the waits for them.
#include "traces/base/number.h"
#include "traces/sass/instructions/accesses.h"
#include "traces/sass/instructions/atomic.h"

namespace warpsim::sass {
namespace {

using Kind = Operand::Kind;

constexpr std::string_view kCountsBytes = ".mbarrier::complete_tx::bytes";

// Where the predicate is false, the copy reads nothing. With .ZFILL, the source's lowest bits count bytes not to read.
void translate_copy(Translator& t) {
  const unsigned bytes = 4 * take_size(t).registers;
  const bool fills = t.take("ZFILL");
  const Operand to = t.next(Kind::address), from = t.next(Kind::address);
  t.op().detail = take_ordering(t, from).hint.detail();
  const Text reads = t.has_more() ? t.predicate() : "1";
  Text source, how_much;
  if (fills) {
    const Text address = wide_address_value(t, from), aligned = t.wide_temporary();
    const Text unread = t.compute("and.b32", {address, std::to_string(bytes - 1)});
    how_much = ", " + t.compute("selp.b32", {t.compute("sub.s32", {std::to_string(bytes), unread}), "0", reads});
    t.emit("and.b64 {}, {}, -{}", aligned, address, bytes);
    source = fmt::format("[{}]", aligned);
  } else {
    source = address_of(t, from, "global");
    if (reads != "1") how_much = reads == "0" ? ", 0" : reads.starts_with('!') ? ", " + reads.substr(1) : ", !" + reads;
  }
  t.emit("cp.async.shared.global {}, {}, {}{}", address_of(t, to, "shared"), source, bytes, how_much);
}

// DEPBAR.LE SB0, 2 waits until at most two are left on that scoreboard. A list names others that must be down.
void translate_wait(Translator& t) {
  Control& control = t.op().control;
  const auto scoreboard_in = [](std::string_view digit) {
    const unsigned number = number_from<unsigned>(digit).value_or(Control::kNoScoreboard);
    if (number >= Control::kNoScoreboard) throw Untranslatable("there is no such scoreboard");
    return number;
  };
  t.time_as(OpClass::nop);
  if (t.take("LE")) {
    const std::string_view name = t.next(Kind::name).name;
    const unsigned scoreboard = scoreboard_in(name.substr(name.size() - 1));
    t.op().amount = static_cast<std::uint32_t>(t.immediate());
    const std::optional<AsyncQueue> queue = t.scope().surroundings.queue_on(scoreboard, t.instruction());
    if (queue) t.time_as(OpClass::wait_group, *queue);
    if (!queue || t.op().amount == 0) control.waits |= static_cast<std::uint8_t>(1U << scoreboard);
  }
  if (!t.has_more()) return;
  const std::string_view list = t.next(Kind::name).name;
  for (const std::string_view digit : split(list.substr(1, list.size() - 2), ','))
    control.waits |= static_cast<std::uint8_t>(1U << scoreboard_in(digit));
}

// [UR8] stands for that register and those after it.
Operand first_of_list(Translator& t) {
  const Operand list = t.next(Kind::address);
  if (list.terms.size() != 1 || list.value != 0) throw Untranslatable("a uniform register is expected in brackets");
  return list.terms.front();
}

Text bracketed(const Text& value) { return fmt::format("[{}]", value); }

void take_bulk_policy(Translator& t, OpClass kind) {
  CacheHint hint = t.next_is(Kind::descriptor) ? policy_in(t, t.next()) : CacheHint{};
  if (kind == OpClass::prefetch) hint.l1 = L1Hint::bypass;
  t.time_as(kind, hint.detail());
}

// One register holds the size in units of 16 bytes, and above that the blocks of a multicast.
Text bytes_in(Translator& t, const Text& size) {
  return t.compute("shl.b32", {t.compute("and.b32", {size, "0xffff"}), "4"});
}

// A destination in shared memory is followed by its mbarrier.
void translate_bulk_copy(Translator& t) {
  t.restrict_to_one_lane();
  const bool stores = t.take_required({"G", "S"}) == "g", from_global = t.take_required({"G", "S"}) == "g";
  const bool multicasts = t.take("MULTICAST");
  const Text reduction = t.stem() == "UBLKRED" ? take_atomic_form(t).modifiers() : "";
  const Operand to = first_of_list(t), from = first_of_list(t);
  const Text size = t.word();
  Text operands = fmt::format("[{}], [{}], {}", stores ? t.wide(to) : t.word(to),
                              from_global ? t.wide(from) : t.word(from), bytes_in(t, size));
  if (!stores) operands += ", " + bracketed(t.word(register_after(to, 1)));
  if (multicasts) operands += ", " + t.compute("shr.u32", {size, "16"});
  take_bulk_policy(t, stores ? OpClass::bulk_store : OpClass::bulk_load);
  t.emit("cp{}.async.bulk.{}.{}{}{}{} {}", reduction.empty() ? "" : ".reduce", stores ? "global" : "shared::cluster",
         from_global ? "global" : "shared::cta", stores ? ".bulk_group" : kCountsBytes,
         multicasts ? ".multicast::cluster" : "", reduction, operands);
}

void translate_bulk_prefetch(Translator& t) {
  t.restrict_to_one_lane();
  t.allow({"L2"});
  const Text from = t.wide(first_of_list(t)), bytes = bytes_in(t, t.word());
  take_bulk_policy(t, OpClass::prefetch);
  t.emit("cp.async.bulk.prefetch.L2.global [{}], {}", from, bytes);
}

// The offsets of im2col share the lower half of a register.
Text im2col_offsets(Translator& t, const Text& packed, unsigned rank) {
  if (rank < 3) throw Untranslatable("im2col needs three dimensions or more");
  const unsigned bits = 16 / (rank - 2);
  std::vector<Text> offsets;
  for (unsigned axis = 0; axis + 2 < rank; ++axis)
    offsets.push_back(t.compute("bfe.u32", {packed, std::to_string(axis * bits), std::to_string(bits)}));
  return vector_of(offsets);
}

// The first list has the shared address (but for a prefetch), a load's mbarrier, and the coordinates.
void translate_tensor_copy(Translator& t) {
  t.restrict_to_one_lane();
  t.allow({"L2"});
  const bool loads = t.stem() == "UTMALDG", prefetches = t.stem() == "UTMAPF";
  const bool im2col = t.take("IM2COL"), multicasts = t.take("MULTICAST");
  const Text dimensions = t.take_required({"1D", "2D", "3D", "4D", "5D"});
  const Text reduction = t.stem() == "UTMAREDG" ? "." + take_atomic_form(t).operation : "";
  const auto rank = static_cast<unsigned>(dimensions.front() - '0');
  const Operand list = first_of_list(t);
  const Text map = t.wide(first_of_list(t));
  const Text tensor = fmt::format("[{}, {}]", map,
                                  vector_of(t.words(register_after(list, loads        ? 2
                                                                         : prefetches ? 0
                                                                                      : 1),
                                                    rank)));
  const Text extra = t.next_is(Kind::reg) ? t.word() : "0";
  const Text offsets = im2col && (loads || prefetches) ? ", " + im2col_offsets(t, extra, rank) : "";
  const std::string_view mode = !im2col ? ".tile" : offsets.empty() ? ".im2col_no_offs" : ".im2col";
  take_bulk_policy(t, loads ? OpClass::bulk_load : prefetches ? OpClass::prefetch : OpClass::bulk_store);
  if (prefetches) return t.emit("cp.async.bulk.prefetch.tensor.{}.L2.global{} {}{}", dimensions, mode, tensor, offsets);
  const Text shared = bracketed(t.word(list));
  if (!loads) {
    return t.emit("cp{}.async.bulk.tensor.{}.global.shared::cta{}{}.bulk_group {}, {}",
                  reduction.empty() ? "" : ".reduce", dimensions, reduction, mode, tensor, shared);
  }
  const Text blocks = multicasts ? ", " + t.compute("shr.u32", {extra, "16"}) : "";
  t.emit("cp.async.bulk.tensor.{}.shared::cluster.global{}{}{} {}, {}, [{}]{}{}", dimensions, mode, kCountsBytes,
         multicasts ? ".multicast::cluster" : "", shared, tensor, t.word(register_after(list, 1)), offsets, blocks);
}

// The address is a pair: where the value goes, and the mbarrier that counts it. Only the signal is timed.
void translate_signalled_store(Translator& t) {
  const Operand address = t.next(Kind::address);
  if (address.terms.size() != 1) throw Untranslatable("this form of address is not supported");
  const std::vector<Text> pair = t.words(register_after(address.terms.front(), 0), 2);
  Text form, value;
  if (t.stem() == "STAS") {
    const AccessSize size = take_size(t);
    form = size.modifiers();
    value = vector_of(t.words(t.next(), size.registers));
  } else {
    const AtomicForm atomic = take_atomic_form(t);
    form = atomic.modifiers();
    value = atomic.is_wide() ? t.wide(t.next()) : t.word();
  }
  t.time_as(OpClass::signal);
  t.emit("{}.async.shared::cluster{}{} [{}+{}], {}, [{}]", t.stem() == "STAS" ? "st" : "red", kCountsBytes, form,
         pair[0], address.value, value, pair[1]);
}

const Rules kAsyncCopyRules{
    {"LDGSTS", translate_copy},
    {"LDGDEPBAR", [](Translator& t) { t.time_as(OpClass::commit_group, AsyncQueue::copy); }},
    {"UTMACMDFLUSH", [](Translator& t) { t.time_as(OpClass::commit_group, AsyncQueue::bulk); }},
    {"DEPBAR", translate_wait},
    {"UBLKCP UBLKRED", translate_bulk_copy},
    {"UBLKPF", translate_bulk_prefetch},
    {"UTMALDG UTMASTG UTMAREDG UTMAPF", translate_tensor_copy},
    {"STAS REDAS", translate_signalled_store},
};

}  // namespace
}  // namespace warpsim::sass
