#include "sim/cuda/program.h"

#include <sys/uio.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cmath>
#include <utility>

namespace warpsim::cudart {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{256} << 10;

// Gives 0, or why it failed.
int transfer(pid_t process, Address remote, std::span<std::byte> local, bool writing) {
  while (!local.empty()) {
    const iovec ours{local.data(), local.size()};
    const iovec theirs{reinterpret_cast<void*>(remote), local.size()};
    const ssize_t moved = (writing ? process_vm_writev : process_vm_readv)(process, &ours, 1, &theirs, 1, 0);
    if (moved <= 0) return moved == 0 ? EFAULT : errno;
    remote += static_cast<Address>(moved);
    local = local.subspan(static_cast<std::size_t>(moved));
  }
  return 0;
}

}  // namespace

bool Program::receive(Message& request) {
  if (crossed_) {
    request = *std::exchange(crossed_, std::nullopt);
  } else {
    gone_ = gone_ || !channel_.receive(request);
  }
  if (!gone_) note_work(request.time);
  return !gone_;
}

bool Program::await_acknowledgement(Message& reply) {
  while (!gone_) {
    gone_ = !channel_.receive(reply);
    if (!gone_ && reply.kind == kAcknowledgement) return true;
    if (!gone_) crossed_ = reply;
  }
  return false;
}

void Program::note_work(const HostTime& time) {
  client_.note_host_work(static_cast<double>(time.elapsed_ns), static_cast<double>(time.busy_ns));
  not_waited_ns_ += static_cast<double>(time.elapsed_ns);
}

void Program::tell(Notice notice, std::uint32_t detail, std::uint64_t value, Bytes body) {
  const HostTime waited{.elapsed_ns = std::llround(client_.clock_ns() - not_waited_ns_)};
  gone_ = gone_ || !channel_.send({static_cast<std::uint32_t>(notice), detail, value, {}, waited}, body);
}

void Program::flush() {
  if (printed_.empty()) return;
  const std::string text = std::exchange(printed_, {});
  tell(Notice::print, 0, 0, std::as_bytes(std::span(text)));
}

void Program::print(std::string_view text) {
  printed_ += text;
  if (printed_.size() >= kChunkBytes) flush();
}

void Program::answer(Status status, std::uint64_t value, Bytes body) {
  flush();
  tell(Notice::answer, static_cast<std::uint32_t>(status), value, body);
}

void Program::dismiss() {
  flush();
  tell(Notice::quit, 0, 0, {});
  gone_ = true;
}

void Program::call(const HostCall& function, Status status) {
  flush();
  tell(Notice::call, static_cast<std::uint32_t>(status), 0, bytes_of(function));
  Message done;
  if (!await_acknowledgement(done) || status != Status::success) return;
  client_.note_host_function(static_cast<double>(done.time.elapsed_ns), static_cast<double>(done.time.busy_ns));
  if (done.detail != 0) note_work({.elapsed_ns = done.time.elapsed_ns});  // it ran on a thread that was waiting
}

void Program::refresh_mirrors() {
  tell(Notice::mirror, 0, 0, {});
  Message done;
  await_acknowledgement(done);
}

bool Program::transfer_directly(Address remote, std::span<std::byte> local, bool writing) {
  std::atomic<int> failure = 0;
  client_.for_each_piece(local.size(), [&](std::uint64_t offset, std::uint64_t bytes) {
    if (const int error = transfer(id_, remote + offset, local.subspan(offset, bytes), writing)) failure = error;
  });
  direct_ = failure != EPERM && failure != ENOSYS;
  return failure == 0;
}

bool Program::read(Address from, std::span<std::byte> to) {
  if (gone_ || (direct_ && transfer_directly(from, to, false))) return true;
  if (direct_) return false;
  Message reply;
  for (std::size_t done = 0; done < to.size(); done += kChunkBytes) {
    const std::size_t bytes = std::min(kChunkBytes, to.size() - done);
    tell(Notice::read, static_cast<std::uint32_t>(bytes), from + done, {});
    if (!await_acknowledgement(reply) || reply.body.size() != bytes) return false;
    std::ranges::copy(reply.body, to.subspan(done).begin());
  }
  return true;
}

bool Program::write(Address to, Bytes from) {
  if (gone_ || (direct_ && transfer_directly(to, {const_cast<std::byte*>(from.data()), from.size()}, true))) {
    return true;
  }
  if (direct_) return false;
  Message done;
  for (std::size_t offset = 0; offset < from.size(); offset += kChunkBytes) {
    tell(Notice::write, 0, to + offset, from.subspan(offset, std::min(kChunkBytes, from.size() - offset)));
    if (!await_acknowledgement(done)) return false;
  }
  return true;
}

}  // namespace warpsim::cudart
