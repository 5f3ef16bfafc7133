// A captured program's memory and modules, at the addresses that they had on the card.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>

#include "traces/exec/loaded_module.h"
#include "traces/formats/capture/reader.h"

namespace warpsim::capture {

// Every method throws InputError if its record makes no sense.
class AddressSpace {
 public:
  explicit AddressSpace(const wcap::Reader& reader) : reader_(reader) {}

  void add(const wcap::Module& module);
  void add(const wcap::Listing& listing);
  void add(const wcap::Allocate& allocation);
  void add(const wcap::Free& freed);
  void add(const wcap::Contents& contents);
  void move(const wcap::Transfer& transfer) const;

  [[nodiscard]] std::span<std::byte> bytes_at(Address address, std::uint64_t bytes) const;
  [[nodiscard]] const std::shared_ptr<exec::LoadedModule>& module(std::uint64_t number) const;

 private:
  struct Code {
    std::shared_ptr<exec::LoadedModule> loaded;
    std::shared_ptr<std::string> listing;
  };

  void map(Address address, std::span<std::byte> host, const std::string& name);
  void keep_code_pointers(const wcap::Variable& variable);

  const wcap::Reader& reader_;
  std::map<Address, std::shared_ptr<std::byte>> host_memory_;  // by allocation
  std::shared_ptr<exec::DeviceMemory> memory_ = std::make_shared<exec::DeviceMemory>();
  std::vector<Code> modules_;
  std::set<Address> variables_;
  std::map<Address, Address> code_pointers_;  // in variables; the card's own mean nothing here
};

}  // namespace warpsim::capture
