#include "traces/sass/listing.h"

#include <fmt/core.h>

#include "traces/base/error.h"
#include "traces/base/lines.h"
#include "traces/base/number.h"
#include "traces/base/text_file.h"

namespace warpsim::sass {
namespace {

constexpr std::string_view kSectionMark = "\t.section\t";

// The text between the first `open` and the next `close`; "" if there is none.
std::string_view between(std::string_view text, std::string_view open, std::string_view close) {
  const std::size_t start = text.find(open);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + open.size());
  return text.substr(0, text.find(close));
}

std::string_view without_guard(std::string_view text) {
  return text.starts_with('@') ? trimmed(text.substr(std::min(text.find(' '), text.size()))) : text;
}

std::optional<std::uint64_t> encoding_in(std::string_view line) {
  return number_from<std::uint64_t>(between(line, "/* 0x", " */"), 16);
}

// The control fields are in the upper half of the instruction (Jia et al. 2018).
void read_control(std::uint64_t upper, Instruction& instruction) {
  const auto field = [upper](unsigned first, unsigned bits) { return upper >> first & ((1U << bits) - 1); };
  const auto scoreboard = [&](unsigned first) {
    return std::min<std::uint64_t>(field(first, 3), Control::kNoScoreboard);
  };
  instruction.control.stall = field(41, 4) & 15;
  instruction.yields = field(45, 1) == 0;
  instruction.control.result = scoreboard(46) & 7;
  instruction.control.operands = scoreboard(49) & 7;
  instruction.control.waits = static_cast<std::uint8_t>(field(52, 6));
}

// /*0070*/  @P0 EXIT ;  /* 0x000000000000094d */
//                       /* 0x000fea0003800000 */
bool read_instruction(std::string_view line, std::string_view second_line, Instruction& instruction) {
  const std::optional offset = number_from<std::uint32_t>(between(line, "/*", "*/"), 16);
  const std::optional lower = encoding_in(line), upper = encoding_in(second_line);
  const std::string_view text = between(line, "*/", ";");
  instruction.text = trimmed(text.substr(0, text.find("(*")));
  if (!offset || !lower || !upper || instruction.text.empty()) return false;
  instruction.offset = *offset;
  instruction.targets = between(text, "BRANCH_TARGETS ", "\"");
  instruction.immediate_bits = static_cast<std::uint32_t>(*lower >> 32);
  read_control(*upper, instruction);
  return true;
}

}  // namespace

std::string_view Instruction::guard() const { return text.starts_with('@') ? text.substr(1, text.find(' ') - 1) : ""; }

std::string_view Instruction::opcode() const {
  const std::string_view rest = without_guard(text);
  return rest.substr(0, rest.find(' '));
}

std::string_view Instruction::operands() const { return without_guard(text).substr(opcode().size()); }

Listing::Listing(std::string text, std::string name) : text_(std::move(text)), name_(std::move(name)) {
  const std::string_view all = text_;
  for (std::size_t start = all.find(kSectionMark); start != std::string_view::npos;) {
    const std::size_t end = all.find(kSectionMark, start + 1);
    const std::string_view section = all.substr(start, end - start);
    sections_[between(section, kSectionMark, ",")] = section;
    start = end;
  }
}

CodeSection Listing::read(std::string_view section) const {
  const auto found = sections_.find(section);
  if (found == sections_.end()) throw InputError(fmt::format("nvdisasm printed nothing for {} of {}", section, name_));
  CodeSection code;
  Instruction instruction;
  for (std::string_view rest = found->second; !rest.empty();) {
    const std::string_view line = trimmed(take_line(rest));
    const auto next_offset = static_cast<std::uint32_t>(code.instructions.size() * kOpBytes);
    if (line.starts_with("//## File")) {
      instruction.source_file = between(line, "\"", "\", line ");
      instruction.source_line = number_from<std::uint32_t>(between(line, "\", line ", " ")).value_or(0);
    } else if (line.starts_with("/*")) {
      if (!read_instruction(line, take_line(rest), instruction) || instruction.offset != next_offset) {
        throw InputError(fmt::format("cannot read what nvdisasm printed for {}: {}", name_, line));
      }
      code.instructions.push_back(instruction);
    } else if (line.ends_with(':')) {
      code.labels[line.substr(0, line.size() - 1)] = next_offset;
    }
  }
  return code;
}

}  // namespace warpsim::sass
