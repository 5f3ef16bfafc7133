#include "traces/exec/memory/host_pages.h"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <span>

#include "traces/stream/basics.h"

namespace warpsim::exec {
namespace {

constexpr std::uint64_t kHugePage = std::uint64_t{2} << 20;
// Smaller allocations come from the C heap: a mapping of their own would cost a system call and a page each.
constexpr std::uint64_t kSmallestMapping = std::uint64_t{64} << 10;
constexpr std::uint64_t kSmallAlignment = 128;  // so that a warp's aligned store is one line of a write log
// Larger ones are often touched sparsely, as by a pointer chase, where each touch would cost a whole huge page.
constexpr std::uint64_t kLargestDense = std::uint64_t{256} << 20;
// But a program that clears a buffer mostly goes on to use all of it.
constexpr std::uint64_t kLargestClearedDense = std::uint64_t{2} << 30;

std::span<std::byte> whole_huge_pages(std::byte* first, std::uint64_t bytes) {
  const std::uint64_t skipped = -reinterpret_cast<std::uintptr_t>(first) % kHugePage;
  if (bytes < skipped + kHugePage) return {};
  return {first + skipped, (bytes - skipped) / kHugePage * kHugePage};
}

// Whole huge pages, which recent kernels also align.
std::uint64_t mapping_size(std::uint64_t bytes) { return bytes < kHugePage / 2 ? bytes : round_up(bytes, kHugePage); }

}  // namespace

std::byte* reserve_host_pages(std::uint64_t bytes) {
  if (bytes < kSmallestMapping) {
    const std::uint64_t size = round_up(bytes + 1, kSmallAlignment);
    void* memory = std::aligned_alloc(kSmallAlignment, size);
    return static_cast<std::byte*>(memory == nullptr ? nullptr : std::memset(memory, 0, size));
  }
  const std::uint64_t size = mapping_size(bytes);
  void* mapping = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  auto* pages = static_cast<std::byte*>(mapping);
  if (bytes <= kLargestDense) expect_dense_use(pages, size);
  return pages;
}

void release_host_pages(std::byte* pages, std::uint64_t bytes) {
  if (bytes < kSmallestMapping) {
    std::free(pages);
  } else {
    munmap(pages, mapping_size(bytes));
  }
}

void expect_dense_use(std::byte* first, std::uint64_t bytes) {
  const std::span<std::byte> pages = whole_huge_pages(first, bytes);
  if (!pages.empty()) madvise(pages.data(), pages.size(), MADV_HUGEPAGE);
}

void zero_host_pages(std::byte* first, std::uint64_t bytes) {
  const std::span<std::byte> pages = whole_huge_pages(first, bytes);
  if (pages.empty() || madvise(pages.data(), pages.size(), MADV_DONTNEED) != 0) {
    std::memset(first, 0, bytes);
    return;
  }
  if (bytes <= kLargestClearedDense) expect_dense_use(first, bytes);
  std::byte* const tail = pages.data() + pages.size();
  std::memset(first, 0, pages.data() - first);
  std::memset(tail, 0, first + bytes - tail);
}

}  // namespace warpsim::exec
