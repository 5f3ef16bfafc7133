#include "sim/cuda/served_process.h"

#include <poll.h>
#include <sys/mman.h>

#include "sim/cuda/process.h"
#include "sim/cuda/protocol/meeting.h"
#include "sim/cuda/server.h"

namespace warpsim::cudart {
namespace {

template <typename Check>
std::exception_ptr thrown_by(const Check& check) {
  try {
    check();
    return nullptr;
  } catch (const std::exception&) {
    return std::current_exception();
  }
}

}  // namespace

Visit serve_process(Client& client, const std::string& name, int socket) {
  const Descriptor shared(memfd_create("warpsim", MFD_CLOEXEC), "make shared memory");
  Greeting().send(socket, shared.number());
  Server server(client, name, Program(client, Channel(socket), peer_of(socket).pid), shared.number());
  server.serve();
  return {server.exit_status(), thrown_by([&] { server.throw_first_problem(); }),
          thrown_by([&] { server.refused_launches().require_all_read(); })};
}

bool hangs_up(int socket, int milliseconds) {
  pollfd request{.fd = socket, .events = POLLRDHUP, .revents = 0};
  return poll(&request, 1, milliseconds) > 0;
}

}  // namespace warpsim::cudart
