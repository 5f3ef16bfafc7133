#include "traces/exec/device_memory.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "traces/exec/memory/device_heap.h"
#include "traces/exec/memory/host_pages.h"

namespace warpsim::exec {
namespace {

// As the driver does, small allocations share a page and large ones start their own.
constexpr std::uint64_t kPageBytes = std::uint64_t{2} << 20;
constexpr std::uint64_t kWidestAccess = 16;

// The gap lets an overrun fault instead of landing in the next allocation.
Address aligned_after(Address end, std::uint64_t bytes) {
  if (end == DeviceMemory::kFirstAddress) return end;
  return round_up(end + 1, bytes > kPageBytes / 2 ? kPageBytes : DeviceMemory::kAlignment);
}

}  // namespace

DeviceMemory::DeviceMemory(std::uint64_t capacity) : capacity_(std::min(capacity, kLastAddress - kFirstAddress)) {}

DeviceMemory::~DeviceMemory() {
  for (const Allocation& allocation : allocations_) {
    if (!allocation.mapped) release_host_pages(allocation.host, allocation.bytes);
  }
}

std::vector<Allocation>::const_iterator DeviceMemory::first_after(Address address) const {
  return std::ranges::upper_bound(allocations_, address, {}, &Allocation::base);
}

// Addresses are not reused until they run out, so a use after free faults. Gives 0 if no range is free.
Address DeviceMemory::free_range(std::uint64_t bytes) const {
  for (const Address start : {next_, kFirstAddress}) {
    Address base = aligned_after(start, bytes);
    auto other = first_after(base);
    if (other != allocations_.begin()) --other;
    for (; other != allocations_.end() && other->base <= base + bytes; ++other) {
      base = std::max(base, aligned_after(other->base + other->bytes, bytes));
    }
    if (base + bytes <= kLastAddress) return base;
  }
  return 0;
}

std::optional<Address> DeviceMemory::allocate(std::uint64_t bytes, std::string name) {
  if (bytes > capacity_ - allocated_bytes_) return std::nullopt;
  const Address base = free_range(bytes);
  std::byte* host = base == 0 ? nullptr : reserve_host_pages(bytes);
  if (host == nullptr) return std::nullopt;
  allocations_.insert(first_after(base), {base, bytes, host, std::move(name), false});
  allocated_bytes_ += bytes;
  next_ = base + std::max<std::uint64_t>(bytes, 1);
  return base;
}

bool DeviceMemory::map(Address base, std::span<std::byte> host, std::string name) {
  const Address end = base + host.size();
  const auto next = first_after(base);
  if ((base - reinterpret_cast<std::uintptr_t>(host.data())) % kWidestAccess != 0) return false;
  if (base == 0 || end <= base || find(base) != nullptr || (next != allocations_.end() && next->base < end)) {
    return false;
  }
  allocations_.insert(next, {base, host.size(), host.data(), std::move(name), true});
  return true;
}

bool DeviceMemory::free(Address base) {
  auto found = first_after(base);
  if (found == allocations_.begin() || (--found)->base != base) return false;
  if (!found->mapped) {
    release_host_pages(found->host, found->bytes);
    allocated_bytes_ -= found->bytes;
  }
  allocations_.erase(found);
  ++generation_;
  return true;
}

const Allocation* DeviceMemory::find(Address address) const {
  const auto next = first_after(address);
  if (next == allocations_.begin()) return nullptr;
  const Allocation& candidate = *std::prev(next);
  return address == candidate.base || candidate.holds(address, 1) ? &candidate : nullptr;
}

const Allocation* DeviceMemory::nearest(Address address) const {
  const auto next = first_after(address);
  if (next == allocations_.begin()) return allocations_.empty() ? nullptr : &*next;
  const Allocation& before = *std::prev(next);
  const Address end = before.base + before.bytes;
  return next == allocations_.end() || address < end || address - end < next->base - address ? &before : &*next;
}

std::byte* DeviceMemory::host_pointer(Address address, std::uint64_t bytes) const {
  const Allocation* found = find(address);
  return found != nullptr && found->holds(address, bytes) ? found->host + (address - found->base) : nullptr;
}

bool DeviceMemory::read(Address from, std::span<std::byte> to) const {
  const std::byte* source = host_pointer(from, to.size());
  if (source == nullptr) return false;
  std::copy_n(source, to.size(), to.data());
  return true;
}

bool DeviceMemory::write(Address to, std::span<const std::byte> from) {
  std::byte* target = host_pointer(to, from.size());
  if (target == nullptr) return false;
  expect_dense_use(target, from.size());
  if (!from.empty()) std::memmove(target, from.data(), from.size());
  return true;
}

bool DeviceMemory::fill(Address to, std::uint64_t bytes, std::byte value) {
  std::byte* target = host_pointer(to, bytes);
  if (target == nullptr) return false;
  if (value == std::byte{0} && !find(to)->mapped) {
    zero_host_pages(target, bytes);
  } else {
    expect_dense_use(target, bytes);
    std::fill_n(target, bytes, value);
  }
  return true;
}

bool DeviceMemory::copy(Address to, Address from, std::uint64_t bytes) {
  const std::byte* source = host_pointer(from, bytes);
  return source != nullptr && write(to, {source, bytes});
}

DeviceHeap& DeviceMemory::heap(std::uint64_t bytes) {
  if (heap_ == nullptr) {
    const std::optional<Address> base = allocate(bytes, "the device heap");
    heap_ = std::make_unique<DeviceHeap>(base.value_or(0), base ? bytes : 0);
  }
  return *heap_;
}

}  // namespace warpsim::exec
