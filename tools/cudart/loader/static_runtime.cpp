// Every process of a tree has this in LD_PRELOAD. By default nvcc copies the CUDA runtime into each program and
// library. Before their constructors run, each public function of such a copy gets a jump to the stand-in's.
#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "sim/cuda/protocol/meeting.h"
#include "tools/cudart/loader/symbol_table.h"

namespace warpsim::cudart {
namespace {

[[noreturn]] void give_up(const char* file, const char* why) {
  static_cast<void>(std::fprintf(stderr, "warpsim: %s has the CUDA runtime linked statically, and %s\n", file, why));
  _exit(2);
}

struct [[gnu::packed]] Jump {
#if defined(__x86_64__)
  std::array<unsigned char, 6> code{0xff, 0x25, 0, 0, 0, 0};  // jmp *target(%rip)
#else
  std::array<std::uint32_t, 2> code{0x58000050, 0xd61f0200};  // ldr x16, target; br x16
#endif
  void* target;
};

// No thread runs this code yet.
bool write_jump(std::uintptr_t function, void* target) {
  const Jump jump{.target = target};
  const std::uintptr_t lead = function % static_cast<std::uintptr_t>(getpagesize());
  char* const code = reinterpret_cast<char*>(function);
  if (mprotect(code - lead, lead + sizeof(jump), PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return false;
  std::memcpy(code, &jump, sizeof(jump));
  __builtin___clear_cache(code, code + sizeof(jump));
  return mprotect(code - lead, lead + sizeof(jump), PROT_READ | PROT_EXEC) == 0;
}

// Each release is known by a function that the others lack.
const char* stand_in_for(const SymbolTable& table) {
  if (table.defines("cudaGetDeviceProperties_v2")) return "libcudart.so.12";
  return table.defines("__cudaLaunchKernel") ? "libcudart.so.13" : nullptr;
}

void redirect_runtime(const char* file, std::uintptr_t base) {
  const SymbolTable table(file);
  if (!table.defines("__cudaRegisterFatBinary") || std::strstr(file, "libwarpsim-cuda.so") != nullptr) return;
  const char* const library = stand_in_for(table);
  if (library == nullptr) give_up(file, "that is too old; build it with CUDA 12 or 13");
  void* const stand_in = dlopen(library, RTLD_NOW);
  if (stand_in == nullptr) give_up(file, dlerror());
  for (const Elf64_Sym& symbol : table.symbols()) {
    const std::string_view name = table.function_name(symbol);
    if (!name.starts_with("cuda") && !name.starts_with("__cuda")) continue;
    void* const ours = dlsym(stand_in, name.data());
    // A function that is shorter than the jump has padding after it, since the next starts at a multiple of 16.
    if (ours != nullptr && !write_jump(base + symbol.st_value, ours))
      give_up(file, "this system forbids redirecting it; build it with nvcc -cudart shared");
  }
  dlerror();  // the program should not find our misses
}

// The loader's entry for the library that holds the address, or for the program if that is null.
const link_map& object_at(const void* address) {
  link_map* object = nullptr;
  Dl_info ignored{};
  if (address == nullptr || dladdr1(address, &ignored, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP) == 0)
    object = _r_debug.r_map;
  return *object;
}

[[gnu::constructor]] void on_start() {
  // The command does not outlive a warpsim that is killed.
  const char* const connection = std::getenv(kConnectionVariable);
  if (connection != nullptr && std::strtol(connection, nullptr, 10) == getppid()) prctl(PR_SET_PDEATHSIG, SIGKILL);
  redirect_runtime("/proc/self/exe", object_at(nullptr).l_addr);
}

}  // namespace
}  // namespace warpsim::cudart

// The C library's start-up code, which is in every library, calls this hook of the profiler's if anybody defines it.
// That is the one moment at which a library is loaded, and has not yet registered its kernels.
extern "C" void __gmon_start__() {
  const link_map& caller = warpsim::cudart::object_at(__builtin_return_address(0));
  if (*caller.l_name != '\0') warpsim::cudart::redirect_runtime(caller.l_name, caller.l_addr);
}
