#include "traces/base/elf.h"

#include <gelf.h>

namespace warpsim {

template <typename T>
T* ElfFile::checked(T* result) const {
  if (result == nullptr) file_.damaged(elf_errmsg(-1));
  return result;
}

ElfFile::ElfFile(std::string_view bytes, std::string name) : file_(bytes, std::move(name)) {
  elf_version(EV_CURRENT);
  elf_.reset(checked(elf_memory(const_cast<char*>(bytes.data()), bytes.size())));
  if (gelf_getclass(elf_.get()) != ELFCLASS64) file_.damaged("it is not 64-bit ELF");
  // To libelf, a file that was cut short has no sections.
  GElf_Ehdr header;
  if (checked(gelf_getehdr(elf_.get(), &header))->e_shnum > 1 && elf_nextscn(elf_.get(), nullptr) == nullptr) {
    file_.damaged("its table of sections lies past its end");
  }
}

unsigned ElfFile::machine() const {
  GElf_Ehdr header;
  return checked(gelf_getehdr(elf_.get(), &header))->e_machine;
}

Elf_Scn* ElfFile::first_of_type(std::uint32_t type) const {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (checked(gelf_getshdr(section, &header))->sh_type == type) return section;
  }
  return nullptr;
}

std::string_view ElfFile::linked_text(Elf_Scn* section, std::size_t offset) const {
  GElf_Shdr header;
  return checked(elf_strptr(elf_.get(), checked(gelf_getshdr(section, &header))->sh_link, offset));
}

std::vector<ElfFile::Section> ElfFile::sections() const {
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf_.get(), &names) != 0) file_.damaged(elf_errmsg(-1));
  std::vector<Section> sections(1);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section)) != nullptr;) {
    GElf_Shdr header;
    checked(gelf_getshdr(section, &header));
    sections.push_back({checked(elf_strptr(elf_.get(), names, header.sh_name)), header.sh_offset, header.sh_size,
                        header.sh_addralign,
                        header.sh_type == SHT_NOBITS ? "" : file_.slice(header.sh_offset, header.sh_size)});
  }
  return sections;
}

std::optional<ByteReader> ElfFile::section(std::string_view name) const {
  for (const Section& section : sections()) {
    if (section.name == name) return file_.part(section.offset, section.contents.size());
  }
  return std::nullopt;
}

std::vector<ElfFile::Symbol> ElfFile::symbols() const {
  Elf_Scn* const table = first_of_type(SHT_SYMTAB);
  if (table == nullptr) file_.damaged("it has no symbols");
  Elf_Data* const entries = checked(elf_getdata(table, nullptr));
  std::vector<Symbol> symbols;
  GElf_Sym entry;
  for (int index = 0; gelf_getsym(entries, index, &entry) != nullptr; ++index) {
    symbols.push_back({linked_text(table, entry.st_name), entry.st_value, entry.st_size, entry.st_shndx,
                       static_cast<std::uint8_t>(GELF_ST_TYPE(entry.st_info)), entry.st_other});
  }
  return symbols;
}

std::vector<ElfFile::Relocation> ElfFile::relocations() const {
  std::vector<Relocation> relocations;
  for (Elf_Scn* table = nullptr; (table = elf_nextscn(elf_.get(), table)) != nullptr;) {
    GElf_Shdr header;
    const std::uint32_t type = checked(gelf_getshdr(table, &header))->sh_type;
    if ((type != SHT_REL && type != SHT_RELA) || header.sh_size == 0) continue;
    const auto add = [&](const auto& entry, std::optional<std::int64_t> addend) {
      relocations.push_back({header.sh_info, entry.r_offset, static_cast<std::uint32_t>(GELF_R_SYM(entry.r_info)),
                             static_cast<std::uint32_t>(GELF_R_TYPE(entry.r_info)), addend});
    };
    const ByteReader entries = file_.part(header.sh_offset, header.sh_size);
    const std::size_t step = type == SHT_REL ? sizeof(GElf_Rel) : sizeof(GElf_Rela);
    for (std::uint64_t offset = 0; offset < entries.size(); offset += step) {
      add(entries.at<GElf_Rel>(offset),
          type == SHT_REL ? std::nullopt : std::optional(entries.at<GElf_Rela>(offset).r_addend));
    }
  }
  return relocations;
}

std::string_view ElfFile::interpreter() const {
  const std::optional<ByteReader> path = section(".interp");
  return path ? path->text_at(0) : "";
}

std::vector<std::string> ElfFile::needed_libraries() const {
  Elf_Scn* const dynamic = first_of_type(SHT_DYNAMIC);
  if (dynamic == nullptr) return {};
  Elf_Data* const entries = checked(elf_getdata(dynamic, nullptr));
  std::vector<std::string> libraries;
  GElf_Dyn entry;
  for (int index = 0; gelf_getdyn(entries, index, &entry) != nullptr; ++index) {
    if (entry.d_tag == DT_NEEDED) libraries.emplace_back(linked_text(dynamic, entry.d_un.d_val));
  }
  return libraries;
}

}  // namespace warpsim
