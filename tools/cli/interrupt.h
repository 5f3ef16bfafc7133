// Ctrl-C as a request to stop in good order.
#pragma once

#include <atomic>

namespace warpsim::cli {

// From the first call on, SIGINT and SIGTERM set this flag instead of ending the process.
const std::atomic<bool>& interrupt_flag();

}  // namespace warpsim::cli
