#include "traces/ptx/lowering/select/registers.h"

#include <algorithm>
#include <ranges>

#include "traces/ptx/lowering/plan/cost.h"

namespace warpsim::ptx::lowering {
namespace {

constexpr std::uint32_t kNotCarried = 0xffffffff;

// Calls `visit` with each instruction's use, and whether all lanes of the block do its writes.
template <typename Visit>
void for_each_register_use(const Body& body, Node block, Visit visit) {
  for (const Slot& slot : body.blocks[block].slots) {
    for (const Instruction& instruction : instructions_of(body, slot)) {
      visit(register_use(instruction), !instruction.guard && !slot.is_predicated());
    }
  }
}

}  // namespace

Registers::Registers(Body& body) : body_(body), at_end_(body.blocks.size()) {
  first_word_.push_back(0);
  for (const Register& reg : body.function->registers) {
    first_word_.push_back(first_word_.back() + divide_up(bits_of(reg.type), 32U));
  }
  current_.resize(first_word_.back());
  find_carried_registers();
  find_live_registers();
}

// A register with one write holds one value everywhere, so it needs no phi.
void Registers::find_carried_registers() {
  const std::size_t count = body_.function->registers.size();
  std::vector<unsigned> writes(count);
  std::vector<Node> written_in(count, kNoNode);
  std::vector<bool> crosses(count);
  is_read_.resize(count);
  for (const Node block : body_.order) {
    for_each_register_use(body_, block, [&](const RegisterUse& use, bool /*certain*/) {
      for (const std::uint32_t reg : use.reads) {
        is_read_[reg] = true;
        if (written_in[reg] != block) crosses[reg] = true;
        if (writes[reg] == 0) ++writes[reg];  // read before its write: what it starts with counts as one
      }
      for (const std::uint32_t reg : use.writes) {
        ++writes[reg];
        written_in[reg] = block;
      }
    });
  }
  for (std::uint32_t reg = 0; reg < count; ++reg) {
    if (crosses[reg] && writes[reg] > 1) carried_.push_back(reg);
  }
}

void Registers::find_live_registers() {
  std::vector<std::uint32_t> bit_of(is_read_.size(), kNotCarried);
  for (std::uint32_t bit = 0; bit < carried_.size(); ++bit) bit_of[carried_[bit]] = bit;
  const Bits none(divide_up<std::size_t>(carried_.size(), 64));
  live_in_.assign(body_.blocks.size(), none);
  live_out_ = live_in_;
  std::vector<Bits> killed = live_in_;
  const auto mask = [&](std::uint32_t reg) { return std::uint64_t{1} << bit_of[reg] % 64; };
  for (const Node block : body_.order) {
    for_each_register_use(body_, block, [&](const RegisterUse& use, bool certain) {
      for (const std::uint32_t reg : use.reads) {
        if (bit_of[reg] != kNotCarried)
          live_in_[block][bit_of[reg] / 64] |= mask(reg) & ~killed[block][bit_of[reg] / 64];
      }
      for (const std::uint32_t reg : use.writes) {
        if (bit_of[reg] != kNotCarried && certain) killed[block][bit_of[reg] / 64] |= mask(reg);
      }
    });
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (auto& block : std::views::reverse(body_.order)) {
      for (std::size_t index = 0; index < none.size(); ++index) {
        std::uint64_t& out = live_out_[block][index];
        for (const Node successor : body_.blocks[block].successors) out |= live_in_[successor][index];
        const std::uint64_t more = out & ~killed[block][index] & ~live_in_[block][index];
        live_in_[block][index] |= more;
        changed = changed || more != 0;
      }
    }
  }
}

template <typename Visit>
void Registers::for_each_word(const Bits& registers, Visit visit) const {
  for (std::size_t index = 0; index < registers.size(); ++index) {
    for_each_bit(registers[index], [&](unsigned bit) {
      const std::uint32_t reg = carried_[64 * index + bit];
      for (std::uint32_t word = first_word_[reg]; word < first_word_[reg + 1]; ++word) visit(reg, word);
    });
  }
}

File Registers::file_of(std::uint32_t reg) const {
  return body_.function->registers[reg].type == Type::pred ? File::predicate : File::general;
}

void Registers::enter(Node block, Builder& builder) {
  const std::vector<Node>& predecessors = body_.blocks[block].predecessors;
  for (const std::uint32_t reg : carried_) {
    std::fill(current_.begin() + first_word_[reg], current_.begin() + first_word_[reg + 1], Source{});
  }
  if (predecessors.size() == 1 && block != 0) {
    for (const Held& held : at_end_[predecessors.front()]) current_[held.word] = held.source;
  } else if (!predecessors.empty()) {
    for_each_word(live_in_[block], [&](std::uint32_t reg, std::uint32_t word) {
      Instr& phi = builder.emit(Form::phi, "", {}, 1, file_of(reg));
      phi.variant = word;
      current_[word] = phi.result();
    });
  }
}

void Registers::leave(Node block) {
  for_each_word(live_out_[block], [&](std::uint32_t reg, std::uint32_t word) {
    at_end_[block].push_back({reg, word, current_[word]});
  });
}

void Registers::complete_phis() {
  for (const Block& block : body_.blocks) {
    for (Instr* phi : block.code) {
      if (phi->form != Form::phi) break;
      for (const Node predecessor : block.predecessors) {
        const std::vector<Held>& held = at_end_[predecessor];
        const auto is_before = [&](const Held& entry) { return entry.word < phi->variant; };
        phi->sources.push_back(std::partition_point(held.begin(), held.end(), is_before)->source);
      }
    }
  }
}

Words Registers::read(std::uint32_t reg) const {
  return {current_.begin() + first_word_[reg], current_.begin() + first_word_[reg + 1]};
}

void Registers::write(std::uint32_t reg, const Words& words) {
  for (std::uint32_t word = first_word_[reg]; word < first_word_[reg + 1]; ++word) {
    const std::size_t index = word - first_word_[reg];
    if (!overwritten_.empty()) {
      std::vector<Held>& log = overwritten_.back();
      const auto is_it = [&](const Held& held) { return held.word == word; };
      if (std::none_of(log.begin(), log.end(), is_it)) log.push_back({reg, word, current_[word]});
    }
    current_[word] = index < words.size() ? words[index].bare() : kZero;
  }
}

void Registers::end_conditional(Source condition, Builder& builder) {
  const std::vector<Held> log = std::move(overwritten_.back());
  overwritten_.pop_back();
  for (const Held& held : log) {
    if (!overwritten_.empty()) overwritten_.back().push_back(held);
    if (!held.source.exists()) continue;
    current_[held.word] =
        builder.emit(Form::merge, "SEL", {held.source, current_[held.word], condition}, 1, file_of(held.reg)).result();
  }
}

}  // namespace warpsim::ptx::lowering
