// Serves one process that has called, from its greeting to its end.
#pragma once

#include <exception>
#include <optional>
#include <string>

#include "sim/session/client.h"

namespace warpsim::cudart {

struct Visit {
  std::optional<int> exit_status;  // unless it ended without calling exit
  std::exception_ptr problem;      // the first KernelFault or InputError that it met
  std::exception_ptr unread;       // a CheckFailure, if it never read the error of a refused launch
};

// A process that exits waits until the socket is closed, so that what is printed about it comes before what follows it.
Visit serve_process(Client& client, const std::string& name, int socket);

// Whether the process has closed its end, within that time.
bool hangs_up(int socket, int milliseconds);

}  // namespace warpsim::cudart
