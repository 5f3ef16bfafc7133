#include "tools/capture/allocations.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

namespace warpsim::capturing {
namespace {

// Memory is read in pieces, so that a capture needs little of the host's.
constexpr std::uint64_t kPieceBytes = 256 * wcap::kPageBytes;
constexpr Address kFirstPointer = Address{1} << 32, kEndOfPointers = Address{1} << 48;

template <typename Visit>
void for_each_piece(Address address, std::uint64_t bytes, const Visit& visit) {
  for (std::uint64_t done = 0; done < bytes; done += kPieceBytes)
    visit(read_device(address + done, std::min(kPieceBytes, bytes - done)));
}

template <typename Visit>
void for_each_possible_pointer(std::string_view bytes, const Visit& visit) {
  for (Address word = 0; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) {
    std::memcpy(&word, bytes.data(), sizeof word);
    if (word >= kFirstPointer && word < kEndOfPointers) visit(word);
  }
}

}  // namespace

const Allocations::Entry* Allocations::find(Address address) const {
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  const Entry& entry = *std::prev(after);
  return address - entry.first < entry.second.bytes ? &entry : nullptr;
}

void Allocations::add(Address address, std::uint64_t bytes, Kind kind) {
  if (bytes == 0) return;
  // Some memory goes without a call of its own, as with its context.
  if (const Entry* const older = find(address)) remove(older->first);
  for (auto older = allocations_.lower_bound(address); older != allocations_.end() && older->first < address + bytes;)
    remove((older++)->first);
  Allocation& added = allocations_[address] = {bytes, kind};
  if (kind != Kind::reserved) added.parts[address] = {bytes};
}

void Allocations::add_variable(Address address, std::uint64_t bytes) {
  add(address, bytes, Kind::device);
  allocations_[address].is_in_file = true;
}

void Allocations::remove(Address address) {
  const auto removed = allocations_.extract(address);
  if (removed && removed.mapped().is_in_file) writer_.write(wcap::Free{address});
}

void Allocations::map(Address address, std::uint64_t bytes, std::uint64_t handle) {
  Entry* const entry = find(address);
  if (entry == nullptr) return;
  entry->second.parts[address] = {bytes, handle};
  entry->second.stored_epoch = 0;
}

void Allocations::unmap(Address address, std::uint64_t bytes) {
  if (Entry* const entry = find(address))
    std::erase_if(entry->second.parts, [&](const auto& part) { return part.first - address < bytes; });
}

bool Allocations::is_stored(Address address) const {
  const Entry* const entry = find(address);
  return entry != nullptr && entry->second.stored_epoch == epoch_;
}

std::uint64_t Allocations::readable_from(Address address) const {
  const Entry* const entry = find(address);
  if (entry == nullptr) return 0;
  const auto after = entry->second.parts.upper_bound(address);
  if (after == entry->second.parts.begin()) return 0;
  const Address end = std::prev(after)->first + std::prev(after)->second.bytes;
  return end - std::min(end, address);
}

// Libraries get some of their memory in ways that have no callback.
void Allocations::ask_driver_about(Address address) {
  CUdeviceptr first = 0;
  std::size_t bytes = 0;
  if (cuMemGetAddressRange(&first, &bytes, address) != CUDA_SUCCESS || find(first) != nullptr) return;
  const auto later = allocations_.lower_bound(first);
  if (later == allocations_.end() || later->first >= first + bytes) add(first, bytes, Kind::device);
}

std::vector<Address> Allocations::pointers_among(std::string_view parameters) {
  for_each_possible_pointer(parameters, [&](Address word) {
    if (find(word) == nullptr) ask_driver_about(word);
  });
  return known_pointers_among(parameters);
}

std::vector<Address> Allocations::known_pointers_among(std::string_view bytes) const {
  std::vector<Address> pointers;
  for_each_possible_pointer(bytes, [&](Address word) {
    if (find(word) != nullptr) pointers.push_back(word);
  });
  return pointers;
}

void Allocations::store(std::vector<Address> addresses) {
  while (!addresses.empty()) {
    Entry* const entry = find(addresses.back());
    addresses.pop_back();
    if (entry != nullptr && entry->second.stored_epoch != epoch_) store_contents(*entry, addresses);
  }
}

void Allocations::store_contents(Entry& entry, std::vector<Address>& pointers) {
  auto& [base, allocation] = entry;
  if (!std::exchange(allocation.is_in_file, true)) writer_.write(wcap::Allocate{base, allocation.bytes});
  allocation.stored_epoch = epoch_;
  std::set<Address> named;
  std::set<std::uint64_t> handles;
  for (const auto& [address, part] : allocation.parts) {
    if (!handles.insert(part.handle).second) throw Refusal("the program maps the same memory at two addresses");
    wcap::Contents contents{address, part.bytes, {}, allocation.had_contents};
    for_each_piece(address, part.bytes, [&](const std::string& piece) {
      writer_.add_pages(piece, contents.pages);
      for (const Address pointer : known_pointers_among(piece)) named.insert(find(pointer)->first);
    });
    writer_.write(contents);
  }
  allocation.had_contents = true;
  if (allocation.kind == Kind::shared_with_host) allocation.digest = digest_of(entry);
  pointers.insert(pointers.end(), named.begin(), named.end());
}

std::size_t Allocations::digest_of(const Entry& entry) {
  std::size_t digest = 0;
  for_each_piece(entry.first, entry.second.bytes,
                 [&](const std::string& piece) { digest = digest * 31 + std::hash<std::string>{}(piece); });
  return digest;
}

void Allocations::store_host_writes() {
  std::vector<Address> written;
  for (Entry& entry : allocations_) {
    Allocation& allocation = entry.second;
    if (allocation.kind != Kind::shared_with_host || allocation.stored_epoch != epoch_) continue;
    if (digest_of(entry) == allocation.digest) continue;
    allocation.stored_epoch = 0;
    written.push_back(entry.first);
  }
  store(written);
}

void Allocations::note_shared_contents() {
  for (Entry& entry : allocations_) {
    if (entry.second.kind == Kind::shared_with_host && entry.second.stored_epoch == epoch_)
      entry.second.digest = digest_of(entry);
  }
}

}  // namespace warpsim::capturing
