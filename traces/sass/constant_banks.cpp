#include "traces/sass/constant_banks.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "traces/sass/operand.h"

namespace warpsim::sass {
namespace {

constexpr unsigned kBankCount = 18;
constexpr std::uint32_t kBankAlignment = 64, kLargestBank = 64 << 10;
constexpr unsigned kVolta = 70, kAmpere = 80, kHopper = 90, kLater = 100;

struct DriverWordPlace {
  ptx::DriverWord word;
  unsigned first_architecture = kVolta, end_architecture = kLater;
};

// Where code looks in bank 0, as ptxas shows when it is given PTX that reads these values.
// clang-format off
constexpr auto kDriverWords = std::to_array<DriverWordPlace>({
    {{0x00, 4, "%ntid.x"}}, {{0x04, 4, "%ntid.y"}}, {{0x08, 4, "%ntid.z"}},
    {{0x0c, 4, "%nctaid.x"}}, {{0x10, 4, "%nctaid.y"}}, {{0x14, 4, "%nctaid.z"}},
    {{0x18, 8, "%shared_window"}}, {{0x20, 8, "%local_window"}}, {{0x28, 4, "%stack_top"}},
    {{0x2c, 4, "%dynamic_smem_size"}}, {{0x30, 8, "%gridid"}}, {{0x10c, 4, "%nsmid"}},

    {{0x40, 8, "%bank_address"}, kVolta, kHopper}, {{0x50, 8, "%constants_address"}, kVolta, kHopper},
    {{0x88, 4, "%envreg0"}, kVolta, kHopper}, {{0x8c, 4, "%envreg1"}, kVolta, kHopper},
    {{0x90, 4, "%envreg2"}, kVolta, kHopper},
    {{0x114, 4, "%parameters_end"}, kVolta, kAmpere}, {{0x120, 8, "%current_graph_exec"}, kVolta, kAmpere},

    {{0x114, 4, "%reserved_smem_offset_cap"}, kAmpere},
    {{0x118, 8, "%default_cache_policy"}, kAmpere, kHopper}, {{0x120, 4, "%reserved_smem_offset_end"}, kAmpere, kHopper},
    {{0x124, 4, "%reserved_smem_offset_1"}, kAmpere, kHopper}, {{0x12c, 4, "%parameters_end"}, kAmpere, kHopper},
    {{0x130, 8, "%current_graph_exec"}, kAmpere, kHopper},

    {{0x40, 4, "%envreg0"}, kHopper}, {{0x44, 4, "%envreg1"}, kHopper}, {{0x48, 4, "%envreg2"}, kHopper},
    {{0x68, 4, "%reserved_smem_offset_end"}, kHopper}, {{0x6c, 4, "%reserved_smem_offset_1"}, kHopper},
    {{0xc0, 8, "%bank_address"}, kHopper}, {{0xd0, 8, "%constants_address"}, kHopper},
    {{0x13c, 4, "%block_shared_bytes"}, kHopper},
    {{0x140, 4, "%is_explicit_cluster"}, kHopper}, {{0x144, 4, "%cluster_nctaid.x"}, kHopper},
    {{0x148, 4, "%cluster_nctaid.y"}, kHopper}, {{0x14c, 4, "%cluster_nctaid.z"}, kHopper},
    {{0x150, 4, "%inverse_cluster_size.x"}, kHopper}, {{0x154, 4, "%inverse_cluster_size.y"}, kHopper},
    {{0x158, 4, "%inverse_cluster_size.z"}, kHopper}, {{0x15c, 4, "%nclusterid.x"}, kHopper},
    {{0x160, 4, "%nclusterid.y"}, kHopper}, {{0x164, 4, "%nclusterid.z"}, kHopper},
    {{0x188, 4, "%cluster_nctarank"}, kHopper}, {{0x18c, 4, "%fence_options"}, kHopper},
    {{0x190, 8, "%current_graph_exec"}, kHopper}, {{0x198, 8, "%parameters_address"}, kHopper},
    {{0x1a0, 8, "%parameters_end_address"}, kHopper}, {{0x208, 8, "%default_cache_policy"}, kHopper},
});
// clang-format on

}  // namespace

ConstantBanks::ConstantBanks(const Cubin& cubin, const KernelFacts& kernel, std::span<const std::uint32_t> sections)
    : cubin_(cubin), memory_(kernel.memory), user_bytes_(cubin.section(cubin.find_section(".nv.constant3")).bytes) {
  if (memory_.first_parameter == 0) memory_.first_parameter = cubin.architecture() >= kHopper ? 0x210 : 0x160;
  for (unsigned bank = 0; bank < kBankCount; ++bank) {
    const std::uint32_t own = cubin.find_section(fmt::format(".nv.constant{}.{}", bank, kernel.header.name));
    const std::uint32_t section = own != 0 ? own : cubin.find_section(fmt::format(".nv.constant{}", bank));
    if (bank == kDriverBank || (section != 0 && bank != kUserBank)) add_bank(bank, section);
  }
  for (const std::uint32_t section : sections) {
    for (const ElfFile::Relocation& relocation : cubin.relocations_of(section)) {
      address_places_[{section, relocation.offset}] = static_cast<std::uint32_t>(memory_.banks.bytes);
      memory_.banks.bytes += sizeof(Address);
    }
  }
  memory_.banks.initial.resize(memory_.banks.bytes = round_up<std::uint64_t>(memory_.banks.bytes, kBankAlignment));
  banks_[kUserBank] = {static_cast<std::uint32_t>(memory_.banks.bytes), user_bytes_};
}

void ConstantBanks::add_bank(unsigned bank, std::uint32_t section) {
  const auto start = static_cast<std::uint32_t>(memory_.banks.bytes);
  cubin_.append(memory_.banks, section, 0, std::min<std::uint64_t>(cubin_.section(section).bytes, kLargestBank));
  const std::uint64_t least = bank == kDriverBank ? memory_.first_parameter + memory_.parameter_bytes : 0;
  memory_.banks.bytes = round_up<std::uint64_t>(std::max(memory_.banks.bytes, least), kBankAlignment);
  banks_[bank] = {start, memory_.banks.bytes - start};
}

std::uint32_t ConstantBanks::start_of(unsigned bank) const {
  const auto found = banks_.find(bank);
  if (found == banks_.end()) throw Untranslatable(fmt::format("the cubin has no constant bank {}", bank));
  return found->second.start;
}

std::uint32_t ConstantBanks::place_of(unsigned bank, std::int64_t offset, unsigned bytes) {
  const std::uint32_t start = start_of(bank);
  if (offset < 0 || static_cast<std::uint64_t>(offset) + bytes > banks_[bank].bytes)
    throw Untranslatable(fmt::format("it reads outside constant bank {}", bank));
  for (std::int64_t word = offset;
       bank == kDriverBank && word < std::min<std::int64_t>(offset + bytes, memory_.first_parameter); word += 4) {
    use_driver_word(static_cast<std::uint32_t>(word));
  }
  return start + static_cast<std::uint32_t>(offset);
}

void ConstantBanks::use_driver_word(std::uint32_t offset) {
  const auto holds = [offset](const ptx::DriverWord& word) { return offset - word.offset < word.bytes; };
  if (std::ranges::any_of(memory_.driver_words, holds)) return;
  for (const auto& [word, first, end] : kDriverWords) {
    if (holds(word) && cubin_.architecture() >= first && cubin_.architecture() < end)
      return memory_.driver_words.push_back(word);
  }
  constexpr std::uint32_t kEnvironmentBytes = 32 * 4;  // %envreg0 to %envreg31, of which the rest are like the first
  if (offset - (cubin_.architecture() >= kHopper ? 0x40 : 0x88) < kEnvironmentBytes)
    return memory_.driver_words.push_back({offset, 4, "%envreg0"});
  throw Untranslatable(fmt::format("what the driver puts at c[0x0][{:#x}] is not known", offset));
}

std::uint32_t ConstantBanks::place_of_address(const ElfFile::Relocation& relocation, std::int64_t addend) {
  const std::uint32_t place = address_places_.at({relocation.section, relocation.offset});
  try {
    cubin_.point_to(memory_.banks, place, relocation.symbol, addend, true);
  } catch (const InputError& undefined) {
    throw Untranslatable(undefined.what());
  }
  return place;
}

std::string ConstantBanks::register_for(std::uint32_t place, std::string_view type) {
  registers_.emplace(place, type);
  return fmt::format("%c{:x}_{}", place, type);
}

std::string ConstantBanks::loads() const {
  std::string text;
  for (const auto& [place, type] : registers_) {
    text += fmt::format(".reg .b{2} %c{0:x}_{1}; ld.param.{1} %c{0:x}_{1}, [banks+{0}];\n", place, type,
                        type.ends_with("64") ? 64 : 32);
  }
  return text;
}

}  // namespace warpsim::sass
