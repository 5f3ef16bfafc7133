#include "traces/formats/accelsim/opcodes.h"

#include <algorithm>
#include <charconv>

namespace warpsim::formats::accelsim {
namespace {

struct Family {
  OpClass kind;
  std::string_view mnemonics;  // each followed by a space
};

// Kepler to Hopper.
constexpr auto kFamilies = std::to_array<Family>({
    {OpClass::alu,
     "IADD IADD3 IADD32I ISCADD ISCADD32I VIADD VIADDMNMX VIMNMX VIMNMX3 IABS IMNMX ICMP ISET ISETP LEA LOP LOP3 "
     "LOP32I "
     "SHF SHL SHR BFE BFI BMSK SGXT MOV MOV32I SEL PRMT PLOP3 PSET PSETP CSET CSETP P2R R2P VOTE VOTE_VTG ELECT FSEL "
     "FSET "
     "FSETP FCMP FMNMX F2FP F2IP I2FP I2I I2IP VABSDIFF VABSDIFF4 VADD VMNMX QSPC LEPC RPCMOV RRO BMOV "},
    {OpClass::int_multiply, "IMAD IMAD32I IMADSP IMUL IMUL32I XMAD IDP IDP4A "},
    {OpClass::fp32, "FADD FADD32I FMUL FMUL32I FFMA FFMA32I FSWZADD "},
    {OpClass::fp16, "HADD2 HADD2_32I HMUL2 HMUL2_32I HFMA2 HFMA2_32I HMNMX2 HSET2 HSETP2 "},
    {OpClass::fp64, "DADD DMUL DFMA DMNMX DSET DSETP "},
    {OpClass::special, "MUFU POPC FLO BREV FCHK "},
    {OpClass::convert, "F2F F2I I2F FRND "},
    {OpClass::uniform,
     "ULDC UMOV UIADD3 UIMAD UISETP ULEA UCLEA ULOP ULOP3 ULOP32I UPLOP3 UPSETP UPOPC UFLO UBREV UBMSK UPRMT USEL "
     "USGXT "
     "USHF USHL USHR UF2FP UP2UR UR2UP R2UR VOTEU "},
    {OpClass::system_register, "S2R S2UR B2R R2B GETLMEMBASE SETLMEMBASE SETCTAID "},
    {OpClass::clock, "CS2R "},
    {OpClass::tensor, "HMMA IMMA DMMA "},
    {OpClass::tensor_async, "HGMMA IGMMA QGMMA "},
    {OpClass::shuffle, "SHFL MOVM "},
    {OpClass::match, "MATCH "},
    {OpClass::warp_reduce, "REDUX "},
    {OpClass::constant_load, "LDC "},
    {OpClass::load, "LD LDG LDS LDL LDSM SULD "},
    {OpClass::store, "ST STG STS STL STSM SUST "},
    {OpClass::atomic, "ATOM ATOMG ATOMS SUATOM "},
    {OpClass::reduction, "RED REDG SURED "},
    {OpClass::texture, "TEX TEXS TLD TLDS TLD4 TLD4S TXD TXQ TMML "},
    {OpClass::async_copy, "LDGSTS "},
    {OpClass::commit_group, "LDGDEPBAR "},
    {OpClass::wait_group, "DEPBAR "},
    {OpClass::barrier, "BAR "},
    {OpClass::fence, "MEMBAR "},
    {OpClass::sleep, "NANOSLEEP "},
    {OpClass::branch, "BRA BRX BRXU JMP JMX JMXU CALL CAL JCAL RET EXIT KILL BRK CONT RTT "},
    {OpClass::converge, "BSYNC WARPSYNC SYNC ENDCOLLECTIVE "},
    {OpClass::nop, "BSSY BREAK YIELD SSY PBK PCNT PRET PEXIT "},
    {OpClass::nop, "NOP BPT PMTRIG ERRBAR CGAERRBAR CCTL CCTLL CCTLT FENCE WARPGROUP WARPGROUPSET TEXDEPBAR "},
});

class Spelling {
 public:
  explicit Spelling(std::string_view opcode)
      : mnemonic(opcode.substr(0, opcode.find('.'))), dotted_(std::string(opcode) + '.') {}

