// Framed messages over the socket between a CUDA program and warpsim.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

namespace warpsim::cudart {

using Bytes = std::span<const std::byte>;

template <typename T>
Bytes bytes_of(const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  return std::as_bytes(std::span(&value, 1));
}

// What `bytes` lacks stays zero.
template <typename T>
T from_bytes(Bytes bytes) {
  static_assert(std::is_trivially_copyable_v<T>);
  T value{};
  if (!bytes.empty()) std::memcpy(&value, bytes.data(), bytes.size() < sizeof(T) ? bytes.size() : sizeof(T));
  return value;
}

// From the program, how long it has worked since it last said so. From warpsim, all the simulated time that it has
// waited so far.
struct HostTime {
  std::int64_t elapsed_ns = 0;
  std::int64_t busy_ns = 0;  // the same without the time for which other processes had its core
};

struct Message {
  std::uint32_t kind = 0;
  std::uint32_t detail = 0;
  std::uint64_t value = 0;
  std::vector<std::byte> body{};
  HostTime time{};
};

// Does not own the descriptor. Each call is false once the other side has gone, or has sent something else.
class Channel {
 public:
  explicit Channel(int socket = -1) : socket_(socket) {}

  // The body is the message's own, then `first` and `second`.
  [[nodiscard]] bool send(const Message& message, Bytes first = {}, Bytes second = {}) const;
  [[nodiscard]] bool receive(Message& message);
  // Whether `receive` has something to say within that time.
  [[nodiscard]] bool ready_within(int milliseconds) const;

 private:
  bool read(std::span<std::byte> to);

  int socket_;
  std::vector<std::byte> buffer_ = std::vector<std::byte>(8192);  // most messages then take one system call
  std::size_t next_ = 0, end_ = 0;
};

}  // namespace warpsim::cudart
