// Special registers, and instructions that change no value.
#include <algorithm>

#include "traces/exec/memory/spaces.h"
#include "traces/sass/translator.h"

namespace warpsim::sass {
namespace {

struct SpecialName {
  std::string_view machine, ptx;
};

// clang-format off
constexpr auto kSpecialNames = std::to_array<SpecialName>({
    {"SR_TID.X", "%tid.x"}, {"SR_TID.Y", "%tid.y"}, {"SR_TID.Z", "%tid.z"},
    {"SR_CTAID.X", "%ctaid.x"}, {"SR_CTAID.Y", "%ctaid.y"}, {"SR_CTAID.Z", "%ctaid.z"},
    {"SR_LANEID", "%laneid"}, {"SR_EQMASK", "%lanemask_eq"}, {"SR_LTMASK", "%lanemask_lt"},
    {"SR_LEMASK", "%lanemask_le"}, {"SR_GTMASK", "%lanemask_gt"}, {"SR_GEMASK", "%lanemask_ge"},
    {"SR_VIRTUALSMID", "%smid"}, {"SR_CgaCtaId", "%cluster_ctarank"},
    {"SR_CLOCKLO", "%clock64"}, {"SR_CLOCKHI", "%clock_hi"},
    {"SR_GLOBALTIMERLO", "%globaltimer"}, {"SR_GLOBALTIMERHI", "%globaltimer_hi"},
    {"SRZ", "0"}, {"SR_LMEMHIOFF", "0"},
});
// clang-format on

Text special_value(Translator& t, std::string_view name) {
  if (name == "SR_SWINHI") return std::to_string(exec::kSharedWindow >> 32);
  if (name.starts_with("SR_PM")) return "%pm0";
  if (name == "SR_VIRTID") return t.compute("mad.lo.u32", {"%warpid", "256", "%laneid"});
  if (name == "SR_VIRTCFG") return t.compute("mad.lo.u32", {"%nwarpid", "256", "32"});
  // From Ampere on, this includes what the driver keeps.
  if (name == "SR_SMEMSZ") {
    return t.scope().cubin.architecture() < 80
               ? "%total_smem_size"
               : t.compute("add.u32", {t.compute("and.b32", {t.compute("add.u32", {"%total_smem_size", "15"}), "-16"}),
                                       "%reserved_smem_offset_cap"});
  }
  const auto* const special = std::ranges::find(kSpecialNames, name, &SpecialName::machine);
  if (special == kSpecialNames.end()) throw Untranslatable(fmt::format("{} is not supported", name));
  return Text(special->ptx);
}

// CS2R reads a pair unless it says .32. With SRZ, that is a quick way to clear two registers.
void translate_special_read(Translator& t) {
  const bool reads_pair = t.stem() == "CS2R" && !t.take("32");
  const Operand result = t.next();
  const Text value = special_value(t, t.next(Operand::Kind::name).name);
  if (reads_pair && value != "0") return t.emit("mov.b64 {}, {}", t.wide_result(result), value);
  if (reads_pair) t.time_as(OpClass::alu);
  for (const Text& word : t.results(result, reads_pair ? 2 : 1)) t.emit("mov.b32 {}, {}", word, value);
}

// The assembler borrows these two as spare registers.
void translate_spare_move(Translator& t) {
  t.allow({"32"});
  const auto spare = [&] {
    const std::string_view name = t.next().name;
    if (name != "Rpc.LO" && name != "Rpc.HI") throw Untranslatable(fmt::format("{} is not supported", name));
    return Text(name == "Rpc.LO" ? "%spare0" : "%spare1");
  };
  const Text result = t.next_is(Operand::Kind::name) ? spare() : t.result();
  t.emit("mov.b32 {}, {}", result, t.next_is(Operand::Kind::name) ? spare() : t.word());
}

// Every warp has room for all registers here, so a request for more is always granted.
void translate_register_reallocation(Translator& t) {
  t.allow({"TRY_ALLOC", "DEALLOC", "CTAPOOL"});
  t.emit("mov.pred {}, 1", t.optional_predicate_result());
  t.immediate();
}

// The executor makes every write in program order, and starts a dependent launch only when the one before has ended.
// A block keeps the shared memory that it gives back with USETSHMSZ.
void translate_nothing(Translator& t) {
  t.allow({"VIEW", "ASYNC", "S", "G", "T", "PF", "IV", "IVALL", "FLUSH"});
  t.ignore_rest();
}

const Rules kSystemRules{
    {"S2R S2UR CS2R", translate_special_read},
    {"RPCMOV", translate_spare_move},
    {"USETMAXREG", translate_register_reallocation},
    {"NOP ENDCOLLECTIVE ERRBAR CGAERRBAR FENCE UTMACCTL ACQBULK PREEXIT PMTRIG USETSHMSZ", translate_nothing},
};

}  // namespace
}  // namespace warpsim::sass
