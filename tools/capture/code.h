// The program's modules, of which the capture stores those that it launches from.
#pragma once

#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tools/capture/allocations.h"

namespace warpsim::capturing {

class Code {
 public:
  Code(Writer& writer, Allocations& allocations) : writer_(writer), allocations_(allocations) {}

  // CUPTI shows each cubin as the driver loads it, but not which module it becomes.
  void add_cubin(std::uint32_t id, std::string bytes);
  void remove_cubin(std::uint32_t id);
  // For when a call that loads a module has returned it.
  void name_latest(CUmodule module);
  void note_textures() { has_textures_ = true; }

  struct Stored {
    wcap::Number module = 0;
    std::vector<Address> variables{};
  };
  // Stores the kernel's module and its listing, unless they are stored already.
  const Stored& store(CUfunction function, const std::string& name);

 private:
  struct Cubin {
    std::uint32_t id = 0;
    std::string bytes;
    CUmodule module = nullptr;
    std::optional<Stored> stored{};
    std::set<std::string> listed{};  // kernels
  };

  Cubin& cubin_of(CUmodule module, const std::string& kernel);
  Stored store_module(const Cubin& cubin);

  Writer& writer_;
  Allocations& allocations_;
  std::mutex list_mutex_;    // the driver loads modules on any thread, and with its own locks held
  std::list<Cubin> cubins_;  // the latest first
  wcap::Number modules_ = 0;
  bool has_textures_ = false;
};

}  // namespace warpsim::capturing
