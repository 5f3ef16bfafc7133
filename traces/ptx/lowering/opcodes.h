// What a machine opcode's spelling says about it.
#pragma once

#include <cstdint>
#include <string_view>

#include "traces/stream/op.h"

namespace warpsim::ptx::lowering {

OpClass class_of(std::string_view opcode);

// Up to the first dot.
constexpr std::string_view stem_of(std::string_view opcode) { return opcode.substr(0, opcode.find('.')); }

// Whether one operand of such an op may be an immediate, a constant or a uniform register.
constexpr bool is_arithmetic(OpClass kind) { return kind <= OpClass::uniform; }

// The inputs of a truth table.
inline constexpr std::uint32_t kFirstInput = 0xf0, kSecondInput = 0xcc, kThirdInput = 0xaa;

// The part of a compare's variant that folding reads. The rest tells other comparisons apart.
enum class Comparison : std::uint8_t { other, equal, not_equal };
constexpr Comparison comparison_of(std::uint32_t variant) { return static_cast<Comparison>(variant & 3); }

}  // namespace warpsim::ptx::lowering
