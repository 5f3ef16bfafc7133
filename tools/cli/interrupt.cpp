#include "tools/cli/interrupt.h"

#include <csignal>

namespace warpsim::cli {
namespace {

std::atomic<bool> interrupted{false};

extern "C" void note_interrupt(int /*signal*/) { interrupted = true; }

}  // namespace

const std::atomic<bool>& interrupt_flag() {
  static_cast<void>(std::signal(SIGINT, note_interrupt));
  static_cast<void>(std::signal(SIGTERM, note_interrupt));
  return interrupted;
}

}  // namespace warpsim::cli
