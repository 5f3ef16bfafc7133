// Memory and events that processes share.
#pragma once

#include "tools/cudart/client/connection.h"

namespace warpsim::cudart {

void allow_export(cudaEvent_t event);
// Each process has its own simulated time. So the record of a shared event waits until it has been reached, and to
// every other process the event is always complete.
void finish_if_exported(cudaEvent_t event);

}  // namespace warpsim::cudart
