// How a process finds warpsim. It connects to a named socket when it first needs a GPU, and is greeted with the file
// of the memory that the two will share.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <string_view>

namespace warpsim::cudart {

// The socket's name, which starts with warpsim's process id.
inline constexpr const char* kConnectionVariable = "WARPSIM_CONNECTION";
// For NVML, which answers without starting a run: "COUNT ARCHITECTURE BYTES SM_MHZ MEMORY_MHZ NAME".
inline constexpr const char* kGpusVariable = "WARPSIM_GPUS";

// In Linux's abstract namespace, so that no file is left behind.
inline sockaddr_un socket_address(std::string_view name) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  name.copy(address.sun_path + 1, sizeof(address.sun_path) - 1);
  return address;
}

// Who is at the other end. Anybody can reach such a name, so both sides check.
inline ucred peer_of(int socket) {
  ucred peer{.pid = 0, .uid = static_cast<uid_t>(-1), .gid = 0};
  socklen_t size = sizeof(peer);
  getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

// One byte, which carries a descriptor.
class Greeting {
 public:
  Greeting() {
    message_.msg_iov = &data_;
    message_.msg_iovlen = 1;
    message_.msg_control = control_.data();
    message_.msg_controllen = control_.size();
  }
  Greeting(const Greeting&) = delete;
  Greeting& operator=(const Greeting&) = delete;

  void send(int socket, int descriptor) {
    cmsghdr* header = CMSG_FIRSTHDR(&message_);
    header->cmsg_len = CMSG_LEN(sizeof(int));
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), &descriptor, sizeof(int));
    sendmsg(socket, &message_, MSG_NOSIGNAL);  // if the process has gone, its first request shows that
  }

  // -1 if warpsim hangs up.
  int receive(int socket) {
    ssize_t got = 0;
    do {
      got = recvmsg(socket, &message_, MSG_CMSG_CLOEXEC);
    } while (got < 0 && errno == EINTR);
    int descriptor = -1;
    const cmsghdr* header = got == 1 ? CMSG_FIRSTHDR(&message_) : nullptr;
    if (header != nullptr) std::memcpy(&descriptor, CMSG_DATA(header), sizeof(int));
    return descriptor;
  }

 private:
  char byte_ = 0;
  iovec data_{&byte_, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control_{};
  msghdr message_{};
};

}  // namespace warpsim::cudart
