#include "traces/isa/opcodes.h"

#include <unordered_map>

namespace warpsim::isa {
namespace {

struct Family {
  OpClass kind;
  std::string_view stems;  // each followed by a space
};

// clang-format off
constexpr auto kFamilies = std::to_array<Family>({
    {OpClass::alu, "IADD IADD3 IADD32I ISCADD ISCADD32I VIADDMNMX VIMNMX VIMNMX3 IABS IMNMX ICMP ISET ISETP LEA LOP LOP3 "
                   "LOP32I SHF SHL SHR BFE BFI BMSK SGXT MOV MOV32I SEL PRMT PLOP3 PSET PSETP CSET CSETP P2R R2P VOTE "
                   "VOTE_VTG ELECT FSEL FSET FSETP FCMP FMNMX HMNMX2 VHMNMX F2FP F2IP I2FP I2I I2IP VABSDIFF VABSDIFF4 VADD "
                   "VMNMX QSPC LEPC RPCMOV RRO "},
    {OpClass::int_multiply, "IMAD IMAD32I IMADSP IMUL IMUL32I XMAD IDP IDP4A VIADD "},
    {OpClass::fp32, "FADD FADD32I FMUL FMUL32I FFMA FFMA32I FSWZADD "},
    {OpClass::fp16, "HADD2 HADD2_32I HMUL2 HMUL2_32I HFMA2 HFMA2_32I HSET2 HSETP2 "},
    {OpClass::fp64, "DADD DMUL DFMA DMNMX DSET DSETP "},
    {OpClass::special, "MUFU POPC FLO BREV FCHK "},
    {OpClass::convert, "F2F F2I I2F FRND "},
    {OpClass::uniform, "ULDC UMOV UIADD3 UIMAD UISETP ULEA UCLEA ULOP ULOP3 ULOP32I UPLOP3 UPSETP UPOPC UFLO UBREV UBMSK "
                       "UPRMT USEL USGXT USHF USHL USHR UF2FP UP2UR UR2UP R2UR VOTEU "},
    {OpClass::system_register, "S2R S2UR B2R R2B GETLMEMBASE SETLMEMBASE SETCTAID "},
    {OpClass::clock, "CS2R "},
    {OpClass::tensor, "HMMA IMMA DMMA BMMA QMMA "},
    {OpClass::tensor_async, "HGMMA IGMMA QGMMA BGMMA "},
    {OpClass::shuffle, "SHFL MOVM "},
    {OpClass::match, "MATCH "},
    {OpClass::warp_reduce, "REDUX "},
    {OpClass::constant_load, "LDC "},
    {OpClass::load, "LD LDG LDS LDL LDSM "},
    {OpClass::store, "ST STG STS STL STSM STAS SUST "},
    {OpClass::atomic, "ATOM ATOMG ATOMS SUATOM "},
    {OpClass::reduction, "RED REDG REDAS SURED "},
    {OpClass::texture, "TEX TEXS TLD TLDS TLD4 TLD4S TXD TXQ TMML SULD "},
    {OpClass::async_copy, "LDGSTS "},
    {OpClass::commit_group, "LDGDEPBAR UTMACMDFLUSH "},
    {OpClass::wait_group, "DEPBAR "},
    {OpClass::barrier, "BAR "},
    {OpClass::cluster_arrive, "UCGABAR_ARV "},
    {OpClass::cluster_wait, "UCGABAR_WAIT "},
    {OpClass::signal, "SYNCS ARRIVES "},
    {OpClass::fence, "MEMBAR "},
    {OpClass::sleep, "NANOSLEEP "},
    {OpClass::branch, "BRA BRX BRXU JMP JMX JMXU CALL CAL JCAL RET EXIT KILL BRK CONT RTT BPT "},
    {OpClass::converge, "BSYNC WARPSYNC SYNC ENDCOLLECTIVE "},
    {OpClass::nop, "NOP BSSY BREAK YIELD SSY PBK PCNT PRET PEXIT BMOV PMTRIG ERRBAR CGAERRBAR CCTL CCTLL CCTLT FENCE "
                   "WARPGROUP WARPGROUPSET USETMAXREG TEXDEPBAR "},
});
// clang-format on

std::unordered_map<std::string_view, OpClass> classes_by_stem() {
  std::unordered_map<std::string_view, OpClass> classes;
  for (auto [kind, stems] : kFamilies) {
    for (; !stems.empty(); stems.remove_prefix(stems.find(' ') + 1)) classes[stems.substr(0, stems.find(' '))] = kind;
  }
  return classes;
}

}  // namespace

std::optional<OpClass> class_of(std::string_view opcode) {
  static const auto kClasses = classes_by_stem();
  const auto found = kClasses.find(stem_of(opcode));
  if (found == kClasses.end()) return std::nullopt;
  const auto has = [opcode](std::string_view part) { return opcode.find(part) != std::string_view::npos; };
  if (found->second == OpClass::int_multiply && opcode.starts_with("IM") && (has(".WIDE") || has(".HI"))) {
    return OpClass::int_multiply_wide;
  }
  if (found->second == OpClass::fp16 && has(".BF16")) return OpClass::bf16;
  if (found->second == OpClass::convert && has("64")) return OpClass::convert_wide;
  if (found->first == "CCTL" && has(".PF")) return OpClass::prefetch;
  return found->second;
}

}  // namespace warpsim::isa
