#include "traces/ptx/lowering/opcodes.h"

#include <algorithm>
#include <unordered_map>

namespace warpsim::ptx::lowering {
namespace {

using Classes = std::unordered_map<std::string_view, OpClass>;

// Any other stem is the integer and logic pipe's.
Classes make_classes() {
  Classes classes;
  const auto add = [&](OpClass kind, std::initializer_list<std::string_view> stems) {
    for (const std::string_view stem : stems) classes[stem] = kind;
  };
  add(OpClass::int_multiply, {"IMAD", "IDP", "XMAD", "VIADD"});
  add(OpClass::fp32, {"FADD", "FMUL", "FFMA"});
  add(OpClass::fp16, {"HADD2", "HMUL2", "HFMA2", "HSETP2", "HSET2"});
  add(OpClass::fp64, {"DADD", "DMUL", "DFMA", "DSETP"});
  add(OpClass::special, {"MUFU", "POPC", "FLO", "BREV", "FCHK"});
  add(OpClass::convert, {"F2I", "I2F", "F2F", "FRND"});
  add(OpClass::uniform, {"ULDC", "UMOV", "UIADD3", "UIMAD", "ULEA", "ULOP3", "USHF", "USEL", "UPRMT", "USGXT", "UFLO",
                         "UPOPC", "UISETP", "R2UR", "VOTEU"});
  add(OpClass::system_register, {"S2R", "S2UR", "B2R"});
  add(OpClass::clock, {"CS2R"});
  add(OpClass::tensor, {"HMMA", "IMMA", "DMMA", "BMMA"});
  add(OpClass::tensor_async, {"HGMMA", "IGMMA", "QGMMA", "BGMMA"});
  add(OpClass::shuffle, {"SHFL", "MOVM"});
  add(OpClass::match, {"MATCH"});
  add(OpClass::warp_reduce, {"REDUX"});
  add(OpClass::constant_load, {"LDC"});
  add(OpClass::load, {"LD", "LDG", "LDS", "LDL", "LDSM"});
  add(OpClass::store, {"ST", "STG", "STS", "STL", "STSM", "STAS", "SUST"});
  add(OpClass::atomic, {"ATOM", "ATOMG", "ATOMS"});
  add(OpClass::reduction, {"RED", "REDG", "REDAS"});
  add(OpClass::texture, {"TEX", "TLD", "TLD4", "SULD"});
  add(OpClass::async_copy, {"LDGSTS"});
  add(OpClass::commit_group, {"LDGDEPBAR", "UTMACMDFLUSH"});
  add(OpClass::wait_group, {"DEPBAR"});
  add(OpClass::barrier, {"BAR"});
  add(OpClass::cluster_arrive, {"UCGABAR_ARV"});
  add(OpClass::cluster_wait, {"UCGABAR_WAIT"});
  add(OpClass::signal, {"SYNCS", "ARRIVES"});
  add(OpClass::fence, {"MEMBAR"});
  add(OpClass::sleep, {"NANOSLEEP"});
  add(OpClass::branch, {"BRA", "BRX", "CALL", "RET", "EXIT", "BPT"});
  add(OpClass::converge, {"BSYNC", "WARPSYNC"});
  add(OpClass::nop,
      {"NOP", "BSSY", "YIELD", "BMOV", "ERRBAR", "CGAERRBAR", "CCTL", "FENCE", "WARPGROUP", "USETMAXREG", "UNKNOWN"});
  add(OpClass::await, {"AWAIT"});
  return classes;
}

}  // namespace

OpClass class_of(std::string_view opcode) {
  static const Classes kClasses = make_classes();
  const auto found = kClasses.find(stem_of(opcode));
  if (found == kClasses.end()) return OpClass::alu;
  if (opcode.starts_with("IMAD.WIDE") || opcode.starts_with("IMAD.HI")) return OpClass::int_multiply_wide;
  if (found->second == OpClass::convert && opcode.find("64") != std::string_view::npos) return OpClass::convert_wide;
  return found->second;
}

}  // namespace warpsim::ptx::lowering
