#include "sim/cuda/process_tree.h"

#include <fmt/format.h>
#include <sys/wait.h>

#include <csignal>
#include <random>

#include "sim/cuda/protocol/meeting.h"
#include "traces/base/error.h"

namespace warpsim::cudart {

ProcessTree::ProcessTree(ProcessSpec command, const Config& config, Divert divert)
    : stand_ins_(command.words.front()),
      listener_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket"),
      divert_(std::move(divert)),
      root_(on_stand_ins(std::move(command), config)) {}

ProcessTree::~ProcessTree() {
  if (const std::scoped_lock lock(mutex_); !root_ended_) kill(root_id_, SIGKILL);
  shutdown(listener_.number(), SHUT_RDWR);
  admitter_.join();
  awaiter_.join();
}

ProcessSpec ProcessTree::on_stand_ins(ProcessSpec command, const Config& config) {
  std::random_device random;
  const std::string name = fmt::format("{}-warpsim-{:08x}{:08x}", getpid(), random(), random());
  const sockaddr_un address = socket_address(name);
  if (bind(listener_.number(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0 ||
      listen(listener_.number(), SOMAXCONN) != 0) {
    throw InputError("cannot listen on a socket: " + std::generic_category().message(errno));
  }
  std::ranges::move(stand_ins_.variables(config), std::back_inserter(command.variables));
  command.variables.emplace_back(kConnectionVariable, name);
  return command;
}

void ProcessTree::admit_callers() {
  for (;;) {
    const int number = accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC);
    if (number < 0 && (errno == EINTR || errno == ECONNABORTED)) continue;
    if (number < 0) break;
    const ucred peer = peer_of(number);
    const Caller caller{std::make_shared<Descriptor>(number, "accept a process"), peer.pid == root_id_};
    if (peer.uid != geteuid() || (divert_ && divert_(caller))) continue;
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(caller);
    changed_.notify_one();
  }
  shutdown(listener_.number(), SHUT_RDWR);  // so that nobody waits for us in vain
}

// It leaves the root for `end` to collect, so that its id stays ours until then.
void ProcessTree::await_root() {
  siginfo_t details{};
  while (waitid(P_PID, static_cast<id_t>(root_id_), &details, WEXITED | WNOWAIT) < 0 && errno == EINTR) {
  }
  const std::scoped_lock lock(mutex_);
  root_ended_ = true;
  changed_.notify_one();
}

std::optional<Caller> ProcessTree::next(const std::function<void()>& check) {
  constexpr std::chrono::milliseconds kPatience{100};
  for (;;) {
    check();
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, kPatience, [&] { return root_ended_ || !waiting_.empty(); })) continue;
    if (waiting_.empty()) return std::nullopt;
    Caller caller = std::move(waiting_.front());
    waiting_.pop_front();
    return caller;
  }
}

}  // namespace warpsim::cudart