  [[nodiscard]] bool has(std::string_view modifier) const {
    return dotted_.find('.' + std::string(modifier) + '.') != std::string::npos;
  }
  [[nodiscard]] bool has_64_bit_type() const { return has("F64") || has("S64") || has("U64"); }
  // The modifiers that start with a digit, such as 16816 or 64x128x16.
  [[nodiscard]] std::string_view first_number() const {
    for (std::size_t dot = dotted_.find('.'); dot + 1 < dotted_.size(); dot = dotted_.find('.', dot + 1)) {
      const std::string_view rest = std::string_view(dotted_).substr(dot + 1);
      if (rest[0] >= '0' && rest[0] <= '9') return rest.substr(0, rest.find('.'));
    }
    return {};
  }

  std::string_view mnemonic;

 private:
  std::string dotted_;
};

std::optional<OpClass> listed_class(std::string_view mnemonic) {
  const std::string word = ' ' + std::string(mnemonic) + ' ';
  for (const Family& family : kFamilies) {
    if ((' ' + std::string(family.mnemonics)).find(word) != std::string::npos) return family.kind;
  }
  return std::nullopt;
}

OpClass nearest_class(std::string_view mnemonic, bool has_result, bool has_addresses) {
  if (has_addresses && !mnemonic.starts_with("SYNCS")) return has_result ? OpClass::load : OpClass::store;
  if (mnemonic.ends_with("MMA")) return OpClass::tensor;
  switch (mnemonic.empty() ? ' ' : mnemonic[0]) {
    case 'F':
      return OpClass::fp32;
    case 'D':
      return OpClass::fp64;
    case 'H':
      return OpClass::fp16;
    case 'U':
      return OpClass::uniform;
    default:
      return OpClass::alu;
  }
}

// m × n × k, from 16816 (m is 16 or 8, and n is 8) or from 64x128x16.
std::array<std::uint32_t, 3> tile_sides(std::string_view shape) {
  constexpr std::uint32_t kLongestSide = 256;
  std::array<std::uint32_t, 3> sides{16, 8, 8};
  const bool separated = shape.find('x') != std::string_view::npos;
  for (std::size_t axis = 0; axis < sides.size() && !shape.empty(); ++axis) {
    const std::size_t packed = axis == 2 ? shape.size() : axis == 0 && shape.starts_with("16") ? 2 : 1;
    const std::string_view digits = shape.substr(0, separated ? shape.find('x') : packed);
    std::from_chars(digits.data(), digits.data() + digits.size(), sides[axis]);
    sides[axis] = std::clamp(sides[axis], 1U, kLongestSide);
    shape.remove_prefix(std::min(shape.size(), digits.size() + (separated ? 1 : 0)));
  }
  return sides;
}

TensorType tensor_type(const Spelling& spelling) {
  if (spelling.mnemonic.starts_with('I') || spelling.mnemonic.starts_with('B')) return TensorType::int8;
  if (spelling.mnemonic.starts_with('D')) return TensorType::fp64;
  if (spelling.mnemonic.starts_with('Q')) return TensorType::fp8;
  if (spelling.has("TF32")) return TensorType::tf32;
  return spelling.has("BF16") ? TensorType::bf16 : spelling.has("F32") ? TensorType::fp16_fp32 : TensorType::fp16;
}

void describe_tensor(const Spelling& spelling, MachineOpcode& meaning) {
  constexpr auto kInputBytes = std::to_array<std::uint32_t>({2, 2, 2, 4, 8, 1, 1});  // by TensorType
  constexpr auto kSumBytes = std::to_array<std::uint32_t>({2, 4, 4, 4, 8, 4, 4});
  const auto registers = [](std::uint32_t bytes) {
    return static_cast<std::uint8_t>(std::clamp(bytes / 128, 1U, 128U));
  };
  const TensorType type = tensor_type(spelling);
  auto [m, n, k] = tile_sides(spelling.first_number());
  if (meaning.op.kind == OpClass::tensor_async) m /= 4;  // this warp's share
  const auto index = static_cast<unsigned>(type);
  meaning.op.detail = static_cast<std::uint8_t>(type);
  meaning.op.amount = std::max(m * n * k, 1U);
  meaning.op.result_width = registers(m * n * kSumBytes[index]);
  if (meaning.op.kind == OpClass::tensor_async) return;
  meaning.source_widths = {registers(m * k * kInputBytes[index]), registers(n * k * kInputBytes[index]),
                           meaning.op.result_width, 1};
  if (spelling.mnemonic == "HMMA" && m == 8) {  // Volta: four 8x8x4 products, in four steps, or two with FP16 sums
    meaning.op.amount *= type == TensorType::fp16 ? 2 : 1;
    meaning.op.result_width = 2;
    meaning.source_widths = {2, 2, 2, 1};
  }
}

void describe_access(const Spelling& spelling, MachineOpcode& meaning) {
  Op& op = meaning.op;
  const std::string_view name = spelling.mnemonic;
  const bool matrix = name == "LDSM" || name == "STSM";
  if (name == "LDS" || name == "STS" || name == "ATOMS" || matrix) {
    meaning.space = Space::shared;
  } else if (name == "LDL" || name == "STL") {
    meaning.space = Space::local;
  } else if (name != "LD" && name != "ST" && name != "ATOM") {
    meaning.space = name == "LDC" ? Space::constant : Space::global;
  }
  std::uint8_t words = spelling.has("128") ? 4 : spelling.has("64") || spelling.has_64_bit_type() ? 2 : 1;
  if (words > 1) meaning.bytes = 4U * words;
  if (matrix) {
    words = spelling.has("4") ? 4 : spelling.has("2") ? 2 : 1;
    meaning.bytes = 16;
    meaning.address_lanes = words == 4 ? kAllLanes : (1U << 8 * words) - 1;
  }
  op.result_width = words;
  meaning.source_widths = {static_cast<std::uint8_t>(spelling.has("E") ? 2 : 1), words, words, 1};
  if (op.kind == OpClass::async_copy) meaning.source_widths = {1, 2, 1, 1};
  if (op.kind == OpClass::atomic || op.kind == OpClass::reduction) {
    const bool floating = spelling.has("F32") || spelling.has("F64") || spelling.has("F16x2");
    const bool swaps = spelling.has("CAS") || spelling.has("CAST");
    op.detail = static_cast<std::uint8_t>(swaps      ? AtomicKind::compare_swap
                                          : floating ? AtomicKind::floating
                                                     : AtomicKind::integer);
  } else if (spelling.has("BYPASS") || spelling.has("CG") ||
             (spelling.has("STRONG") && (spelling.has("GPU") || spelling.has("SYS")))) {
    op.detail = static_cast<std::uint8_t>(CacheHint::bypass_l1);
  } else if (spelling.has("EF") || spelling.has("CS")) {
    op.detail = static_cast<std::uint8_t>(CacheHint::streaming);
  }
}

void describe_computation(const Spelling& spelling, MachineOpcode& meaning) {
  Op& op = meaning.op;
  if (op.kind == OpClass::fp64) {
    op.result_width = 2;
    meaning.source_widths = {2, 2, 2, 2};
  } else if (op.kind == OpClass::int_multiply && (spelling.has("WIDE") || spelling.has("HI"))) {
    op.kind = OpClass::int_multiply_wide;
    op.result_width = spelling.has("WIDE") ? 2 : 1;
  } else if (op.kind == OpClass::convert && spelling.has_64_bit_type()) {
    op.kind = OpClass::convert_wide;
  } else if (op.kind == OpClass::uniform && (spelling.has("64") || spelling.has("WIDE"))) {
    op.result_width = 2;
  } else if (op.kind == OpClass::fence) {
    op.detail = static_cast<std::uint8_t>(spelling.has("CTA") ? FenceScope::block : FenceScope::device);
  } else if (op.kind == OpClass::barrier && spelling.has("ARV")) {
    // A trace does not say which barrier, nor for how many threads.
    op.kind = OpClass::nop;
    meaning.known = false;
  }
}

}  // namespace

MachineOpcode machine_opcode(std::string_view opcode, bool has_result, bool has_addresses) {
  const Spelling spelling(opcode);
  const std::optional<OpClass> listed = listed_class(spelling.mnemonic);
  const OpClass kind = listed ? *listed : nearest_class(spelling.mnemonic, has_result, has_addresses);
  MachineOpcode meaning{.op = {.kind = kind, .result_width = 1}, .known = listed.has_value()};
  if (kind == OpClass::tensor || kind == OpClass::tensor_async) {
    describe_tensor(spelling, meaning);
  } else if (kind >= OpClass::constant_load && kind <= OpClass::async_copy) {
    describe_access(spelling, meaning);
  } else {
    describe_computation(spelling, meaning);
  }
  return meaning;
}

bool has_own_fields(std::string_view opcode) {
  const std::string_view mnemonic = opcode.substr(0, opcode.find('.'));
  return mnemonic.ends_with("GMMA") || mnemonic.starts_with("UTMA") || mnemonic.starts_with("UBLK");
}

}  // namespace warpsim::formats::accelsim
