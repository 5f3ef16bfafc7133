// Loads, stores, prefetches and fences.
#include "traces/sass/instructions/accesses.h"

namespace warpsim::sass {
namespace {

using Kind = Operand::Kind;

// A strong access runs only when the timing model has reached it, since its moment matters to other warps.
Text access_mnemonic(Translator& t, std::string_view verb, const Operand& address, const AccessSize& size) {
  const std::string_view space = space_named_by(t.stem().substr(2));
  const Ordering ordering = take_ordering(t, address);
  t.op().detail = ordering.hint.detail();
  const bool polls = verb == "ld" && !ordering.read_only && t.scope().surroundings.may_poll(t.instruction());
  return fmt::format("{}{}{}{}{}", verb, ordering.strong || polls ? ".volatile" : "", space_modifier(space),
                     ordering.read_only ? ".nc" : "", size.modifiers());
}

void translate_load(Translator& t) {
  const AccessSize size = take_size(t);
  const Text results = vector_of(t.results(t.next(), size.registers));
  const Operand address = t.next(Kind::address);
  const Text where = address_of(t, address, space_named_by(t.stem().substr(2)));
  t.emit("{} {}, {}", access_mnemonic(t, "ld", address, size), results, where);
}

void translate_store(Translator& t) {
  const AccessSize size = take_size(t);
  const Operand address = t.next(Kind::address);
  const Text where = address_of(t, address, space_named_by(t.stem().substr(2)));
  const Text values = vector_of(t.words(t.next(), size.registers));
  t.emit("{} {}, {}", access_mnemonic(t, "st", address, size), where, values);
}

// Parameters, and whatever ULDC reads at a fixed place, are known when the launch starts and need no load.
void translate_constant_load(Translator& t) {
  const AccessSize size = take_size(t);
  const Operand result = t.next(), constant = t.next(Kind::constant);
  ConstantBanks& banks = t.scope().banks;
  if (constant.terms.empty() && (constant.number == kDriverBank || t.stem() == "ULDC") && size.registers <= 2) {
    const bool is_wide = size.registers == 2;
    const unsigned bytes = is_wide ? 8 : size.type.ends_with('8') ? 1 : size.type.ends_with("16") ? 2 : 4;
    const std::uint32_t place = banks.place_of(constant.number, constant.value, bytes);
    t.op().offset = place;
    return t.emit("mov.b{} {}, {}", is_wide ? 64 : 32, is_wide ? t.wide_result(result) : t.result(result),
                  banks.register_for(place, is_wide ? "b64" : size.type));
  }
  Operand place = constant;
  place.value += banks.start_of(constant.number);
  const Text where = address_of(t, place, "const");
  t.emit("ld.const{} {}, {}", size.modifiers(), vector_of(t.results(result, size.registers)), where);
}

void translate_cache_control(Translator& t) {
  t.allow({"E", "U", "D"});
  const Text action = t.take_required({"IVALL", "PF1", "PF2", "PML2", "RML2", "DML2", "IV", "WB", "RS", "WBALL"});
  if (action == "ivall") t.time_as(OpClass::fence, FenceScope::acquire);
  if (!action.starts_with('p')) return t.ignore_rest();
  const CacheHint hint{action == "pf1" ? L1Hint::normal : L1Hint::bypass,
                       action == "pml2" ? Eviction::last : Eviction::normal};
  t.time_as(OpClass::prefetch, hint.detail());
  const std::string_view space = t.stem() == "CCTLL" ? "local" : "";
  t.emit("prefetch{}.{} {}", space_modifier(space), action == "pf1" ? "L1" : "L2", next_address(t, space));
}

void translate_fence(Translator& t) {
  t.allow({"SC", "ALL", "MMIO"});
  const Text scope = t.take_required({"CTA", "SM", "GPU", "SYS", "VC"});
  const bool is_block = scope == "cta" || scope == "sm";
  t.time_as(OpClass::fence, is_block ? FenceScope::block : FenceScope::device);
  t.emit("fence.{}", is_block ? "cta" : "gpu");
}

// .D is shared memory anywhere in the cluster.
void translate_space_query(Translator& t) {
  t.allow({"E"});
  const Text letter = t.take_required({"G", "S", "L", "D"}), result = t.predicate_result();
  if (t.result() != kSink) throw Untranslatable("a space's number is not supported");
  const std::string_view space = letter == "g"   ? "global"
                                 : letter == "s" ? "shared"
                                 : letter == "l" ? "local"
                                                 : "shared::cluster";
  t.emit("isspacep.{} {}, {}", space, result, wide_address_value(t, t.next(Kind::address)));
}

const Rules kLoadStoreRules{
    {"LD LDG LDS LDL", translate_load},      {"ST STG STS STL", translate_store}, {"LDC ULDC", translate_constant_load},
    {"CCTL CCTLL", translate_cache_control}, {"MEMBAR", translate_fence},         {"QSPC", translate_space_query},
};

}  // namespace
}  // namespace warpsim::sass
