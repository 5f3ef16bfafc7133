#include "sim/cuda/census.h"

#include <fmt/core.h>

#include <set>

#include "sim/cuda/device_code.h"
#include "sim/cuda/fatbin.h"
#include "traces/base/text_file.h"
#include "traces/exec/decode/decode_kernel.h"
#include "traces/exec/decode/kernel_code.h"
#include "traces/sass/cubin.h"

namespace warpsim::cudart {
namespace {

constexpr std::uint64_t kLargestLibrary = std::uint64_t{4} << 30;

void count_kernels(std::string cubin, const std::string& name, Census& census) {
  const exec::LoadedModule module(load_cubin(std::move(cubin), name, sass::Wanted::all_kernels),
                                  std::make_shared<exec::DeviceMemory>());
  for (const ptx::Function& function : module.module()->functions) {
    const exec::Kernel kernel = exec::decode_kernel(module, function.name);
    std::set<std::string> reasons;
    for (const auto& [instruction, why] : kernel.code->refusals) {
      const std::size_t index = instruction->line - ptx::kFirstListingLine;
      const auto& listed = kernel.program->kernel().machine->instructions;
      const std::string reason = index < listed.size() ? fmt::format("{}: {}", listed[index].opcode, why) : why;
      if (!reasons.insert(reason).second) continue;
      Census::Refusal& refusal = census.refusals[reason];
      if (refusal.kernels++ == 0) refusal.example = instruction->text;
    }
    ++census.kernels;
    census.whole_kernels += reasons.empty() ? 1 : 0;
  }
}

}  // namespace

Census take_census(const std::filesystem::path& file, unsigned architecture, std::uint64_t most_cubins) {
  const std::string bytes = read_bytes(file, kLargestLibrary), name = file.string();
  Census census;
  if (sass::is_cubin(bytes)) {
    count_kernels(bytes, name, census);
    return census;
  }
  const std::vector<FatbinContainer> containers = fatbins_in(bytes, name);
  std::vector<const FatbinEntry*> cubins;
  for (const FatbinContainer& container : containers) {
    if (const FatbinEntry* const cubin = choose_cubin(container, architecture)) cubins.push_back(cubin);
  }
  if (cubins.empty())
    throw InputError(fmt::format("{} has no machine code for sm_{}; choose another --gpu", name, architecture));
  const std::size_t count = std::min<std::size_t>(cubins.size(), most_cubins);
  for (std::size_t index = 0; index < count; ++index)
    count_kernels(unpack(*cubins[index * cubins.size() / count], name), name, census);
  return census;
}

}  // namespace warpsim::cudart
