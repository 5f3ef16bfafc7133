#include "traces/formats/accelsim/opcodes.h"

#include <algorithm>
#include <charconv>

#include "traces/isa/opcodes.h"

namespace warpsim::formats::accelsim {
namespace {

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

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

std::optional<OpClass> bulk_class(const Spelling& spelling) {
  if (is_among(spelling.mnemonic, {"UTMAPF", "UBLKPF"})) return OpClass::prefetch;
  if (is_among(spelling.mnemonic, {"UTMASTG", "UTMAREDG"})) return OpClass::bulk_store;
  if (spelling.mnemonic == "UTMALDG") return OpClass::bulk_load;
  if (!is_among(spelling.mnemonic, {"UBLKCP", "UBLKRED"})) return std::nullopt;
  return spelling.has("G.S") ? OpClass::bulk_store : OpClass::bulk_load;
}

// Without the registers' values, nothing says what an mbarrier waits for.
std::optional<OpClass> mbarrier_class(const Spelling& spelling, const Evidence& evidence) {
  if (!evidence.has_addresses) return std::nullopt;
  if (spelling.has("CCTL")) return OpClass::store;
  // Ampere's mbarriers are words of memory, which a loop of loads polls.
  if (spelling.mnemonic == "ARRIVES" && !spelling.has("ARVCNT") && !spelling.has("TRANSCNT")) return OpClass::store;
  if (!evidence.rest.has_values) return std::nullopt;
  if (spelling.has("EXCH")) return OpClass::store;
  if (spelling.has("PHASECHK")) return OpClass::wait_signals;
  return spelling.has("ARRIVE") || spelling.mnemonic == "ARRIVES" ? std::optional(OpClass::signal) : std::nullopt;
}

std::optional<OpClass> listed_class(std::string_view opcode, const Spelling& spelling, const Evidence& evidence) {
  if (const auto bulk = bulk_class(spelling)) return evidence.rest.has_copy ? bulk : std::nullopt;
  if (is_among(spelling.mnemonic, {"UTMACCTL", "ACQBULK", "PREEXIT", "USETSHMSZ"})) return OpClass::nop;
  if (spelling.mnemonic == "WARPGROUP" && spelling.has("ARRIVE")) return OpClass::barrier;
  if (spelling.mnemonic == "WARPGROUP" && spelling.has("DEPBAR")) return OpClass::wait_group;
  const std::optional<OpClass> kind = isa::class_of(opcode);
  // A product with no result only closes a group.
  if (kind == OpClass::tensor_async && evidence.discards_result) return OpClass::commit_group;
  return kind == OpClass::signal ? mbarrier_class(spelling, evidence) : kind;
}

OpClass nearest_class(std::string_view mnemonic, bool has_result, bool has_addresses) {
  if (has_addresses && !is_among(mnemonic, {"SYNCS", "ARRIVES"})) return has_result ? OpClass::load : OpClass::store;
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

void describe_tensor(const Spelling& spelling, const Evidence& evidence, MachineOpcode& meaning) {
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
  if (meaning.op.kind == OpClass::tensor_async) {
    // The four warps share one read of B. A is in shared memory too, unless it has a register beside the sum's.
    meaning.op.offset = (n / 4 + (evidence.general_sources < 2 ? m : 0)) * k * kInputBytes[index];
    meaning.op.control.commits = evidence.commits;
    return;
  }
  meaning.source_widths = {registers(m * k * kInputBytes[index]), registers(n * k * kInputBytes[index]),
                           meaning.op.result_width, 1};
  if (spelling.mnemonic == "HMMA" && m == 8) {  // Volta: four 8x8x4 products, in four steps, or two with FP16 sums
    meaning.op.amount *= type == TensorType::fp16 ? 2 : 1;
    meaning.op.result_width = 2;
    meaning.source_widths = {2, 2, 2, 1};
  }
}

L1Hint l1_hint_of(const Spelling& spelling) {
  const bool coherent = spelling.has("STRONG") && (spelling.has("GPU") || spelling.has("SYS"));
  if (coherent || spelling.has("BYPASS") || spelling.has("CG") || spelling.has("PF2")) return L1Hint::bypass;
  if (spelling.has("EF") || spelling.has("CS")) return L1Hint::streaming;
  return spelling.has("NA") ? L1Hint::no_allocate : spelling.has("EL") ? L1Hint::evict_last : L1Hint::normal;
}

void describe_access(const Spelling& spelling, MachineOpcode& meaning) {
  Op& op = meaning.op;
  const std::string_view name = spelling.mnemonic;
  const bool matrix = name == "LDSM" || name == "STSM";
  if (name == "LDS" || name == "STS" || name == "ATOMS" || matrix || name == "SYNCS" || name == "ARRIVES") {
    meaning.space = Space::shared;
    meaning.mbarrier.initialises = name == "SYNCS" && spelling.has("EXCH");
  } else if (name == "STAS" || name == "REDAS") {
    meaning.space = Space::remote_shared;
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
  } else {
    op.detail = CacheHint{l1_hint_of(spelling)}.detail();
  }
}

void describe_bulk_copy(const Spelling& spelling, MachineOpcode& meaning) {
  meaning.is_bulk = true;
  meaning.mbarrier.may_be_remote = spelling.has("S.S");
  meaning.space = spelling.has("S.S") ? Space::remote_shared : Space::global;
  if (meaning.op.kind == OpClass::prefetch) meaning.op.detail = CacheHint{L1Hint::bypass}.detail();
}

// A1T0 and its kin say what is added to the arrivals and to the bytes: 0, 1, the register, or (X) its negative.
void describe_signal(const Spelling& spelling, MachineOpcode& meaning) {
  using enum Amount;
  MbarrierUse& use = meaning.mbarrier;
  if (spelling.mnemonic == "ARRIVES") {
    meaning.op.detail = 1;
    use = spelling.has("ARVCNT") ? MbarrierUse{one, none} : MbarrierUse{none, minus_one};
    return;
  }
  use = spelling.has("A1T0")   ? MbarrierUse{one, none}
        : spelling.has("ART0") ? MbarrierUse{value, none}
        : spelling.has("A0TR") ? MbarrierUse{none, value}
        : spelling.has("A0TX") ? MbarrierUse{none, minus_value}
        : spelling.has("A0T1") ? MbarrierUse{none, one}
                               : MbarrierUse{one, value};
  use.drops = spelling.has("OPTOUT");
  use.may_be_remote = spelling.has("RED");
}

void describe_barrier(const Spelling& spelling, const Evidence& evidence, MachineOpcode& meaning) {
  if (spelling.mnemonic == "WARPGROUP") {
    meaning.op.detail = kWarpgroupBarrier;
    return;
  }
  meaning.names_barrier = evidence.has_barrier_operands;
  if (!spelling.has("ARV")) return;
  meaning.known = meaning.names_barrier;
  meaning.op.kind = meaning.names_barrier ? OpClass::barrier_arrive : OpClass::nop;
}

AsyncQueue queue_of(const Spelling& spelling) {
  if (spelling.mnemonic == "WARPGROUP" || spelling.mnemonic.ends_with("GMMA")) return AsyncQueue::tensor;
  return spelling.mnemonic == "UTMACMDFLUSH" ? AsyncQueue::bulk : AsyncQueue::copy;
}

void describe_computation(const Spelling& spelling, MachineOpcode& meaning) {
  Op& op = meaning.op;
  if (op.kind == OpClass::fp64) {
    op.result_width = 2;
    meaning.source_widths = {2, 2, 2, 2};
  } else if (op.kind == OpClass::int_multiply_wide) {
    op.result_width = spelling.has("WIDE") ? 2 : 1;
  } else if (op.kind == OpClass::uniform && (spelling.has("64") || spelling.has("WIDE"))) {
    op.result_width = 2;
  } else if (op.kind == OpClass::fence) {
    op.detail = static_cast<std::uint8_t>(spelling.has("CTA") ? FenceScope::block : FenceScope::device);
  } else if (op.kind == OpClass::commit_group || op.kind == OpClass::wait_group) {
    op.detail = static_cast<std::uint8_t>(queue_of(spelling));
  }
}

}  // namespace

std::int32_t amount_of(Amount amount, std::uint64_t value) {
  constexpr std::uint64_t kCountBits = (1 << 20) - 1;
  const auto count = static_cast<std::int32_t>(value & kCountBits);
  return std::to_array({0, 1, -1, count, -count})[static_cast<std::size_t>(amount)];
}

MachineOpcode machine_opcode(std::string_view opcode, const Evidence& evidence) {
  const Spelling spelling(opcode);
  const std::optional<OpClass> listed = listed_class(opcode, spelling, evidence);
  const OpClass kind = listed ? *listed : nearest_class(spelling.mnemonic, evidence.has_result, evidence.has_addresses);
  MachineOpcode meaning{.op = {.kind = kind, .result_width = 1, .yields = spelling.mnemonic == "YIELD"},
                        .known = listed.has_value()};
  if (kind == OpClass::tensor || kind == OpClass::tensor_async) {
    describe_tensor(spelling, evidence, meaning);
  } else if (listed && bulk_class(spelling)) {
    describe_bulk_copy(spelling, meaning);
  } else if (kind == OpClass::signal) {
    describe_signal(spelling, meaning);
  } else if (kind == OpClass::barrier) {
    describe_barrier(spelling, evidence, meaning);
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
