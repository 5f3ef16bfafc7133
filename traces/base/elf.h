// What is needed to know a program or a cubin, read by libelf. Throws InputError if the file is damaged.
#pragma once

#include <libelf.h>

#include <memory>
#include <optional>
#include <vector>

#include "traces/base/byte_reader.h"

namespace warpsim {

class ElfFile {
 public:
  struct Section {
    std::string_view name;
    std::uint64_t offset = 0, bytes = 0, alignment = 1;
    std::string_view contents;  // empty if it is all zeros, and so takes no room in the file
  };
  struct Symbol {
    std::string_view name;
    std::uint64_t value = 0, bytes = 0;
    std::uint32_t section = 0;  // 0 if it is undefined
    std::uint8_t type = 0, other = 0;
  };
  struct Relocation {
    std::uint32_t section = 0;  // that it patches
    std::uint64_t offset = 0;
    std::uint32_t symbol = 0, type = 0;
    std::optional<std::int64_t> addend;  // otherwise that is in the patched bytes
  };

  // `bytes` must outlive the object. It must be 64-bit ELF.
  ElfFile(std::string_view bytes, std::string name);

  [[nodiscard]] unsigned machine() const;
  // Each at its index.
  [[nodiscard]] std::vector<Section> sections() const;
  [[nodiscard]] std::vector<Symbol> symbols() const;
  [[nodiscard]] std::vector<Relocation> relocations() const;
  [[nodiscard]] std::optional<ByteReader> section(std::string_view name) const;
  // The dynamic loader that a program asks for, or "".
  [[nodiscard]] std::string_view interpreter() const;
  [[nodiscard]] std::vector<std::string> needed_libraries() const;

 private:
  // The result of a call of libelf, unless that failed.
  template <typename T>
  T* checked(T* result) const;
  [[nodiscard]] Elf_Scn* first_of_type(std::uint32_t type) const;
  [[nodiscard]] std::string_view linked_text(Elf_Scn* section, std::size_t offset) const;

  ByteReader file_;
  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
};

}  // namespace warpsim
