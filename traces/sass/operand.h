// The operands of a machine instruction, as nvdisasm spells them.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace warpsim::sass {

// Why an instruction cannot be translated. Only a warp that reaches it is stopped.
class Untranslatable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Operand {
  enum class Kind : std::uint8_t {
    reg,         // R4, UR4, RZ
    predicate,   // P0, UP0, PT
    integer,     // 0x10
    real,        // 0.5, +INF
    constant,    // c[0x0][R2+0x210]: bank `number`, at `terms` plus `value`
    address,     // [R2.64+UR4+0x10]: `terms` plus `value`; `name` is UR6 in desc[UR6][R2.64]
    descriptor,  // desc[UR6], gdesc[UR8]: the register `number`
    label,       // `(.L_x_3)
    low_half,    // 32@lo(table + 0x8): of the address of `name`
    high_half,   //
    name,        // SR_TID.X, B0, 2D and all others
  };
  static constexpr unsigned kZero = 255;  // the number of RZ and URZ, and of PT and UPT

  Kind kind = Kind::name;
  bool uniform = false;
  bool negated = false, inverted = false, absolute = false;  // -a, ~a or !a, |a|
  bool reuse = false;
  unsigned number = 0;
  std::int64_t value = 0;
  double real = 0;
  std::string_view name{};
  std::vector<std::string_view> suffixes{};  // H0_H0, ROW, X4 and the like
  std::vector<Operand> terms{};

  // Whether it is RZ or PT, whatever its signs.
  [[nodiscard]] bool is_fixed() const { return (kind == Kind::reg || kind == Kind::predicate) && number == kZero; }
  // Removes the suffix, and says whether it was there.
  bool take(std::string_view suffix) { return std::erase(suffixes, suffix) != 0; }
};

// These throw Untranslatable. The results have views of the text.
Operand parse_operand(std::string_view text);
std::vector<Operand> parse_operands(std::string_view text);

// The parts of the text between each `separator` and the next.
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace warpsim::sass
