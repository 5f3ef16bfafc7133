#include "traces/sass/surroundings.h"

#include <fmt/core.h>

#include <algorithm>

#include "traces/base/number.h"
#include "traces/isa/opcodes.h"

namespace warpsim::sass {
namespace {

constexpr std::size_t kLongestPoll = 48, kFenceReach = 12, kLongestCollective = 16, kValueReach = 256;

std::string_view stem_of(const Instruction& instruction) { return isa::stem_of(instruction.opcode()); }

// The label in `(.L_x_3).
std::string_view target_of(const Instruction& branch) {
  const std::string_view text = branch.text.substr(branch.text.find('(') + 1);
  return text.substr(0, text.find(')'));
}

}  // namespace

Surroundings::Surroundings(const CodeSection& code) : code_(code.instructions), polls_(code_.size()) {
  for (const Instruction& instruction : code_) {
    const std::string_view stem = stem_of(instruction);
    if (stem == "LDGDEPBAR" || stem == "UTMACMDFLUSH") commits_.push_back(&instruction);
    if (stem == "BMOV" && instruction.operands().starts_with(" B")) restores_barriers_ = true;
    if (stem != "BRA") continue;
    const auto target = code.labels.find(target_of(instruction));
    if (target != code.labels.end() && target->second <= instruction.offset)
      mark_if_polling(target->second / kOpBytes, index_of(instruction));
  }
  for (const Instruction& instruction : code_) {
    constexpr std::string_view kStart = " SB";
    if (instruction.opcode() != "DEPBAR.LE" || !instruction.operands().starts_with(kStart)) continue;
    const std::optional scoreboard = number_from<unsigned>(instruction.operands().substr(kStart.size(), 1));
    if (!counted_ && scoreboard && !queue_on(*scoreboard, instruction)) counted_ = scoreboard;
  }
}

void Surroundings::mark_if_polling(std::size_t first, std::size_t last) {
  const auto gives_way = [](const Instruction& one) { return stem_of(one) == "YIELD" || stem_of(one) == "NANOSLEEP"; };
  if (last - first > kLongestPoll || std::ranges::none_of(code_.subspan(first, last - first), gives_way)) return;
  for (std::size_t index = first; index < last; ++index) polls_[index] = true;
}

std::span<const Instruction> Surroundings::before(const Instruction& instruction, std::size_t most) const {
  return code_.first(index_of(instruction)).last(std::min(most, index_of(instruction)));
}

bool Surroundings::follows_fence(const Instruction& instruction) const {
  return std::ranges::any_of(before(instruction, kFenceReach),
                             [](const auto& one) { return stem_of(one) == "MEMBAR"; });
}

const Instruction* Surroundings::collective_of(const Instruction& instruction) const {
  const Instruction* open = nullptr;
  for (const Instruction& earlier : before(instruction, kLongestCollective)) {
    if (earlier.opcode().starts_with("WARPSYNC.COLLECTIVE")) open = &earlier;
    if (earlier.opcode() == "ENDCOLLECTIVE") open = nullptr;
  }
  return open;
}

std::optional<AsyncQueue> Surroundings::queue_on(unsigned scoreboard, const Instruction& wait) const {
  const Instruction* nearest = nullptr;
  for (const Instruction* commit : commits_) {
    const bool raises = commit->control.result == scoreboard || commit->control.operands == scoreboard;
    if (raises && (nearest == nullptr || commit->offset < wait.offset)) nearest = commit;
  }
  if (nearest != nullptr) return stem_of(*nearest) == "LDGDEPBAR" ? AsyncQueue::copy : AsyncQueue::bulk;
  return counted_ == scoreboard ? std::optional(AsyncQueue::counted) : std::nullopt;
}

bool Surroundings::is_counted(const Instruction& instruction) const { return counted_ == instruction.control.result; }

std::optional<std::uint32_t> Surroundings::uniform_value(unsigned reg, const Instruction& user) const {
  const std::string written = fmt::format(" UR{}, ", reg), as_upper_half = fmt::format(" UR{}, ", reg - 1);
  const std::span earlier = before(user, kValueReach);
  for (std::size_t index = earlier.size(); index-- > 0;) {
    const Instruction* const writer = &earlier[index];
    const std::string_view operands = writer->operands();
    if (operands.starts_with(as_upper_half) && writer->opcode().ends_with(".64")) break;
    if (!operands.starts_with(written)) continue;
    if (writer->opcode() != "UMOV" || !operands.substr(written.size()).starts_with("0x")) break;
    return number_from<std::uint32_t>(operands.substr(written.size() + 2), 16);
  }
  return std::nullopt;
}

}  // namespace warpsim::sass
