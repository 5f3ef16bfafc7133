#include "tools/cudart/client/connection.h"

#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

#include "sim/cuda/protocol/meeting.h"
#include "tools/cudart/client/mirrors.h"

namespace warpsim::cudart {
namespace {

struct Connection {
  int socket = -1, shared_file = -1;
  Channel channel;
  std::recursive_mutex mutex;
  cudaError_t refusal = cudaSuccess;  // why there is no socket, once it is certain that there will be none
  int exit_status = 0;
  int runtime_major = 13;
  bool runtime_is_used = false;
  bool has_listener = false;
  std::array<std::uint64_t, kMostGpus> resets{};
};

// Never destroyed, because the program's own static destructors may still free device memory.
Connection& connection() {
  static auto* const kConnection = new Connection;
  return *kConnection;
}

// At the first request, so that a process that never needs a GPU is no run.
void open_connection(Connection& own) {
  own.refusal = cudaErrorNoDevice;
  const char* name = std::getenv(kConnectionVariable);
  if (name == nullptr) return;
  const int opened = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const sockaddr_un address = socket_address(name);
  if (connect(opened, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0 &&
      peer_of(opened).uid == geteuid()) {
    own.shared_file = Greeting().receive(opened);
  }
  if (own.shared_file < 0) {
    close(opened);
    return;
  }
  own.refusal = cudaSuccess;
  own.socket = opened;
  own.channel = Channel(opened);
  prctl(PR_SET_PTRACER, peer_of(opened).pid);  // lets warpsim copy our memory directly
  ::on_exit([](int status, void* /*unused*/) { connection().exit_status = status & 0xff; }, nullptr);
}

void close_connection(cudaError_t refusal) {
  close(std::exchange(connection().socket, -1));
  connection().refusal = refusal;
}

[[noreturn]] void leave() {
  static_cast<void>(std::fflush(nullptr));
  _exit(EXIT_FAILURE);
}

void send(const Message& message, Bytes first = {}, Bytes second = {}) {
  if (!connection().channel.send(message, first, second)) leave();
}

HostTime call_host_function(const HostCall& call, cudaError_t status) {
  read_back_mirrors();
  this_thread().in_host_function = true;
  this_thread().stream_status = status;
  const HostTime time = time_host_function(pointer_to<cudaHostFn_t>(call.function), pointer_to(call.argument));
  this_thread().in_host_function = false;
  fill_mirrors();
  return time;
}

void attend_to(const Message& notice) {
  Message done{kAcknowledgement, are_clocks_stopped() ? 1U : 0U};
  switch (static_cast<Notice>(notice.kind)) {
    case Notice::print:
      static_cast<void>(std::fwrite(notice.body.data(), 1, notice.body.size(), stdout));
      return;
    case Notice::read:
      send(done, {pointer_to<const std::byte*>(notice.value), notice.detail});
      return;
    case Notice::write:
      std::memcpy(pointer_to(notice.value), notice.body.data(), notice.body.size());
      break;
    case Notice::call:
      done.time = call_host_function(from_bytes<HostCall>(notice.body), static_cast<cudaError_t>(notice.detail));
      break;
    case Notice::mirror:
      read_back_mirrors();
      fill_mirrors();
      break;
    default:
      leave();
  }
  send(done);
}

// Attends to what comes while no thread is in a call.
void listen_for_notices() {
  Connection& own = connection();
  const int descriptor = own.socket;
  for (Message notice;;) {
    pollfd socket{.fd = descriptor, .events = POLLIN, .revents = 0};
    poll(&socket, 1, 100);
    std::unique_lock lock(own.mutex, std::try_to_lock);
    if (!lock.owns_lock()) usleep(2000);
    if (lock.owns_lock() && own.socket < 0) return;
    while (lock.owns_lock() && own.channel.ready_within(0)) {
      if (!own.channel.receive(notice)) return;
      attend_to(notice);
    }
  }
}

// Only after these can the program see the GPU's work without a call.
void start_listener_for(std::uint32_t kind) {
  const bool needed =
      kind == request_kind<HostCall>() || kind == request_kind<AttachShared>() || kind == request_kind<RegisterHost>();
  if (!needed || std::exchange(connection().has_listener, true)) return;
  sigset_t all, before;
  sigfillset(&all);
  for (const int fault : {SIGSEGV, SIGBUS}) sigdelset(&all, fault);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread(listen_for_notices).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

// At the first call, so that a program can set these itself.
void send_environment() {
  const char* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
  const char* const blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
  ask(ReadEnvironment{visible != nullptr, blocking != nullptr && *blocking == '1'},
      bytes_of_text(visible != nullptr ? visible : ""));
}

// As with a card, the child of a fork cannot use a GPU if its parent has.
void disconnect_child() {
  if (connection().socket >= 0) close_connection(cudaErrorInitializationError);
  new (&connection().mutex) std::recursive_mutex;
  forget_host_time();
}

[[gnu::constructor]] void on_load() { pthread_atfork(nullptr, nullptr, disconnect_child); }

// Launches that nobody waited for still run, and what they print still appears, before warpsim's summary.
[[gnu::destructor]] void say_goodbye() {
  if (connection().socket < 0) return;
  const std::scoped_lock lock(runtime_mutex());
  if (api([] { ask(Goodbye{connection().exit_status}); }) == cudaErrorNotPermitted) return;
  static_cast<void>(std::fflush(stdout));
  for (Message late; connection().channel.receive(late);) {
  }
  close_connection(cudaErrorCudartUnloading);
}

}  // namespace

ThreadState& this_thread() {
  thread_local ThreadState state;
  return state;
}

std::recursive_mutex& runtime_mutex() { return connection().mutex; }
int shared_memory_file() { return connection().shared_file; }
int runtime_major() { return connection().runtime_major; }
void set_runtime_major(int major) { connection().runtime_major = major; }
bool runtime_is_used() { return connection().runtime_is_used; }

void note_runtime_use() {
  if (!this_thread().in_driver) this_thread().has_context = connection().runtime_is_used = true;
}

Message exchange(std::uint32_t kind, Bytes request, Bytes payload) {
  Connection& own = connection();
  require(!this_thread().in_host_function, cudaErrorNotPermitted);
  const StoppedClocks stopped;
  if (own.socket < 0 && own.refusal == cudaSuccess) {
    open_connection(own);
    if (own.socket >= 0) send_environment();
  }
  require(own.socket >= 0, own.refusal);
  note_runtime_use();
  start_listener_for(kind);
  send({kind, static_cast<std::uint32_t>(this_thread().gpu), 0, {}, take_own_time()}, request, payload);
  Message message;
  for (;;) {
    if (!own.channel.receive(message)) leave();
    if (static_cast<Notice>(message.kind) == Notice::answer) break;
    attend_to(message);
  }
  note_waited(message.time.elapsed_ns);
  read_back_mirrors();
  const auto code = static_cast<cudaError_t>(message.detail);
  require(code == cudaSuccess, code);
  return message;
}

void unsupported(std::string_view what) {
  ask(Unsupported{}, bytes_of_text(what));
  throw Failure{cudaErrorNotSupported};
}

Handle stream_handle(cudaStream_t stream) {
  if (stream == cudaStreamLegacy || (stream == nullptr && !this_thread().own_default_stream)) return 0;
  if (stream != cudaStreamPerThread && stream != nullptr) return number_of(stream);
  thread_local std::array<std::pair<Handle, std::uint64_t>, kMostGpus> own_streams{};
  auto& [own, resets] = own_streams.at(this_thread().gpu);
  if (own == 0 || resets != connection().resets.at(this_thread().gpu)) own = ask(CreateStream{}).value;
  resets = connection().resets.at(this_thread().gpu);
  return own;
}

void forget_per_thread_streams(int gpu) { ++connection().resets.at(gpu); }

}  // namespace warpsim::cudart
