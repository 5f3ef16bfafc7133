// Turns kernel commands into sources for the timing model, lowering each kernel once.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "sim/session/session.h"
#include "traces/ptx/lowering.h"

namespace warpsim {

class KernelCatalog {
 public:
  KernelCatalog(const Config& config, const SessionOptions& options);

  // The shape with the registers and spills that lowering gives, where it states none.
  LaunchShape resolve(const KernelCommand& kernel);
  // Throws InputError if the GPU cannot run the launch.
  void check(const KernelCommand& kernel, const DeviceLimits& limits);
  std::shared_ptr<KernelSource> source(const KernelCommand& kernel);

 private:
  struct Entry {
    std::shared_ptr<const ptx::LoweredKernel> lowered;
    bool units_checked = false;
  };

  Entry& entry_of(const KernelCommand& kernel);
  void require_units(const KernelCommand& kernel, const KernelSource& source) const;
  [[nodiscard]] std::string presets_that_run(const KernelCommand& kernel, const KernelSource& source) const;

  const Config& config_;
  const SessionOptions& options_;
  unsigned architecture_;
  std::map<std::pair<std::shared_ptr<const ptx::Program>, unsigned>, Entry> entries_;  // by program and registers
};

}  // namespace warpsim
