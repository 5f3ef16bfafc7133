// Shared and local memory have addresses whose alignment the assembler knows, so it widens accesses to them.
#include <algorithm>
#include <optional>

#include "traces/ptx/lowering/aliasing.h"
#include "traces/ptx/lowering/optimize/replacements.h"
#include "traces/ptx/lowering/passes.h"

namespace warpsim::ptx::lowering {
namespace {

constexpr std::size_t kFurthestPartner = 400;  // instructions

bool may_widen(const Instr& instr, std::uint32_t bytes) {
  const Access& access = instr.access;
  return access.is_plain && (access.space == StateSpace::shared || access.space == StateSpace::local) &&
         access.bytes >= 4 && access.bytes < bytes && instr.kept.empty() &&
         (instr.effect == Effect::load || instr.sources.size() == 1 + access.bytes / 4);
}

class Vectorizer {
 public:
  explicit Vectorizer(Body& body) : body_(body), replacements_(body) {}

  void run() {
    for (Block& block : body_.blocks) {
      for (const std::uint32_t bytes : {16U, 8U}) {
        for (std::size_t index = 0; index < block.code.size(); ++index) {
          if (block.code[index] != nullptr && may_widen(*block.code[index], bytes)) widen(block.code, index, bytes);
        }
      }
      std::erase(block.code, nullptr);
    }
    replacements_.apply_everywhere();
  }

 private:
  // The offset from the base at which the aligned unit that holds the access starts.
  [[nodiscard]] std::optional<std::int64_t> unit_of(const Instr& instr, std::uint32_t bytes) const {
    const Source& base = instr.sources.front();
    const bool is_aligned = base.is_value() && (~body_.values[base.number].zeros & (bytes - 1)) == 0;
    if (!is_aligned && !base.is_immediate()) return std::nullopt;
    const std::int64_t address = instr.access.offset + (base.is_immediate() ? base.number : 0);
    return instr.access.offset - (address & (bytes - 1));
  }

  // The accesses to one unit, from `first` on, that can all happen at one place.
  static std::vector<std::size_t> find_group(const std::vector<Instr*>& code, std::size_t first, const Instr& whole) {
    std::vector<std::size_t> group;
    std::uint32_t covered = 0;
    for (std::size_t index = first; index < std::min(code.size(), first + kFurthestPartner); ++index) {
      if (code[index] == nullptr || code[index]->effect < Effect::load) continue;
      const Instr& other = *code[index];
      const std::int64_t within = other.access.offset - whole.access.offset;
      if (may_widen(other, whole.access.bytes) && have_same_base(other, whole) && other.effect == whole.effect &&
          other.guard == whole.guard && within >= 0 && within + other.access.bytes <= whole.access.bytes) {
        const std::uint32_t words = ((1U << other.access.bytes / 4) - 1) << within / 4;
        if ((covered & words) == 0) {
          covered |= words;
          group.push_back(index);
          if (count_bits(covered) == whole.access.bytes / 4) return group;
          continue;
        }
      }
      if (other.ends_part || must_keep_order(whole, other)) break;
    }
    // A load may read one word that nothing needs.
    const bool is_enough = whole.effect == Effect::load && count_bits(covered) == 3 && (covered & 1) != 0;
    return is_enough ? group : std::vector<std::size_t>{};
  }

  void widen(std::vector<Instr*>& code, std::size_t first, std::uint32_t bytes) {
    const std::optional<std::int64_t> unit = unit_of(*code[first], bytes);
    if (!unit) return;
    Instr whole = *code[first];
    whole.access.offset = *unit;
    whole.access.bytes = bytes;
    const std::vector<std::size_t> group = find_group(code, first, whole);
    if (group.empty()) return;
    const bool is_load = whole.effect == Effect::load;
    const std::string opcode = whole.opcode.substr(0, 3) + "." + std::to_string(8 * bytes);
    Instr& wide = body_.create(whole, Form::other, opcode, {whole.sources.front()});
    wide.effect = whole.effect;
    wide.access = whole.access;
    wide.amount = bytes;
    Words data(bytes / 4);
    for (std::size_t word = 0; is_load && word < data.size(); ++word) body_.add_result(wide);
    for (const std::size_t index : group) {
      take_in(wide, *code[index], data);
      code[index] = nullptr;
    }
    if (!is_load) wide.sources = wide.sources + joined(data);
    code[is_load ? group.front() : group.back()] = &wide;
  }

  void take_in(Instr& wide, const Instr& part, Words& data) {
    const auto first = static_cast<unsigned>((part.access.offset - wide.access.offset) / 4);
    if (first == 0) {
      wide.record = part.record;
      wide.slot = part.slot;
      wide.origin = part.origin;
    }
    for (unsigned word = 0; word < part.access.bytes / 4; ++word) {
      if (wide.effect == Effect::load) {
        replacements_.add(part.results[word], wide.result(first + word));
      } else {
        data[first + word] = part.sources[1 + word];
      }
    }
  }

  Body& body_;
  Replacements replacements_;
};

}  // namespace

void vectorize(Body& body) { Vectorizer(body).run(); }

}  // namespace warpsim::ptx::lowering
