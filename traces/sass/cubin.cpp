#include "traces/sass/cubin.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "traces/exec/memory/spaces.h"
#include "traces/sass/attributes.h"

namespace warpsim::sass {
namespace {

constexpr std::uint8_t kKernelMark = 0x10, kManagedMark = 0x04;  // in a symbol's `other`
constexpr std::uint32_t kGenericAddress = 4;                     // the type of a relocation
constexpr CodeAddress kDriverFunctions = 0x80000000;
constexpr std::uint64_t kLargestVariable = std::uint64_t{1} << 40, kLargestInitialValue = std::uint64_t{1} << 30;
constexpr std::string_view kUserConstants = ".nv.constant3";

bool holds_variables(std::string_view section) {
  return section.starts_with(".nv.global") || section == kUserConstants;
}

}  // namespace

bool is_cubin(std::string_view head) {
  return head.size() >= sizeof(Elf64_Ehdr) && head.starts_with(ELFMAG) &&
         ByteReader(head, "").at<Elf64_Ehdr>(0).e_machine == EM_CUDA;
}

Cubin::Cubin(std::string bytes, std::string name) : bytes_(std::move(bytes)), name_(std::move(name)) {
  const ElfFile elf(bytes_, name_);
  if (!is_cubin(bytes_) || bytes_.size() >= kDriverFunctions) damaged("it is not a cubin of under 2 GiB");
  // Version 8 of the format moved the architecture within the flags.
  const auto header = ByteReader(bytes_, name_).at<Elf64_Ehdr>(0);
  architecture_ = header.e_flags >> (header.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff;
  sections_ = elf.sections();
  for (std::uint32_t index = 1; index < sections_.size(); ++index) sections_by_name_[sections_[index].name] = index;
  symbols_ = elf.symbols();
  relocations_ = elf.relocations();
  for (const ElfFile::Relocation& relocation : relocations_) {
    if (relocation.symbol >= symbols_.size()) damaged("a relocation names no symbol");
  }
  std::ranges::sort(relocations_, {}, [](const auto& one) { return std::pair(one.section, one.offset); });
  name_variables();
  read_kernels();
}

const ElfFile::Section& Cubin::section(std::uint32_t index) const {
  return index < sections_.size() ? sections_[index] : sections_.front();
}

std::uint32_t Cubin::find_section(std::string_view name) const {
  const auto found = sections_by_name_.find(name);
  return found == sections_by_name_.end() ? 0 : found->second;
}

std::span<const ElfFile::Relocation> Cubin::relocations_of(std::uint32_t section) const {
  const auto found = std::ranges::equal_range(relocations_, section, {}, &ElfFile::Relocation::section);
  return {found.begin(), found.end()};
}

// Files that were linked together may each have a private variable of the same name.
void Cubin::name_variables() {
  std::set<std::string_view> taken;
  for (std::uint32_t index = 0; index < symbols_.size(); ++index) {
    const ElfFile::Symbol& symbol = symbols_[index];
    if (symbol.type != STT_OBJECT || !holds_variables(section(symbol.section).name)) continue;
    variable_names_[index] =
        taken.insert(symbol.name).second ? std::string(symbol.name) : fmt::format("{}.{}", symbol.name, index);
  }
}

void Cubin::read_kernels() {
  const auto attributes = [&](const std::string& name) {
    return ByteReader(section(find_section(name)).contents, name_);
  };
  const std::map<std::uint32_t, FunctionSizes> sizes = read_function_sizes(attributes(".nv.info"));
  for (std::uint32_t index = 0; index < symbols_.size(); ++index) {
    const ElfFile::Symbol& symbol = symbols_[index];
    if (symbol.type != STT_FUNC || (symbol.other & kKernelMark) == 0 || symbol.section == 0) continue;
    const std::string name(symbol.name);
    KernelFacts& kernel = kernels_.emplace_back(KernelFacts{{name, true, true}, symbol.section});
    read_kernel_attributes(attributes(".nv.info." + name), kernel.header, kernel.memory);
    if (const auto found = sizes.find(index); found != sizes.end()) {
      kernel.registers = found->second.registers;
      kernel.memory.stack_bytes = found->second.stack_bytes;
    }
    // From Hopper on, the driver's part comes first, and the section includes it.
    const std::uint64_t shared = section(find_section(".nv.shared." + name)).bytes;
    if (shared > exec::kSharedOffsetMask) damaged("a kernel has more shared memory than can be addressed");
    kernel.memory.reserved_shared_bytes = architecture_ >= 90 ? exec::kReservedSharedBytes : 0;
    kernel.memory.shared_bytes =
        static_cast<std::uint32_t>(shared - std::min<std::uint64_t>(shared, kernel.memory.reserved_shared_bytes));
  }
}

// Code reaches another section through a relocation of its own, or through a pointer in some variable or bank.
std::vector<std::uint32_t> Cubin::code_sections(const KernelFacts& kernel) const {
  std::vector<std::uint32_t> found{kernel.section};
  const auto add_callee = [&](const ElfFile::Relocation& relocation) {
    const ElfFile::Symbol& symbol = symbols_[relocation.symbol];
    const bool is_function = symbol.type == STT_FUNC && (symbol.other & kKernelMark) == 0 && symbol.section != 0;
    if (is_function && std::ranges::count(found, symbol.section) == 0) found.push_back(symbol.section);
  };
  for (const ElfFile::Relocation& relocation : relocations_) {
    const std::string_view patched = section(relocation.section).name;
    // A pointer to a function may also be made by one kernel, and called by another.
    constexpr std::uint32_t kLowHalf = 0x38;
    const bool takes_address = patched.starts_with(".text.") && relocation.type == kLowHalf &&
                               symbols_[relocation.symbol].section != relocation.section;
    if (takes_address || holds_variables(patched) || patched.starts_with(".nv.constant")) add_callee(relocation);
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way
  for (std::size_t index = 0; index < found.size(); ++index)
    std::ranges::for_each(relocations_of(found[index]), add_callee);
  return found;
}

CodeAddress Cubin::code_address(std::uint32_t symbol) const {
  const ElfFile::Symbol& function = symbols_[symbol];
  if (function.section == 0) return kDriverFunctions + symbol * kOpBytes;
  return static_cast<CodeAddress>(section(function.section).offset + function.value);
}

std::vector<ptx::Variable> Cubin::variables() const {
  std::vector<std::uint32_t> order;
  order.reserve(variable_names_.size());
  for (const auto& [symbol, name] : variable_names_) order.push_back(symbol);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t symbol) { return symbols_[symbol].value; });

  std::vector<ptx::Variable> variables;
  const std::uint32_t constants = find_section(kUserConstants);
  std::uint64_t constants_end = 0;
  // Instructions name a constant by its place in the bank, so each must stay there.
  const auto fill_constants_to = [&](std::uint64_t end) {
    if (end < constants_end) damaged("two constants overlap");
    if (end == constants_end) return;
    variables.push_back({.name = fmt::format(".gap{}", constants_end), .space = ptx::StateSpace::constant});
    append(variables.back(), constants, constants_end, end - constants_end);
  };
  for (const std::uint32_t index : order) {
    const ElfFile::Symbol& symbol = symbols_[index];
    ptx::Variable variable{.name = variable_names_.at(index), .is_managed = (symbol.other & kManagedMark) != 0};
    if (symbol.section == constants) {
      fill_constants_to(symbol.value);
      constants_end = symbol.value + symbol.bytes;
      variable.space = ptx::StateSpace::constant;
    } else {
      variable.alignment =
          static_cast<std::uint32_t>(std::clamp<std::uint64_t>(section(symbol.section).alignment, 1, 1U << 20));
    }
    append(variable, symbol.section, symbol.value, symbol.bytes);
    variables.push_back(std::move(variable));
  }
  fill_constants_to(section(constants).bytes);
  return variables;
}

void Cubin::append(ptx::Variable& variable, std::uint32_t index, std::uint64_t first, std::uint64_t bytes) const {
  const ElfFile::Section& source = section(index);
  if (first > source.bytes || bytes > source.bytes - first || bytes > kLargestVariable)
    damaged("a variable lies outside its section");
  const std::uint64_t start = std::exchange(variable.bytes, variable.bytes + bytes);
  if (source.contents.empty()) return;
  if (variable.bytes > kLargestInitialValue) damaged("an initial value is over 1 GiB");
  const ByteReader contents(source.contents.substr(first, bytes), name_);
  variable.initial.resize(variable.bytes);
  std::ranges::copy(contents.slice(0, bytes), variable.initial.begin() + static_cast<std::ptrdiff_t>(start));
  const std::span relocations = relocations_of(index);
  for (auto relocation = std::ranges::lower_bound(relocations, first, {}, &ElfFile::Relocation::offset);
       relocation != relocations.end() && relocation->offset < first + bytes; ++relocation) {
    const auto in_place = contents.at<std::int64_t>(relocation->offset - first);
    point_to(variable, start + relocation->offset - first, relocation->symbol, relocation->addend.value_or(in_place),
             relocation->type == kGenericAddress);
  }
}

void Cubin::point_to(ptx::Variable& variable, std::uint64_t offset, std::uint32_t symbol, std::int64_t addend,
                     bool generic) const {
  if (const auto name = variable_names_.find(symbol); name != variable_names_.end()) {
    variable.pointers.push_back({offset, name->second, addend, generic});
    return;
  }
  const ElfFile::Symbol& target = symbols_[symbol];
  if (target.type != STT_FUNC && !section(target.section).name.starts_with(".text.")) {
    throw InputError(
        fmt::format("{} uses '{}', which it does not define; link it with nvcc -dlink", name_, target.name));
  }
  const Address pointer = exec::kFunctionWindow + code_address(symbol) + static_cast<Address>(addend);
  std::memcpy(&variable.initial[offset], &pointer, sizeof pointer);
}

}  // namespace warpsim::sass
