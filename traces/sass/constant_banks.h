// Lays a kernel's constant banks out one after another, and names the words that its instructions read.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>

#include "traces/sass/cubin.h"

namespace warpsim::sass {

inline constexpr unsigned kDriverBank = 0, kUserBank = 3;

class ConstantBanks {
 public:
  // `sections` are those of the code.
  ConstantBanks(const Cubin& cubin, const KernelFacts& kernel, std::span<const std::uint32_t> sections);

  // These give a place in all the banks, and throw Untranslatable if there is none.
  [[nodiscard]] std::uint32_t start_of(unsigned bank) const;
  std::uint32_t place_of(unsigned bank, std::int64_t offset, unsigned bytes);
  // Of 8 bytes with the address that an instruction's relocation asks for.
  std::uint32_t place_of_address(const ElfFile::Relocation& relocation, std::int64_t addend);

  // A PTX register that always holds what is at that place. `type` is as in "s16" or "b64".
  std::string register_for(std::uint32_t place, std::string_view type);
  // Declares those registers, and loads them from the parameter `banks`.
  [[nodiscard]] std::string loads() const;

  [[nodiscard]] std::uint64_t bytes() const { return memory_.banks.bytes + user_bytes_; }
  [[nodiscard]] const ptx::MachineMemory& memory() const { return memory_; }

 private:
  struct Bank {
    std::uint32_t start = 0;
    std::uint64_t bytes = 0;
  };

  void add_bank(unsigned bank, std::uint32_t section);
  void use_driver_word(std::uint32_t offset);

  const Cubin& cubin_;
  ptx::MachineMemory memory_;
  std::uint64_t user_bytes_ = 0;
  std::map<unsigned, Bank> banks_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint32_t> address_places_;  // by section and offset
  std::set<std::pair<std::uint32_t, std::string>> registers_;                        // place and type
};

}  // namespace warpsim::sass
