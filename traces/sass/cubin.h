// A cubin's kernels, variables and constant banks: all but its instructions, which only nvdisasm can read.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "traces/base/elf.h"
#include "traces/ptx/machine_code.h"

namespace warpsim::sass {

// The low half of a pointer to code. That of an instruction is its place in the file.
using CodeAddress = std::uint32_t;

struct KernelFacts {
  ptx::Function header;  // its name, parameters and launch directives
  std::uint32_t section = 0, registers = 0;
  ptx::MachineMemory memory{};  // without the banks
};

// Every method throws InputError if the file is damaged.
class Cubin {
 public:
  // `name` is for messages.
  Cubin(std::string bytes, std::string name);
  Cubin(const Cubin&) = delete;
  Cubin& operator=(const Cubin&) = delete;

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] unsigned architecture() const { return architecture_; }  // 90 for sm_90 and sm_90a
  [[nodiscard]] const std::vector<KernelFacts>& kernels() const { return kernels_; }
  [[nodiscard]] const ElfFile::Section& section(std::uint32_t index) const;
  [[nodiscard]] std::uint32_t find_section(std::string_view name) const;  // 0 if there is none
  [[nodiscard]] const std::vector<ElfFile::Symbol>& symbols() const { return symbols_; }
  [[nodiscard]] std::span<const ElfFile::Relocation> relocations_of(std::uint32_t section) const;

  // The kernel's section, and then those of all the functions that it may call.
  [[nodiscard]] std::vector<std::uint32_t> code_sections(const KernelFacts& kernel) const;
  // Of a function, which may be one that the driver provides, such as vprintf.
  [[nodiscard]] CodeAddress code_address(std::uint32_t symbol) const;

  // Global variables, and the user's constants with the gaps between them.
  [[nodiscard]] std::vector<ptx::Variable> variables() const;
  // Adds that part of a section to the end of the variable, with its relocations.
  void append(ptx::Variable& variable, std::uint32_t index, std::uint64_t first, std::uint64_t bytes) const;
  // Makes the 8 bytes at `offset` of the variable point to the symbol.
  void point_to(ptx::Variable& variable, std::uint64_t offset, std::uint32_t symbol, std::int64_t addend,
                bool generic) const;

 private:
  void read_kernels();
  void name_variables();
  [[noreturn]] void damaged(std::string_view why) const { ByteReader(bytes_, name_).damaged(why); }

  std::string bytes_, name_;
  unsigned architecture_ = 0;
  std::vector<ElfFile::Section> sections_;
  std::map<std::string_view, std::uint32_t> sections_by_name_;
  std::vector<ElfFile::Symbol> symbols_;
  std::vector<ElfFile::Relocation> relocations_;         // by section, and then by offset
  std::map<std::uint32_t, std::string> variable_names_;  // by symbol
  std::vector<KernelFacts> kernels_;
};

bool is_cubin(std::string_view head);

}  // namespace warpsim::sass
