#include "sim/cuda/memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace warpsim::cudart {
namespace {

constexpr std::uint64_t kLargestPage = std::uint64_t{64} << 10;

std::uint64_t host_memory_bytes() {
  return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
}

}  // namespace

void Memory::Unmap::operator()(std::byte* pages) const { munmap(pages, bytes); }

PointerFacts Memory::describe(Address address, unsigned gpu) const {
  if (const auto next = blocks_.upper_bound(address); next != blocks_.begin()) {
    const auto& [first, block] = *std::prev(next);
    if (address - first < block.bytes) return block.facts;
  }
  const MemoryKind kind = device()->find(address) != nullptr ? MemoryKind::device : MemoryKind::pageable;
  return {kind, static_cast<int>(pool_.gpu_of(address).value_or(gpu)), 0};
}

std::vector<SharedBlock> Memory::blocks_of(unsigned gpu) const {
  std::vector<SharedBlock> found;
  for (const auto& [address, block] : blocks_) {
    const bool is_variable = block.facts.kind == MemoryKind::managed && block.facts.flags == 0;
    if (std::cmp_equal(block.facts.gpu, gpu) && !is_variable)
      found.push_back({address, block.facts.kind, block.registered});
  }
  return found;
}

Answer Memory::serve(const Call<ReserveShared>& call) {
  require(call.bytes <= std::max(host_memory_bytes(), client_.limits().memory_bytes), Status::memory_allocation);
  const std::uint64_t end = shared_bytes_ + round_up(call.bytes, kLargestPage);
  require(ftruncate(shared_file_, static_cast<off_t>(end)) == 0, Status::memory_allocation);
  return {std::exchange(shared_bytes_, end)};
}

void Memory::attach(Address address, Block& block, std::uint64_t offset, const char* name) {
  require(offset <= shared_bytes_ && block.bytes <= shared_bytes_ - offset);
  const std::uint64_t lead = offset % kLargestPage;  // registered memory may start within a page
  void* mapping = mmap(nullptr, lead + block.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, shared_file_,
                       static_cast<off_t>(offset - lead));
  require(mapping != MAP_FAILED, Status::memory_allocation);
  std::unique_ptr<std::byte, Unmap> pages(static_cast<std::byte*>(mapping), Unmap{lead + block.bytes});
  require(device()->map(address, {pages.get() + lead, block.bytes}, name), Status::memory_allocation);
  block.pages = std::move(pages);
  block.file_offset = offset;
}

Answer Memory::serve(const Call<AttachShared>& call) {
  Block block{.bytes = call.bytes, .facts = {call.kind, static_cast<int>(call.gpu), call.flags}};
  attach(call.address, block, call.offset, call.kind == MemoryKind::managed ? "managed memory" : "pinned host memory");
  blocks_[call.address] = std::move(block);
  return {};
}

Answer Memory::serve(const Call<Free>& call) {
  if (call.address == 0) return {};
  const auto found = blocks_.find(call.address);
  if (found == blocks_.end()) {
    require(!call.host);
    pool_.free(call.address);
    return {};
  }
  const Block& block = found->second;
  require(!block.registered && call.host == (block.facts.kind == MemoryKind::pinned));
  client_.synchronize();
  device()->free(call.address);
  fallocate(shared_file_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(block.file_offset),
            static_cast<off_t>(round_up(block.bytes, kLargestPage)));
  return {blocks_.extract(found).mapped().bytes};
}

Answer Memory::serve(const Call<RegisterHost>& call) {
  require(call.address != 0 && call.bytes != 0 && call.bytes <= host_memory_bytes());
  const PointerFacts known = describe(call.address, call.gpu);
  require(known.kind != MemoryKind::device && known.kind != MemoryKind::managed);
  const auto next = blocks_.lower_bound(call.address);
  require(known.kind == MemoryKind::pageable && (next == blocks_.end() || next->first - call.address >= call.bytes),
          Status::host_memory_already_registered);
  blocks_[call.address] = {
      .bytes = call.bytes, .facts = {MemoryKind::pinned, static_cast<int>(call.gpu), call.flags}, .registered = true};
  ++registered_;
  return {};
}

Answer Memory::serve(const Call<ShareRegistered>& call) {
  const auto found = blocks_.find(call.address);
  require(found != blocks_.end() && !found->second.pages);
  attach(call.address, found->second, call.offset, "registered host memory");
  return {};
}

Answer Memory::serve(const Call<ShareFile>& call) {
  std::byte* const first = device()->host_pointer(call.first, call.bytes);
  require(first != nullptr && describe(call.first, call.gpu).kind == MemoryKind::pinned);
  const int file = open(std::string(call.text()).c_str(), (call.writable ? O_RDWR : O_RDONLY) | O_CLOEXEC);
  if (file < 0) return {0};
  // A kernel's stray write to a read-only file must neither reach it nor end warpsim.
  const std::uint64_t lead = call.first % static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
  const void* mapping =
      mmap(first - lead, lead + call.bytes, PROT_READ | PROT_WRITE,
           MAP_FIXED | (call.writable ? MAP_SHARED : MAP_PRIVATE), file, static_cast<off_t>(call.offset - lead));
  close(file);
  require(mapping != MAP_FAILED, Status::memory_allocation);
  return {1};
}

// Its part of the file is left to the program, which still needs the contents.
Answer Memory::serve(const Call<UnregisterHost>& call) {
  const auto found = blocks_.find(call.address);
  require(found != blocks_.end(), Status::host_memory_not_registered);
  require(found->second.registered);
  client_.synchronize();
  if (found->second.pages) device()->free(call.address);
  blocks_.erase(found);
  --registered_;
  return {};
}

Answer Memory::serve(const Call<DescribePointer>& call) { return Answer::of(describe(call.address, call.gpu)); }

}  // namespace warpsim::cudart
