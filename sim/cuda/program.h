// The process at the other end: its requests, its memory and its host functions.
#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "sim/cuda/protocol/channel.h"
#include "sim/cuda/protocol/requests.h"
#include "sim/session/client.h"

namespace warpsim::cudart {

// Its functions do nothing once the program has gone.
class Program {
 public:
  Program(Client& client, Channel channel, pid_t id) : client_(client), channel_(std::move(channel)), id_(id) {}

  [[nodiscard]] bool gone() const { return gone_; }
  [[nodiscard]] bool speaks_within(int milliseconds) const { return crossed_ || channel_.ready_within(milliseconds); }
  [[nodiscard]] pid_t id() const { return id_; }
  bool receive(Message& request);
  void answer(Status status, std::uint64_t value, Bytes body);
  void dismiss();

  // False if the program has no such memory.
  bool read(Address from, std::span<std::byte> to);
  bool write(Address to, Bytes from);
  void call(const HostCall& function, Status status = Status::success);
  void refresh_mirrors();
  // Goes to its standard output before the next answer or call.
  void print(std::string_view text);

 private:
  bool transfer_directly(Address remote, std::span<std::byte> local, bool writing);
  void tell(Notice notice, std::uint32_t detail, std::uint64_t value, Bytes body);
  void flush();
  bool await_acknowledgement(Message& reply);
  void note_work(const HostTime& time);

  Client& client_;
  Channel channel_;
  pid_t id_;
  bool gone_ = false;
  bool direct_ = true;  // until the system forbids reaching into another process; then data goes through the socket
  std::string printed_;
  std::optional<Message> crossed_;             // a request that came while a notice was open
  double not_waited_ns_ = client_.clock_ns();  // the part of the client's clock that the program has counted itself
};

}  // namespace warpsim::cudart
