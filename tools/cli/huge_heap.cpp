#include "tools/cli/huge_heap.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

namespace warpsim::cli {

void prefer_huge_heap_pages() {
#if defined(__GLIBC__) && defined(MADV_HUGEPAGE)
  constexpr int kReserved = 192 << 20;  // address space only: a page costs nothing until it is used
  constexpr int kUsualPad = 4 << 20;
  constexpr std::uintptr_t kHugePage = 2 << 20;
  constexpr std::size_t kMoreThanIsFree = 1 << 20;
  // NOLINTBEGIN(concurrency-mt-unsafe, *-no-malloc, performance-no-int-to-ptr): before any thread starts
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 2 * kReserved);
  mallopt(M_TOP_PAD, kReserved);
  // A short run ends within the first small pages, and is spared clearing a huge one.
  const std::uintptr_t first = (reinterpret_cast<std::uintptr_t>(sbrk(0)) / kHugePage + 1) * kHugePage;
  void* volatile block = std::malloc(kMoreThanIsFree);
  std::free(block);
  mallopt(M_TOP_PAD, kUsualPad);
  const auto end = reinterpret_cast<std::uintptr_t>(sbrk(0));
  if (end > first) madvise(reinterpret_cast<void*>(first), end - first, MADV_HUGEPAGE);
    // NOLINTEND(concurrency-mt-unsafe, *-no-malloc, performance-no-int-to-ptr)
#endif
}

}  // namespace warpsim::cli
