#include "sim/cuda/address_ranges.h"

#include <sys/mman.h>
#include <unistd.h>

namespace warpsim::cudart {

void AddressRanges::map_run(std::span<const PageMapping> run) {
  const Address first = run.front().address;
  const std::uint64_t bytes = run.back().address + run.back().bytes - first;
  void* const room = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(room != MAP_FAILED, Status::memory_allocation);
  const std::shared_ptr<void> pages(room, [bytes](void* start) { munmap(start, bytes); });
  const auto file_bytes = static_cast<std::uint64_t>(lseek(shared_file_, 0, SEEK_END));
  for (const PageMapping& part : run) {
    require(part.bytes <= bytes && part.offset <= file_bytes && part.bytes <= file_bytes - part.offset);
    const void* mapped =
        mmap(static_cast<std::byte*>(room) + (part.address - first), part.bytes, PROT_READ | PROT_WRITE,
             MAP_SHARED | MAP_FIXED, shared_file_, static_cast<off_t>(part.offset));
    require(mapped != MAP_FAILED, Status::memory_allocation);
  }
  require(memory_->map(first, {static_cast<std::byte*>(room), bytes}, "memory from cuMemMap"));
  runs_[first] = pages;
}

Answer AddressRanges::serve(const Call<MapPages>& call) {
  std::vector<PageMapping> mappings(call.payload.size() / sizeof(PageMapping));
  for (std::size_t index = 0; index < mappings.size(); ++index)
    mappings[index] = from_bytes<PageMapping>(call.payload.subspan(index * sizeof(PageMapping)));
  client_.synchronize();
  std::erase_if(runs_,
                [&](const auto& run) { return run.first - call.first < call.bytes && memory_->free(run.first); });
  for (std::size_t start = 0, end = 1; start < mappings.size(); ++end) {
    const PageMapping& last = mappings[end - 1];
    if (end < mappings.size() && mappings[end].address == last.address + last.bytes) continue;
    map_run(std::span(mappings).subspan(start, end - start));
    start = end;
  }
  return {};
}

Answer AddressRanges::serve(const Call<FindRange>& call) {
  const exec::Allocation* found = memory_->find(call.address);
  return Answer::of(found == nullptr ? SymbolFacts{} : SymbolFacts{found->base, found->bytes});
}

}  // namespace warpsim::cudart
