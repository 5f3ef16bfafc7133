#include "sim/cuda/images.h"

#include <fmt/format.h>

#include "sim/cuda/fatbin.h"
#include "sim/cuda/process.h"
#include "sim/cuda/protocol/requests.h"
#include "sim/cuda/ptx_link.h"
#include "sim/cuda/toolkit.h"
#include "traces/base/elf.h"
#include "traces/base/error.h"
#include "traces/base/temporary_folder.h"
#include "traces/base/text_file.h"

namespace warpsim::cudart {
namespace {

constexpr const char* kLinkerInput = "an input of the linker";
constexpr std::uint64_t kLargestLinked = std::uint64_t{1} << 30;

bool is_elf_image(std::string_view image) { return image.starts_with("\177ELF"); }

void add_units(std::string_view image, unsigned architecture, std::vector<DeviceCode>& units) {
  const bool is_object = is_elf_image(image) && ElfFile(image, kLinkerInput).machine() != EM_CUDA;
  if (!is_object && !is_fatbin(image) && !image.starts_with("!<arch>")) {
    units.push_back(code_of_image(image, kLinkerInput));
    return;
  }
  const std::size_t before = units.size();
  for (const FatbinContainer& container : fatbins_in(image, kLinkerInput)) {
    DeviceCode& unit = units.emplace_back(DeviceCode{kLinkerInput});
    if (const FatbinEntry* ptx = choose_ptx(container, architecture)) unit.ptx = unpack(*ptx, kLinkerInput);
    if (const FatbinEntry* cubin = choose_cubin(container, architecture)) unit.cubin = unpack(*cubin, kLinkerInput);
  }
  if (units.size() == before) throw InputError(fmt::format("{} holds no device code", kLinkerInput));
}

// For when some of the code has no PTX.
std::string link_machine_code(const std::vector<DeviceCode>& units, unsigned architecture) {
  const std::string target = fmt::format("-arch=sm_{}", architecture);
  const std::vector<std::filesystem::path> linkers = find_tools("nvlink"), assemblers = find_tools("ptxas");
  if (linkers.empty() || assemblers.empty())
    throw InputError("linking machine code needs nvlink and ptxas; put them on PATH, or give the linker PTX");
  const TemporaryFolder folder;
  std::vector<std::string> arguments{target, "-o", folder / "linked.cubin"};
  for (const DeviceCode& unit : units) {
    const std::vector<std::string> assemble{target, "-c", std::string(kToolInput), "-o", std::string(kToolOutput)};
    arguments.push_back(folder / fmt::format("{}.cubin", arguments.size()));
    write_file(arguments.back(), unit.cubin.empty() ? run_tool(assemblers, assemble, unit.ptx) : unit.cubin);
  }
  std::string messages;
  for (const std::filesystem::path& linker : linkers) {
    ProcessSpec spec{.words = arguments};
    spec.words.insert(spec.words.begin(), linker);
    const CapturedRun run = run_capturing(std::move(spec));
    if (run.status == 0) return read_bytes(folder / "linked.cubin", kLargestLinked);
    messages += run.output;
  }
  throw InputError(messages);
}

}  // namespace

bool is_fatbin(std::string_view image) { return image.starts_with("\x50\xed\x55\xba"); }

DeviceCode code_of_image(std::string_view image, std::string name) {
  if (is_elf_image(image)) return {.name = std::move(name), .cubin = std::string(image)};
  DeviceCode code{.name = std::move(name), .ptx = std::string(image.substr(0, image.find('\0')))};
  if (const std::size_t mark = code.ptx.find(kRegisterLimitMark); mark != std::string::npos) {
    const unsigned long limit = std::strtoul(code.ptx.c_str() + mark + kRegisterLimitMark.size(), nullptr, 10);
    code.assembler_options = fmt::format("-maxrregcount={}", limit);
  }
  return code;
}

std::string link_images(std::span<const std::string_view> images, unsigned architecture) {
  std::vector<DeviceCode> units;
  for (const std::string_view image : images) add_units(image, architecture, units);
  if (units.empty()) throw InputError("the linker was given no code");
  std::vector<std::string> texts;
  for (const DeviceCode& unit : units) {
    if (unit.ptx.empty()) return link_machine_code(units, architecture);
    texts.push_back(unit.ptx);
  }
  return link_ptx(std::move(texts));
}

}  // namespace warpsim::cudart
