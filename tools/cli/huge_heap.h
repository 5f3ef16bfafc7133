// Lets the start of the process's heap use huge pages.
#pragma once

namespace warpsim::cli {

// The models touch thousands of scattered pages in each window, more than the host's TLB holds. Does nothing where the
// allocator is not glibc's.
void prefer_huge_heap_pages();

}  // namespace warpsim::cli
