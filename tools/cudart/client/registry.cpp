#include "tools/cudart/client/registry.h"

#include <map>

#include "tools/cudart/client/memory.h"

namespace warpsim::cudart {

struct FatbinWrapper {
  std::uint32_t magic, version;
  const std::byte* container;
  const std::byte* const* linked;  // in version 2: a null-ended list of the containers that were linked into it
};

struct RegisteredModule {
  const FatbinWrapper* wrapper = nullptr;
  Handle handle = 0;
  std::vector<std::pair<std::string, void*>> managed{};
};

namespace {

struct Variable {
  RegisteredModule* module;
  std::string name;
};

struct Registry {
  std::map<const void*, RegisteredKernel> kernels;
  std::map<const void*, Variable> variables;
};

Registry& registry() {
  static auto* const kRegistry = new Registry;  // never destroyed: modules are unregistered as the program exits
  return *kRegistry;
}

RegisteredModule* module_from(void** handle) { return reinterpret_cast<RegisteredModule*>(handle); }

void append_container(std::vector<std::byte>& bytes, const std::byte* container) {
  struct Header {
    std::uint32_t magic;
    std::uint16_t version, header_bytes;
    std::uint64_t entry_bytes;
  };
  const auto header = from_bytes<Header>({container, sizeof(Header)});
  bytes.insert(bytes.end(), container, container + header.header_bytes + header.entry_bytes);
}

Handle handle_of(RegisteredModule& module) {
  if (module.handle != 0) return module.handle;
  constexpr std::uint32_t kWrapperMagic = 0x466243B1;
  const FatbinWrapper& wrapper = *module.wrapper;
  require(wrapper.magic == kWrapperMagic, cudaErrorInvalidKernelImage);
  std::vector<std::byte> bytes;
  append_container(bytes, wrapper.container);
  if (wrapper.version == 2) {
    for (const std::byte* const* unit = wrapper.linked; *unit != nullptr; ++unit) append_container(bytes, *unit);
  }
  module.handle = ask(AddModule{}, bytes).value;
  for (const auto& [name, home] : module.managed) {
    ask(PlaceVariable{module.handle, number_of(home)}, bytes_of_text(name));
  }
  return module.handle;
}

}  // namespace

const RegisteredKernel& kernel_at(const void* function) {
  const auto found = registry().kernels.find(function);
  require(found != registry().kernels.end(), cudaErrorInvalidDeviceFunction);
  RegisteredKernel& kernel = found->second;
  if (kernel.handle == 0) {
    const Message answer = ask(FindKernel{handle_of(*kernel.module)}, bytes_of_text(kernel.name));
    kernel.parameters = items_in<ParameterFacts>(answer);
    kernel.handle = answer.value;
  }
  return kernel;
}

void add_loaded_kernel(const void* function, Handle module, const std::string& name) {
  registry().kernels.try_emplace(function, RegisteredKernel{new RegisteredModule{nullptr, module}, name});
}

void remove_loaded_kernel(const void* function) { delete registry().kernels.extract(function).mapped().module; }

const void* function_with(Handle kernel) {
  for (const auto& [function, registered] : registry().kernels) {
    if (registered.handle == kernel) return function;
  }
  return nullptr;
}

SymbolFacts symbol_at(const void* variable) {
  const auto found = registry().variables.find(variable);
  require(found != registry().variables.end(), cudaErrorInvalidSymbol);
  return ask_for<SymbolFacts>(FindSymbol{handle_of(*found->second.module)}, bytes_of_text(found->second.name));
}

std::vector<std::byte> pack_arguments(const RegisteredKernel& kernel, void** arguments) {
  std::vector<std::byte> bytes;
  for (const ParameterFacts& parameter : kernel.parameters) {
    require(arguments != nullptr && *arguments != nullptr);
    bytes.resize(parameter.offset + parameter.bytes);
    std::memcpy(bytes.data() + parameter.offset, *arguments++, parameter.bytes);
  }
  return bytes;
}

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  return reinterpret_cast<void**>(new RegisteredModule{static_cast<const FatbinWrapper*>(wrapper)});
}

void __cudaRegisterFatBinaryEnd(void** /*module*/) {}

void __cudaUnregisterFatBinary(void** module) {
  api([&] {
    const auto belongs = [&](const auto& entry) { return entry.second.module == module_from(module); };
    std::erase_if(registry().kernels, belongs);
    std::erase_if(registry().variables, belongs);
    delete module_from(module);
  });
}

// The arguments that are left out of these three tell nothing that the PTX does not.
void __cudaRegisterFunction(void** module, const char* stub, char* /*device_function*/, const char* name) {
  api([&] { registry().kernels.try_emplace(stub, RegisteredKernel{module_from(module), name}); });
}

void __cudaRegisterVar(void** module, const char* shadow, char* /*device_address*/, const char* name) {
  api([&] { registry().variables.try_emplace(shadow, Variable{module_from(module), name}); });
}

void __cudaRegisterManagedVar(void** module, void** pointer, char* /*device_address*/, const char* name,
                              int /*external*/, std::size_t bytes) {
  api([&] {
    *pointer = allocate_shared(bytes, MemoryKind::managed, 0);
    module_from(module)->managed.emplace_back(name, *pointer);
    registry().variables.try_emplace(*pointer, Variable{module_from(module), name});
  });
}

// Called before the host first uses a managed variable, which must then hold its initial value.
char __cudaInitModule(void** module) {
  const cudaError_t code = api([&] {
    for (const auto& [name, home] : module_from(module)->managed) symbol_at(home);
  });
  return code == cudaSuccess ? 1 : 0;
}

// These describe things that only machine code uses.
void __cudaRegisterHostVar() {}
void __cudaRegisterUnifiedTable() {}
}

}  // namespace warpsim::cudart
