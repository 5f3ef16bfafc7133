// Addresses and pages that a program reserves apart, and joins as it likes. Pages are parts of the file that it shares
// with warpsim, so that one can be mapped twice.
#include <fcntl.h>

#include <algorithm>
#include <bit>
#include <map>
#include <memory>

#include "tools/cudart/client/device.h"
#include "tools/driver/api/contexts.h"

namespace warpsim::cudart {
namespace {

constexpr std::uint64_t kGranule = 2 << 20;
// Above the addresses of cudaMalloc, and below those that Linux gives a process.
constexpr Address kFirstReserved = Address{0x4000} << 32, kLastReserved = Address{0x5000} << 32;

// They last until they are released and unmapped.
struct Pages {
  CUmemAllocationProp properties;
  std::uint64_t bytes, offset;
  void* ballast;  // an allocation of that size, never touched, by which the GPU has less memory free

  ~Pages() {
    cudaFree(ballast);
    fallocate(shared_memory_file(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(offset),
              static_cast<off_t>(bytes));
  }
};

struct Mapping {
  std::shared_ptr<Pages> pages;
  std::uint64_t bytes = 0;
  std::array<CUmemAccess_flags, kMostGpus> access{};
};

struct VirtualMemory {
  std::multimap<const Pages*, std::shared_ptr<Pages>> handles;  // once for each time that it must be released
  std::map<Address, std::uint64_t> reserved;
  std::map<Address, Mapping> mappings;
};

VirtualMemory& virtual_memory() {
  static auto* const kState = new VirtualMemory;
  return *kState;
}

bool is_whole(std::uint64_t bytes) { return bytes > 0 && bytes % kGranule == 0; }

const std::shared_ptr<Pages>& pages_at(const Pages* handle) {
  const auto found = virtual_memory().handles.find(handle);
  require(found != virtual_memory().handles.end());
  return found->second;
}

MapPages reservation_around(Address first, std::uint64_t bytes) {
  const auto next = virtual_memory().reserved.upper_bound(first);
  require(next != virtual_memory().reserved.begin());
  const auto [start, size] = *std::prev(next);
  require(is_whole(bytes) && first % kGranule == 0 && bytes <= size && first - start <= size - bytes);
  return {start, size};
}

// Those that overlap the range.
auto mappings_in(Address first, std::uint64_t bytes) {
  auto& all = virtual_memory().mappings;
  auto from = all.upper_bound(first);
  if (from != all.begin() && std::prev(from)->first + std::prev(from)->second.bytes > first) --from;
  return std::ranges::subrange(from, all.lower_bound(first + bytes));
}

// The same, if they cover it exactly.
auto whole_mappings(Address first, std::uint64_t bytes) {
  Address end = first;
  for (const auto& [address, mapping] : mappings_in(first, bytes)) {
    require(address == end);
    end += mapping.bytes;
  }
  require(end == first + bytes);
  return mappings_in(first, bytes);
}

// Kernels reach only what some GPU has been given access to.
void tell_mappings(const MapPages& reservation) {
  std::vector<PageMapping> usable;
  for (const auto& [address, mapping] : mappings_in(reservation.first, reservation.bytes)) {
    if (std::ranges::count(mapping.access, CU_MEM_ACCESS_FLAGS_PROT_NONE) < std::ssize(mapping.access))
      usable.push_back({address, mapping.bytes, mapping.pages->offset});
  }
  ask(reservation, std::as_bytes(std::span(usable)));
}

std::size_t gpu_at(const CUmemLocation& location) {
  if (location.type != CU_MEM_LOCATION_TYPE_DEVICE) unsupported("virtual memory that is not on a GPU");
  require_device(location.id);
  return static_cast<std::size_t>(location.id);
}

void get_granularity(std::size_t* bytes) { at(bytes) = kGranule; }

// The first gap that fits, from the wanted address on.
void reserve_addresses(Address* first, std::size_t bytes, std::size_t alignment, Address wanted) {
  require(is_whole(bytes) && (alignment == 0 || std::has_single_bit(alignment)));
  require(bytes < kLastReserved && alignment < kLastReserved, CUDA_ERROR_OUT_OF_MEMORY);
  const std::uint64_t step = std::max(alignment, kGranule);
  Address start = round_up(wanted > kFirstReserved && wanted < kLastReserved ? wanted : kFirstReserved, step);
  for (const auto& [address, size] : virtual_memory().reserved) {
    if (address < start + bytes && start < address + size) start = round_up(address + size, step);
  }
  require(start + bytes <= kLastReserved, CUDA_ERROR_OUT_OF_MEMORY);
  virtual_memory().reserved[at(first) = start] = bytes;
}

void free_addresses(Address first, std::size_t bytes) {
  require(reservation_around(first, bytes).bytes == bytes && mappings_in(first, bytes).empty());
  virtual_memory().reserved.erase(first);
}

void create_pages(const Pages** handle, std::size_t bytes, const CUmemAllocationProp* properties) {
  require(handle != nullptr && is_whole(bytes) && at(properties).type == CU_MEM_ALLOCATION_TYPE_PINNED);
  const OnGpu scope(static_cast<int>(gpu_at(properties->location)));
  const std::uint64_t offset = ask(ReserveShared{bytes}).value;
  void* ballast = nullptr;
  check(cudaMalloc(&ballast, bytes));
  const std::shared_ptr<Pages> pages(new Pages{*properties, bytes, offset, ballast});
  *handle = virtual_memory().handles.emplace(pages.get(), pages)->first;
}

void release_pages(const Pages* handle) {
  pages_at(handle);
  virtual_memory().handles.erase(virtual_memory().handles.find(handle));
}

void retain_pages(const Pages** handle, Address address) {
  require(!mappings_in(address, 1).empty());
  const std::shared_ptr<Pages>& pages = mappings_in(address, 1).front().second.pages;
  at(handle) = virtual_memory().handles.emplace(pages.get(), pages)->first;
}

void get_page_properties(CUmemAllocationProp* properties, const Pages* handle) {
  at(properties) = pages_at(handle)->properties;
}

void map_pages(Address first, std::size_t bytes, std::size_t offset, const Pages* handle) {
  reservation_around(first, bytes);
  require(offset == 0 && bytes <= pages_at(handle)->bytes && mappings_in(first, bytes).empty());
  virtual_memory().mappings[first] = {pages_at(handle), bytes};
}

// warpsim waits for the kernels that may use the pages, which must last until then.
void unmap_pages(Address first, std::size_t bytes) {
  const MapPages reservation = reservation_around(first, bytes);
  const auto mappings = whole_mappings(first, bytes);
  for (auto& [address, mapping] : mappings) mapping.access = {};
  tell_mappings(reservation);
  virtual_memory().mappings.erase(mappings.begin(), mappings.end());
}

void set_access(Address first, std::size_t bytes, const CUmemAccessDesc* rights, std::size_t count) {
  const MapPages reservation = reservation_around(first, bytes);
  for (auto& [address, mapping] : whole_mappings(first, bytes)) {
    for (const CUmemAccessDesc& right : std::span(&at(rights), count))
      mapping.access.at(gpu_at(right.location)) = right.flags;
  }
  tell_mappings(reservation);
}

void get_access(unsigned long long* flags, const CUmemLocation* location, Address address) {
  require(!mappings_in(address, 1).empty());
  at(flags) = mappings_in(address, 1).front().second.access.at(gpu_at(at(location)));
}

}  // namespace

WARPSIM_DRIVER(cuMemGetAllocationGranularity, start, get_granularity);
WARPSIM_DRIVER(cuMemAddressReserve, start, reserve_addresses);
WARPSIM_DRIVER(cuMemAddressFree, start, free_addresses);
WARPSIM_DRIVER(cuMemCreate, start, create_pages);
WARPSIM_DRIVER(cuMemRelease, start, release_pages);
WARPSIM_DRIVER(cuMemRetainAllocationHandle, start, retain_pages);
WARPSIM_DRIVER(cuMemGetAllocationPropertiesFromHandle, start, get_page_properties);
WARPSIM_DRIVER(cuMemMap, start, map_pages);
WARPSIM_DRIVER(cuMemUnmap, start, unmap_pages);
WARPSIM_DRIVER(cuMemSetAccess, start, set_access);
WARPSIM_DRIVER(cuMemGetAccess, start, get_access);

}  // namespace warpsim::cudart
