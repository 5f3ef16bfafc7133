// A program's device code. A module is unpacked and parsed when first used, and loaded once on each GPU.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "models/core/config.h"
#include "sim/cuda/call.h"
#include "sim/cuda/fatbin.h"
#include "traces/exec/loaded_module.h"

namespace warpsim::cudart {

class Modules {
 public:
  // `name` is the program's, for messages.
  Modules(std::string name, const Config& config, std::shared_ptr<exec::DeviceMemory> memory)
      : name_(std::move(name)), config_(config), memory_(std::move(memory)) {}

  Answer serve(const Call<AddModule>& call);
  Answer serve(const Call<LoadImage>& call);
  Answer serve(const Call<LinkImages>& call);
  Answer serve(const Call<UnloadModule>& call);
  Answer serve(const Call<PlaceVariable>& call);
  Answer serve(const Call<FindSymbol>& call);

  // Throws InputError if the module has no code that can be executed.
  const std::shared_ptr<exec::LoadedModule>& loaded(Handle handle, unsigned gpu);
  // By architecture, from the machine code that the program has.
  std::map<unsigned, std::uint32_t> registers_of(Handle handle, std::string_view kernel);
  // Of the PTX that its code was made from, once it is loaded. Thrust and CUB choose their kernels by that.
  unsigned ptx_target(Handle handle) { return modules_[handle].ptx_target; }
  // Its variables get their initial values again when next used.
  void reset(unsigned gpu);

 private:
  struct Module {
    std::string fatbins;  // or a cubin, or PTX
    exec::LoadedModule::Placements placements{};
    std::shared_ptr<const ptx::Module> parsed{};
    std::map<unsigned, RegisterCounts> registers{};  // by architecture
    std::map<unsigned, std::shared_ptr<exec::LoadedModule>> on_gpu{};
    unsigned ptx_target = 0;
  };

  void parse(Module& module, Handle handle) const;

  std::string name_;
  const Config& config_;
  std::shared_ptr<exec::DeviceMemory> memory_;
  HandleTable<Module> modules_{1};
};

}  // namespace warpsim::cudart
