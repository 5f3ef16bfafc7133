#include "traces/ptx/lowering/optimize/truth_table.h"

#include <algorithm>
#include <array>

#include "traces/ptx/lowering/opcodes.h"

namespace warpsim::ptx::lowering {
namespace {

constexpr std::array<std::uint32_t, 3> kInputs = {kFirstInput, kSecondInput, kThirdInput};
using Columns = std::array<std::uint32_t, 3>;

// A source's column in the table over `inputs`, to which it is added if need be.
std::uint32_t column_of(const Source& source, Words& inputs) {
  const std::uint32_t inversion = source.negated ? 0xff : 0;
  if (source.is(0) || source.is(kAllOnes.number)) return (source.number & 0xff) ^ inversion;
  const auto place = static_cast<std::size_t>(std::find(inputs.begin(), inputs.end(), source.bare()) - inputs.begin());
  if (place == inputs.size()) inputs.push_back(source.bare());
  return kInputs[place % 3] ^ inversion;
}

std::uint32_t table_of(std::uint32_t table, const Columns& columns) {
  return evaluate(table, columns[0], columns[1], columns[2]) & 0xff;
}

std::uint32_t table_over(const Logic& logic, Words& inputs) {
  Columns columns{};
  for (std::size_t index = 0; index < logic.inputs.size(); ++index)
    columns[index] = column_of(logic.inputs[index], inputs);
  return table_of(logic.table, columns);
}

}  // namespace

std::uint32_t evaluate(std::uint32_t table, std::uint32_t a, std::uint32_t b, std::uint32_t c) {
  std::uint32_t result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    if ((table >> row & 1) != 0)
      result |= ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) & ((row & 1) != 0 ? c : ~c);
  }
  return result;
}

Logic normalized(const Logic& logic) {
  Logic result;
  result.table = table_over(logic, result.inputs);
  for (std::size_t index = 0; index < result.inputs.size(); ++index) {
    Columns without = kInputs;
    without[index] = 0;
    if (table_of(result.table, without) == result.table) {
      result.inputs[index] = kZero;
      return normalized(result);
    }
  }
  return result;
}

std::optional<Logic> composed(const Logic& outer, std::size_t index, const Logic& inner) {
  Logic result;
  Columns columns{};
  for (std::size_t place = 0; place < outer.inputs.size(); ++place) {
    const Source& input = outer.inputs[place];
    columns[place] = place == index ? table_over(inner, result.inputs) ^ (input.negated ? 0xff : 0)
                                    : column_of(input, result.inputs);
  }
  const auto in_registers = std::count_if(result.inputs.begin(), result.inputs.end(),
                                          [](const Source& input) { return !input.is_immediate(); });
  if (result.inputs.size() > 3 || static_cast<std::size_t>(in_registers) + 1 < result.inputs.size())
    return std::nullopt;
  result.table = table_of(outer.table, columns);
  return result;
}

}  // namespace warpsim::ptx::lowering
