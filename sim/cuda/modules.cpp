#include "sim/cuda/modules.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "models/device/limits.h"
#include "sim/cuda/device_code.h"
#include "sim/cuda/images.h"
#include "sim/cuda/ptx_link.h"
#include "traces/base/error.h"
#include "traces/exec/device_runtime.h"

namespace warpsim::cudart {

namespace {

// The options become part of the PTX, so that a recording keeps them.
std::string pragma_for(std::string_view assembler_options) {
  std::string options(assembler_options);
  std::erase_if(options, [](char letter) { return letter < ' ' || letter == '"' || letter == '\\'; });
  return options.find_first_not_of(' ') == std::string::npos ? "" : fmt::format("\n.pragma \"warpsim {}\";\n", options);
}

std::map<unsigned, RegisterCounts> registers_in(const FatbinContainer& container, const std::string& name) {
  std::map<unsigned, RegisterCounts> registers;
  for (const FatbinEntry& entry : container) {
    if (&entry == choose_cubin(container, entry.target))
      registers[entry.target] = register_counts(unpack(entry, name), name);
  }
  return registers;
}

Answer with_text(std::uint64_t value, std::string_view text) {
  return Answer::list(std::vector(text.begin(), text.end()), value);
}

}  // namespace

Answer Modules::serve(const Call<AddModule>& call) { return {modules_.add(Module{std::string(call.text())})}; }

// A program may try code that does not compile, so that is its own affair.
Answer Modules::serve(const Call<LoadImage>& call) {
  const Handle handle = modules_.add(Module{std::string(call.text())});
  try {
    parse(modules_[handle], handle);
  } catch (const InputError& error) {
    modules_.remove(handle);
    return with_text(0, error.what());
  }
  std::string names;
  for (const ptx::Function& function : modules_[handle].parsed->functions) {
    if (function.is_kernel) names += function.name + '\0';
  }
  return with_text(handle, names);
}

Answer Modules::serve(const Call<LinkImages>& call) {
  std::vector<std::string_view> images;
  for (std::string_view rest = call.text(); !rest.empty();) {
    const auto bytes = from_bytes<std::uint64_t>(std::as_bytes(std::span(rest)));
    require(rest.size() >= sizeof(bytes) && bytes <= rest.size() - sizeof(bytes));
    images.push_back(rest.substr(sizeof(bytes), bytes));
    rest.remove_prefix(sizeof(bytes) + bytes);
  }
  try {
    return with_text(1, link_images(images, DeviceLimits(config_).architecture));
  } catch (const InputError& error) {
    return with_text(0, error.what());
  }
}

// Launches that have not ended keep what they need.
Answer Modules::serve(const Call<UnloadModule>& call) {
  modules_.remove(call.module);
  return {};
}

Answer Modules::serve(const Call<PlaceVariable>& call) {
  modules_[call.module].placements.emplace(call.text(), call.address);
  return {};
}

Answer Modules::serve(const Call<FindSymbol>& call) {
  const std::optional<exec::Symbol> symbol = loaded(call.module, call.gpu)->symbol(call.text());
  require(symbol.has_value(), Status::invalid_symbol);
  return Answer::of(SymbolFacts{symbol->address, symbol->bytes});
}

// With separate compilation, the first container has the linked machine code and the others have each file's PTX.
void Modules::parse(Module& module, Handle handle) const {
  const unsigned architecture = DeviceLimits(config_).architecture;
  const bool is_bare = !is_fatbin(module.fatbins);
  const auto containers = is_bare ? std::vector<FatbinContainer>{} : read_fatbins(module.fatbins, name_);
  const std::string stem = std::filesystem::path(name_).stem();
  DeviceCode code{handle == 1 ? stem : fmt::format("{}.{}", stem, handle)};
  if (is_bare) code = code_of_image(module.fatbins, code.name);
  std::vector<std::string> units;
  if (!code.ptx.empty()) units.push_back(code.ptx);
  for (const FatbinContainer& container : containers) {
    const FatbinEntry* const ptx = choose_ptx(container, architecture);
    if (ptx == nullptr) continue;
    units.push_back(unpack(*ptx, name_));
    code.assembler_options = ptx->assembler_options;
    if (units.size() == 1) module.ptx_target = ptx->target;
  }
  // warpsim serves a kernel's calls to the runtime itself, so the library that would pass them to the driver goes.
  const auto is_library = [](const std::string& unit) { return unit.find("__cuda_syscall_cnp") != std::string::npos; };
  code.prefers_ptx = std::ranges::any_of(units, [&](const std::string& unit) {
    return unit.find(exec::kDeviceRuntimePrefix) != std::string::npos && !is_library(unit);
  });
  if (code.prefers_ptx) std::erase_if(units, is_library);
  if (!units.empty()) code.ptx = link_ptx(std::move(units));
  const FatbinEntry* const cubin = containers.empty() ? nullptr : nearest_cubin(containers.front(), architecture);
  if (cubin != nullptr) code.cubin = unpack(*cubin, name_);
  if (code.ptx.empty() && code.cubin.empty())
    throw InputError(fmt::format("{} holds neither PTX nor machine code; build it with nvcc -arch=sm_90", name_));

  module.parsed = load_machine_code(code, config_);
  if (!module.parsed) {
    if (!is_bare) module.registers = registers_in(containers.front(), name_);
    module.parsed = std::make_shared<const ptx::Module>(
        ptx::parse_module(code.ptx + pragma_for(code.assembler_options), code.name + ".ptx"));
  }
  if (module.ptx_target == 0 || choose_cubin(containers.front(), architecture) != nullptr)
    module.ptx_target = module.parsed->target;
  module.fatbins = {};
}

const std::shared_ptr<exec::LoadedModule>& Modules::loaded(Handle handle, unsigned gpu) {
  Module& module = modules_[handle];
  if (!module.parsed) parse(module, handle);
  std::shared_ptr<exec::LoadedModule>& loaded = module.on_gpu[gpu];
  if (loaded) return loaded;

  // Managed variables are shared by all GPUs, so loading on another must not give them their initial values again.
  std::map<Address, std::vector<std::byte>> kept;
  if (module.on_gpu.size() > 1) {
    for (const auto& [variable, address] : module.placements) {
      if (const exec::Allocation* home = memory_->find(address))
        kept[address].assign(home->host, home->host + home->bytes);
    }
  }
  loaded = std::make_shared<exec::LoadedModule>(module.parsed, memory_, module.placements);
  for (const auto& [address, bytes] : kept) static_cast<void>(memory_->write(address, bytes));
  return loaded;
}

std::map<unsigned, std::uint32_t> Modules::registers_of(Handle handle, std::string_view kernel) {
  std::map<unsigned, std::uint32_t> registers;
  for (const auto& [architecture, counts] : modules_[handle].registers) {
    if (const auto found = counts.find(kernel); found != counts.end()) registers[architecture] = found->second;
  }
  return registers;
}

void Modules::reset(unsigned gpu) {
  for (auto& [handle, module] : modules_.items()) module.on_gpu.erase(gpu);
}

}  // namespace warpsim::cudart
