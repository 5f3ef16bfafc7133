#include "sim/capture/address_space.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "sim/cuda/device_code.h"
#include "traces/base/error.h"
#include "traces/exec/memory/copy_bytes.h"
#include "traces/exec/memory/host_pages.h"
#include "traces/exec/memory/spaces.h"

namespace warpsim::capture {
namespace {

constexpr Address kAddressLimit = Address{1} << 48;
constexpr std::uint64_t kHostAlignment = 256;

}  // namespace

void AddressSpace::map(Address address, std::span<std::byte> host, const std::string& name) {
  if (!memory_->map(address, host, name)) reader_.damaged(fmt::format("two allocations meet at {:#x}", address));
}

void AddressSpace::add(const wcap::Allocate& allocation) {
  if (allocation.bytes == 0 || allocation.address >= kAddressLimit ||
      allocation.bytes > kAddressLimit - allocation.address)
    reader_.damaged("an allocation lies outside the address space");
  const std::uint64_t reserved = allocation.bytes + kHostAlignment;
  std::byte* const pages = exec::reserve_host_pages(reserved);
  if (pages == nullptr) {
    throw InputError(fmt::format("{}: this machine has no address space for an allocation of {} bytes",
                                 reader_.file().name(), allocation.bytes));
  }
  const std::shared_ptr<std::byte> host(pages, [reserved](std::byte* own) { exec::release_host_pages(own, reserved); });
  map(allocation.address, {pages + allocation.address % kHostAlignment, allocation.bytes}, "");
  host_memory_[allocation.address] = host;
}

void AddressSpace::add(const wcap::Free& freed) {
  if (!memory_->free(freed.address)) reader_.damaged("it frees what is not allocated");
  host_memory_.erase(freed.address);
}

void AddressSpace::add(const wcap::Module& module) {
  // A capture that was made without nvdisasm has no listings.
  const auto listing = std::make_shared<std::string>();
  const auto disassemble = [listing](const sass::Cubin& cubin, std::span<const std::uint32_t> symbols) {
    return listing->empty() ? cudart::disassemble(cubin, symbols) : *listing;
  };
  const std::string name = fmt::format("module {} of {}", modules_.size(), reader_.file().name());
  const std::shared_ptr<const ptx::Module> code =
      sass::load_cubin(module.cubin, name, disassemble, sass::Wanted::each_kernel);

  exec::LoadedModule::Placements placements;
  std::vector<const wcap::Variable*> constants;
  for (const wcap::Variable& variable : module.variables) {
    const auto declared = std::ranges::find(code->variables, variable.name, &ptx::Variable::name);
    if (declared != code->variables.end() && declared->space == ptx::StateSpace::constant) {
      constants.push_back(&variable);
    } else {
      add(wcap::Allocate{variable.address, variable.bytes});
      placements[variable.name] = variable.address;
    }
  }
  modules_.push_back({std::make_shared<exec::LoadedModule>(code, memory_, placements), listing});
  // Constants must lie in their bank, so they appear at the card's address as well.
  for (const wcap::Variable* constant : constants) {
    const Address in_bank = modules_.back().loaded->symbol(constant->name).value_or(exec::Symbol{}).address;
    map(constant->address, bytes_at(in_bank, constant->bytes), constant->name);
  }
  for (const wcap::Variable& variable : module.variables) {
    variables_.insert(variable.address);
    keep_code_pointers(variable);
  }
}

void AddressSpace::keep_code_pointers(const wcap::Variable& variable) {
  constexpr std::uint64_t kLargestTable = 1 << 20;
  const std::span<const std::byte> bytes = bytes_at(variable.address, std::min(variable.bytes, kLargestTable));
  for (std::size_t offset = 0; offset + sizeof(Address) <= bytes.size(); offset += sizeof(Address)) {
    const auto value = exec::load_as<Address>(&bytes[offset]);
    if (exec::in_window(exec::kFunctionWindow, value)) code_pointers_[variable.address + offset] = value;
  }
}

void AddressSpace::add(const wcap::Listing& listing) {
  static_cast<void>(module(listing.module));
  *modules_[listing.module].listing += listing.text;
}

void AddressSpace::add(const wcap::Contents& contents) {
  const std::span<std::byte> bytes = bytes_at(contents.address, contents.bytes);
  // A module's variables start with their initial values, and other memory with zeros.
  reader_.read_pages(contents.pages, bytes, !contents.was_in_use && !variables_.contains(contents.address));
  for (auto kept = code_pointers_.lower_bound(contents.address);
       kept != code_pointers_.end() && kept->first + sizeof(Address) <= contents.address + contents.bytes; ++kept) {
    std::memcpy(&bytes[kept->first - contents.address], &kept->second, sizeof(Address));
  }
}

void AddressSpace::move(const wcap::Transfer& transfer) const {
  using enum wcap::Direction;
  if (transfer.width == 0 || transfer.rows == 0) return;
  const std::uint64_t pitch = transfer.rows == 1 ? transfer.width : transfer.to_pitch;
  if (pitch < transfer.width || transfer.rows > kAddressLimit / pitch ||
      (transfer.direction == fill && transfer.pattern.empty()))
    reader_.damaged("a copy has an impossible shape");
  const std::span<std::byte> to = bytes_at(transfer.to, (transfer.rows - 1) * pitch + transfer.width);
  if (transfer.direction == to_device && pitch == transfer.width) return reader_.read_pages(transfer.pages, to, false);

  std::vector<std::byte> sent(transfer.direction == to_device ? transfer.width * transfer.rows : 0);
  reader_.read_pages(transfer.pages, sent, true);
  for (std::uint64_t index = 0; index < transfer.rows; ++index) {
    const std::span<std::byte> row = to.subspan(index * pitch, transfer.width);
    if (transfer.direction == fill) {
      for (std::size_t byte = 0, part = 0; byte < row.size();
           ++byte, part = part + 1 == transfer.pattern.size() ? 0 : part + 1)
        row[byte] = static_cast<std::byte>(transfer.pattern[part]);
    } else {
      const std::byte* const from = sent.empty()
                                        ? bytes_at(transfer.from + index * transfer.from_pitch, row.size()).data()
                                        : &sent[index * row.size()];
      std::memmove(row.data(), from, row.size());
    }
  }
}

std::span<std::byte> AddressSpace::bytes_at(Address address, std::uint64_t bytes) const {
  std::byte* const host = memory_->host_pointer(address, bytes);
  if (host == nullptr) reader_.damaged(fmt::format("it names memory at {:#x} that is not allocated", address));
  return {host, bytes};
}

const std::shared_ptr<exec::LoadedModule>& AddressSpace::module(std::uint64_t number) const {
  if (number >= modules_.size()) reader_.damaged("a module is missing");
  return modules_[number].loaded;
}

}  // namespace warpsim::capture
