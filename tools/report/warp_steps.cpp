#include "tools/report/warp_steps.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <utility>

#include "sim/results/source_lines.h"
#include "tools/report/report_data.h"
#include "traces/base/text_file.h"
#include "traces/exec/arithmetic/float_format.h"

namespace warpsim::report {
namespace {

using ptx::Type;

constexpr std::string_view kTables = R"(
CREATE TABLE IF NOT EXISTS warp_steps (
  run_id INTEGER NOT NULL,
  launch INTEGER NOT NULL,
  block INTEGER NOT NULL,
  warp INTEGER NOT NULL,
  step INTEGER NOT NULL,  -- counts the warp's instructions, from 0
  line INTEGER NOT NULL,
  text TEXT NOT NULL,
  source_file TEXT,
  source_line INTEGER,
  mask INTEGER NOT NULL,  -- the active lanes
  passed INTEGER NOT NULL,  -- those of them whose guard held
  PRIMARY KEY (run_id, step)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS warp_values (
  run_id INTEGER NOT NULL,
  step INTEGER NOT NULL,
  operand INTEGER NOT NULL,
  register TEXT NOT NULL,
  lane INTEGER NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (run_id, step, operand, lane)
) WITHOUT ROWID)";

// Compilers declare most registers as plain bits, so the instruction says what those mean.
Type meaning_of(const ptx::Register& reg, const ptx::Instruction& instruction) {
  if (ptx::is_float(reg.type) || reg.type == Type::pred) return reg.type;
  const Type type = instruction.type();
  const bool widens = instruction.has("wide") && ptx::is_signed(type);
  if (widens) return ptx::bits_of(reg.type) == 64 ? Type::s64 : Type::s32;
  return ptx::bits_of(type) == ptx::bits_of(reg.type) ? type : reg.type;
}

std::string value_text(std::uint64_t bits, Type type) {
  const unsigned unused = 64 - std::min(ptx::bits_of(type), 64U);
  bits = bits << unused >> unused;
  const auto word = static_cast<std::uint32_t>(bits);
  const auto half = [&](unsigned shift) {
    const std::uint32_t part = word >> shift & 0xffff;
    return type == Type::f16 || type == Type::f16x2 ? exec::widen<exec::Half, float>(part)
                                                    : exec::widen<exec::Bfloat, float>(part);
  };
  if (type == Type::f16 || type == Type::bf16) return fmt::format("{}", half(0));
  if (type == Type::f16x2 || type == Type::bf16x2) return fmt::format("{}|{}", half(0), half(16));
  if (type == Type::f32 || type == Type::tf32) return fmt::format("{}", std::bit_cast<float>(word));
  if (type == Type::f64) return fmt::format("{}", std::bit_cast<double>(bits));
  const auto extended = static_cast<std::int64_t>(bits << unused) >> unused;
  // A number that needs more than 32 bits is nearly always an address.
  if (ptx::is_signed(type) && extended == static_cast<std::int32_t>(extended)) return fmt::format("{}", extended);
  return bits == word ? fmt::format("{}", word) : fmt::format("{:#x}", bits);
}

struct ShownRegister {
  std::string name;
  std::array<std::string, kWarpSize> values;  // empty for a lane that has none
};

std::vector<ShownRegister> registers_of(Statement& values) {
  std::vector<ShownRegister> registers;
  for (std::int64_t operand = -1; values.next(); operand = values.whole(0)) {
    if (values.whole(0) != operand) registers.push_back({values.text(1)});
    registers.back().values.at(static_cast<std::size_t>(values.whole(2))) = values.text(3);
  }
  return registers;
}

constexpr int kNameWidth = 7, kValueWidth = 4;

std::string register_text(const ShownRegister& reg, LaneMask active, LaneMask lanes) {
  const std::string& first = reg.values.at(lowest_bit(active));
  const bool uniform = std::popcount(active) > 1 && std::ranges::count(reg.values, first) == std::popcount(active);
  if (uniform && !first.empty()) return fmt::format("{:<{}} all {}", reg.name, kNameWidth, first);
  std::string text = fmt::format("{:<{}}", reg.name, kNameWidth);
  for_each_bit(lanes, [&](unsigned lane) {
    text += fmt::format(" {:>{}}", reg.values.at(lane).empty() ? "." : reg.values.at(lane), kValueWidth);
  });
  return text;
}

}  // namespace

void store_steps(const Database& database, RunId run, std::uint64_t launch, const exec::WarpTrail& trail,
                 const ptx::Module& module) {
  Transaction transaction(database);
  database.execute(kTables);
  Statement add_step = database.prepare("INSERT INTO warp_steps VALUES (" + sql_parameters(11) + ")");
  Statement add_value = database.prepare("INSERT INTO warp_values VALUES (" + sql_parameters(6) + ")");
  std::uint64_t number = trail.first;
  for (const exec::WarpStep& step : trail.steps) {
    const ptx::Instruction& instruction = *step.instruction;
    const auto file = module.files.find(instruction.source.file);
    const bool has_source = file != module.files.end() && instruction.source.line != 0;
    add_step.run(run, launch, trail.block, trail.warp, number, instruction.line, instruction.text,
                 has_source ? std::optional(file->second) : std::nullopt,
                 has_source ? std::optional(instruction.source.line) : std::nullopt, step.active, step.passed);
    for (std::size_t operand = 0; operand < step.registers.size(); ++operand) {
      const exec::RegisterValues& values = step.registers[operand];
      for_each_bit(values.known, [&](unsigned lane) {
        add_value.run(run, number, operand, values.which->name, lane,
                      value_text(values.bits.at(lane), meaning_of(*values.which, instruction)));
      });
    }
    ++number;
  }
  transaction.commit();
}

std::string steps_as_text(const Database& database, RunId run, LaneMask lanes) {
  constexpr std::int64_t kWidestInstruction = 44;
  const std::int64_t width = database.select_whole(
      "SELECT min(max(max(length(text)), 11), ?) FROM warp_steps WHERE run_id = ?", kWidestInstruction, run);
  const auto start = [&](const auto& step, std::string_view mask, std::string_view instruction) {
    return fmt::format("{:>5}  {:8}  {:{}}  ", step, mask, instruction, width);
  };
  std::string text = fmt::format("{}{:<{}}", start("step", "mask", "instruction"), "lane", kNameWidth), place;
  for_each_bit(lanes, [&](unsigned lane) { text += fmt::format(" {:>{}}", lane, kValueWidth); });

  const SourceLines source = read_source_lines(database, run);
  Statement values = database.prepare(
      "SELECT operand, register, lane, value FROM warp_values WHERE run_id = ? AND step = ? ORDER BY operand");
  Statement step =
      database.prepare("SELECT step, mask, text, source_file, source_line FROM warp_steps WHERE run_id = ? ORDER BY 1");
  for (step.with(run); step.next();) {
    const std::string here =
        fmt::format("{}:{}", std::filesystem::path(step.text(3)).filename().string(), step.whole(4));
    if (step.whole(4) != 0 && std::exchange(place, here) != here) {
      const auto line = source.find({step.text(3), step.whole(4)});
      text += line == source.end() ? fmt::format("\n{}", here) : fmt::format("\n{}  {}", here, trimmed(line->second));
    }
    const auto active = static_cast<LaneMask>(step.whole(1));
    std::string lead = start(step.whole(0), fmt::format("{:08x}", active), step.text(2));
    const std::vector<ShownRegister> registers = registers_of(values.with(run, step.whole(0)));
    if (registers.empty()) text += fmt::format("\n{}", lead.substr(0, lead.find_last_not_of(' ') + 1));
    for (const ShownRegister& reg : registers) {
      text += fmt::format("\n{}{}", std::exchange(lead, start("", "", "")), register_text(reg, active, lanes));
    }
  }
  return text + '\n';
}

}  // namespace warpsim::report
