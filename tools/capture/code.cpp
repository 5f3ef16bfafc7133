#include "tools/capture/code.h"

#include <elf.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <span>
#include <sstream>

namespace warpsim::capturing {
namespace {

struct CubinSymbol {
  std::string_view name, section;
  bool is_function = false, is_kernel = false, starts_section = false;
};

// The driver has loaded this cubin, so it is sound.
std::vector<CubinSymbol> symbols_of(const std::string& cubin) {
  constexpr unsigned kKernelMark = 0x10;
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(cubin.data());
  const std::span sections(reinterpret_cast<const Elf64_Shdr*>(&cubin[header.e_shoff]), header.e_shnum);
  const auto table = std::ranges::find(sections, SHT_SYMTAB, &Elf64_Shdr::sh_type);
  if (table == sections.end()) return {};
  const auto text = [&](std::size_t strings, std::size_t offset) {
    return &cubin[sections[strings].sh_offset + offset];
  };
  std::vector<CubinSymbol> symbols;
  for (const Elf64_Sym& symbol :
       std::span(reinterpret_cast<const Elf64_Sym*>(&cubin[table->sh_offset]), table->sh_size / sizeof(Elf64_Sym))) {
    const bool is_defined = symbol.st_shndx != 0 && symbol.st_shndx < sections.size();
    const bool is_function = is_defined && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC;
    const bool is_variable = is_defined && ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT;
    symbols.push_back({text(table->sh_link, symbol.st_name),
                       is_variable ? text(header.e_shstrndx, sections[symbol.st_shndx].sh_name) : "", is_function,
                       is_function && (symbol.st_other & kKernelMark) != 0, symbol.st_value == 0});
  }
  return symbols;
}

// The indices of the kernel and of every function that it might call in another section.
std::string functions_for(const std::string& cubin, const std::string& kernel) {
  std::string list;
  for (std::size_t index = 0; const CubinSymbol& symbol : symbols_of(cubin)) {
    const bool is_wanted = symbol.is_kernel ? symbol.name == kernel : symbol.is_function && symbol.starts_section;
    if (is_wanted) list += (list.empty() ? "" : ",") + std::to_string(index);
    ++index;
  }
  return list;
}

// "" if there is no nvdisasm, or if it fails. Its input and output are files in memory.
std::string disassemble(const std::string& cubin, const std::string& kernel) {
  std::vector<std::string> words{setting("WARPSIM_NVDISASM"),  "-c",        "-hex", "-g", "-fun",
                                 functions_for(cubin, kernel), "/dev/stdin"};
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const int input = memfd_create("cubin", MFD_CLOEXEC), output = memfd_create("listing", MFD_CLOEXEC);
  const auto path_of = [](int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); };
  std::ofstream(path_of(input), std::ios::binary) << cubin;

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  int status = posix_spawn(&child, arguments.front(), &actions, nullptr, arguments.data(), environ);
  while (status == 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  posix_spawn_file_actions_destroy(&actions);
  std::ostringstream listing;
  if (status == 0) listing << std::ifstream(path_of(output)).rdbuf();
  close(input);
  close(output);
  return listing.str();
}

bool uses_textures(const std::string& listing) {
  return std::ranges::any_of(std::array{" TEX.", " TEX ", " TLD", " TXD", " SULD", " SUST"},
                             [&](const char* opcode) { return listing.find(opcode) != std::string::npos; });
}

}  // namespace

void Code::add_cubin(std::uint32_t id, std::string bytes) {
  const std::lock_guard lock(list_mutex_);
  cubins_.push_front({id, std::move(bytes)});
}

void Code::remove_cubin(std::uint32_t id) {
  const std::lock_guard lock(list_mutex_);
  std::erase_if(cubins_, [id](const Cubin& cubin) { return cubin.id == id; });
}

void Code::name_latest(CUmodule module) {
  const std::lock_guard lock(list_mutex_);
  if (!cubins_.empty() && cubins_.front().module == nullptr) cubins_.front().module = module;
}

// A module that is loaded when it is first used is the latest that has the kernel.
Code::Cubin& Code::cubin_of(CUmodule module, const std::string& kernel) {
  const std::lock_guard lock(list_mutex_);
  auto cubin = std::ranges::find(cubins_, module, &Cubin::module);
  if (cubin != cubins_.end()) return *cubin;
  const auto is_the_kernel = [&](const CubinSymbol& symbol) { return symbol.is_kernel && symbol.name == kernel; };
  cubin = std::ranges::find_if(cubins_, [&](const Cubin& one) {
    return one.module == nullptr && std::ranges::any_of(symbols_of(one.bytes), is_the_kernel);
  });
  if (cubin == cubins_.end()) throw Refusal("CUPTI did not show the code of the kernel " + kernel);
  cubin->module = module;
  return *cubin;
}

Code::Stored Code::store_module(const Cubin& cubin) {
  wcap::Module record{cubin.bytes};
  Stored stored{modules_++};
  for (const CubinSymbol& symbol : symbols_of(cubin.bytes)) {
    if (!symbol.section.starts_with(".nv.global") && symbol.section != ".nv.constant3") continue;
    // The driver does not know the compiler's own variables, such as strings. They keep their first values.
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    if (cuModuleGetGlobal(&address, &bytes, cubin.module, symbol.name.data()) != CUDA_SUCCESS || bytes == 0) continue;
    if (std::ranges::count(stored.variables, address) != 0) continue;
    allocations_.add_variable(address, bytes);
    record.variables.push_back({std::string(symbol.name), address, bytes});
    stored.variables.push_back(address);
  }
  writer_.write(record);
  return stored;
}

const Code::Stored& Code::store(CUfunction function, const std::string& name) {
  CUmodule module = nullptr;
  require(cuFuncGetModule(&module, function), "find a kernel's module");
  Cubin& cubin = cubin_of(module, name);
  if (!cubin.stored) cubin.stored = store_module(cubin);
  if (cubin.listed.insert(name).second) {
    std::string listing = disassemble(cubin.bytes, name);
    if (has_textures_ && uses_textures(listing)) throw Refusal("the kernel " + name + " uses textures or surfaces");
    if (!listing.empty()) writer_.write(wcap::Listing{cubin.stored->module, std::move(listing)});
  }
  return *cubin.stored;
}

}  // namespace warpsim::capturing
