// The full symbol table of a program or library, which the loader leaves in the file. It is read in every process of
// a tree, so it does without libelf and the C++ library.
#pragma once

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <string_view>

namespace warpsim::cudart {

// Empty if the file is stripped, damaged or unreadable.
class SymbolTable {
 public:
  explicit SymbolTable(const char* path) {
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    const auto size = static_cast<std::size_t>(lseek(file, 0, SEEK_END));
    void* const pages = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (pages == MAP_FAILED) return;
    file_ = {static_cast<char*>(pages), size};
    for (const Elf64_Ehdr& header : items<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr)))
      find_table(items<Elf64_Shdr>(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
  }
  SymbolTable(const SymbolTable&) = delete;
  SymbolTable& operator=(const SymbolTable&) = delete;
  ~SymbolTable() {
    if (!file_.empty()) munmap(file_.data(), file_.size());
  }

  [[nodiscard]] std::span<const Elf64_Sym> symbols() const { return symbols_; }

  // "" unless it is a function that the file defines. A zero follows it.
  [[nodiscard]] std::string_view function_name(const Elf64_Sym& symbol) const {
    const bool defined = ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
    return defined && symbol.st_name < names_.size() ? &names_[symbol.st_name] : "";
  }

  [[nodiscard]] bool defines(std::string_view function) const {
    // Most files lack the very name, and one search tells that quickly.
    if (names_.empty() || memmem(names_.data(), names_.size(), function.data(), function.size()) == nullptr)
      return false;
    return std::ranges::any_of(symbols_, [&](const Elf64_Sym& symbol) { return function_name(symbol) == function; });
  }

 private:
  template <typename T>
  [[nodiscard]] std::span<const T> items(std::size_t offset, std::size_t bytes) const {
    if (offset > file_.size() || bytes > file_.size() - offset) return {};
    return {reinterpret_cast<const T*>(file_.data() + offset), bytes / sizeof(T)};
  }

  void find_table(std::span<const Elf64_Shdr> sections) {
    for (const Elf64_Shdr& section : sections) {
      if (section.sh_type != SHT_SYMTAB || section.sh_link >= sections.size()) continue;
      const auto names = items<char>(sections[section.sh_link].sh_offset, sections[section.sh_link].sh_size);
      if (names.empty() || names.back() != '\0') continue;
      names_ = names;
      symbols_ = items<Elf64_Sym>(section.sh_offset, section.sh_size);
    }
  }

  std::span<char> file_;
  std::span<const Elf64_Sym> symbols_;
  std::span<const char> names_;
};

}  // namespace warpsim::cudart
