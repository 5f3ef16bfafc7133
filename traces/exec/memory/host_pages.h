// Zeroed host memory that costs nothing until it is touched.
#pragma once

#include <cstddef>
#include <cstdint>

namespace warpsim::exec {

// Null if the host refuses. Release it with the same size.
std::byte* reserve_host_pages(std::uint64_t bytes);
void release_host_pages(std::byte* pages, std::uint64_t bytes);

// Says that the whole range is about to be written, so that the host may back it with huge pages.
void expect_dense_use(std::byte* first, std::uint64_t bytes);
// Zeroes part of a reservation. Whole huge pages go back to the host instead of being touched.
void zero_host_pages(std::byte* first, std::uint64_t bytes);

}  // namespace warpsim::exec
