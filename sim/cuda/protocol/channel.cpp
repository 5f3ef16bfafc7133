#include "sim/cuda/protocol/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace warpsim::cudart {
namespace {

constexpr std::uint32_t kMagic = 0x77617270;
constexpr std::uint32_t kLargestBody = 1U << 30;

struct Frame {
  std::uint32_t magic, kind, detail, body_bytes;
  std::uint64_t value;
  HostTime time;
};

iovec piece(Bytes bytes) { return {const_cast<std::byte*>(bytes.data()), bytes.size()}; }

}  // namespace

bool Channel::send(const Message& message, Bytes first, Bytes second) const {
  const std::size_t body_bytes = message.body.size() + first.size() + second.size();
  if (body_bytes > kLargestBody) return false;
  const Frame frame{kMagic,        message.kind, message.detail, static_cast<std::uint32_t>(body_bytes),
                    message.value, message.time};
  std::array pieces{piece(bytes_of(frame)), piece(message.body), piece(first), piece(second)};
  msghdr header{};
  header.msg_iov = pieces.data();
  header.msg_iovlen = pieces.size();
  for (std::size_t left = sizeof(frame) + body_bytes; left > 0;) {
    const ssize_t sent = sendmsg(socket_, &header, MSG_NOSIGNAL);
    if (sent < 0 && errno == EINTR) continue;
    if (sent <= 0) return false;
    auto done = static_cast<std::size_t>(sent);
    left -= done;
    for (iovec& part : pieces) {
      const std::size_t used = std::min(done, part.iov_len);
      part = {static_cast<std::byte*>(part.iov_base) + used, part.iov_len - used};
      done -= used;
    }
  }
  return true;
}

bool Channel::read(std::span<std::byte> to) {
  while (!to.empty()) {
    if (next_ < end_) {
      const std::size_t count = std::min(to.size(), end_ - next_);
      std::memcpy(to.data(), buffer_.data() + next_, count);
      next_ += count;
      to = to.subspan(count);
      continue;
    }
    const bool direct = to.size() >= buffer_.size();
    const std::span<std::byte> target = direct ? to : std::span(buffer_);
    const ssize_t got = recv(socket_, target.data(), target.size(), 0);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) return false;
    next_ = 0;
    end_ = direct ? 0 : static_cast<std::size_t>(got);
    if (direct) to = to.subspan(static_cast<std::size_t>(got));
  }
  return true;
}

bool Channel::receive(Message& message) {
  Frame frame{};
  if (!read(std::as_writable_bytes(std::span(&frame, 1)))) return false;
  if (frame.magic != kMagic || frame.body_bytes > kLargestBody) return false;
  message.kind = frame.kind;
  message.detail = frame.detail;
  message.value = frame.value;
  message.time = frame.time;
  message.body.resize(frame.body_bytes);
  return read(message.body);
}

bool Channel::ready_within(int milliseconds) const {
  pollfd request{.fd = socket_, .events = POLLIN, .revents = 0};
  return next_ < end_ || poll(&request, 1, milliseconds) > 0;
}

}  // namespace warpsim::cudart
