// The one call that warpsim adds to the runtime. With it, the stand-ins in tools/libraries name what they refuse.
#include "tools/cudart/client/connection.h"

namespace warpsim::cudart {

extern "C" void __cudaWarnThroughWarpsim(const char* message) {
  api([&] { ask(Warn{}, bytes_of_text(message)); });
}

}  // namespace warpsim::cudart
