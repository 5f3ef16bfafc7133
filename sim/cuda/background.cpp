#include "sim/cuda/background.h"

#include <fmt/format.h>

#include <ctime>
#include <fstream>
#include <sstream>
#include <thread>

namespace warpsim::cudart {
namespace {

using namespace std::chrono_literals;

const Param<double> kStallSeconds{
    {.key = "host.stall_seconds",
     .fallback = 30,
     .max = 1e6,
     .doc =
         "Real time for which a kernel may spin on host memory while the program waits, before that is a deadlock."}};

// A program that only computes between two calls mostly makes the second sooner than this.
constexpr auto kSilenceWithSignals = 20ms;
constexpr auto kSilenceOtherwise = 1s;
constexpr auto kLookInterval = 5ms;

struct ProcessState {
  bool runnable = false;  // its first thread
  int threads = 0;
};

ProcessState state_of(pid_t process) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", process)), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string state, skipped;
  ProcessState found;
  fields >> state;
  for (int field = 4; field < 20; ++field) fields >> skipped;
  fields >> found.threads;
  found.runnable = state == "R";
  return found;
}

std::chrono::duration<double> cpu_time_of(pid_t process) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(process, &clock) == 0) clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

bool is_poll(const Message& request) {
  if (request.kind == request_kind<AwaitStream>()) return from_bytes<AwaitStream>(request.body).poll;
  if (request.kind == request_kind<AwaitEvent>()) return from_bytes<AwaitEvent>(request.body).poll;
  return request.kind == request_kind<ElapsedTime>();
}

}  // namespace

Background::Background(Client& client, Program& program, const Memory& memory)
    : client_(client), program_(program), memory_(memory), patience_(client.config()[kStallSeconds]) {}

bool Background::names_pinned_memory(Bytes parameters) const {
  for (; parameters.size() >= sizeof(Address); parameters = parameters.subspan(sizeof(Address))) {
    if (memory_.describe(from_bytes<Address>(parameters), 0).kind == MemoryKind::pinned) return true;
  }
  return false;
}

void Background::note_request(const Message& request) {
  if (memory_.has_registered()) program_.refresh_mirrors();
  if (signals_ && !client_.has_work()) signals_ = false;
  if (request.kind == request_kind<HostCall>()) {
    signals_ = has_host_functions_ = true;
  } else if (request.kind == request_kind<Launch>() && memory_.is_shared() && request.body.size() >= sizeof(Launch)) {
    signals_ = signals_ || names_pinned_memory(Bytes(request.body).subspan(sizeof(Launch)));
  }
  needs_a_call_ = false;
  silence_ = {};
  program_cpu_.reset();
  polling_ = is_poll(request);
  if (!polling_) stalled_since_ = Clock::now();
}

bool Background::may_be_watched() const {
  return !needs_a_call_ && (has_host_functions_ || memory_.is_shared()) && client_.has_work();
}

int Background::milliseconds_to_wait() const {
  return may_be_watched() ? static_cast<int>(kLookInterval.count()) : 100;
}

// Time in which the program only waited for a core does not count, or a busy machine would give other results.
Background::Seconds Background::measure_silence() {
  const Seconds cpu = cpu_time_of(program_.id());
  const Seconds used = cpu - program_cpu_.value_or(cpu);
  program_cpu_ = cpu;
  return silence_ += state_of(program_.id()).runnable ? used : Seconds(kLookInterval);
}

void Background::refresh_mirrors() {
  if (!memory_.has_registered() || Clock::now() - mirrored_at_ < kLookInterval) return;
  program_.refresh_mirrors();
  mirrored_at_ = Clock::now();
}

void Background::run_if_due() {
  if (!may_be_watched() || measure_silence() < (signals_ ? Seconds(kSilenceWithSignals) : Seconds(kSilenceOtherwise)))
    return;
  if (memory_.has_registered()) program_.refresh_mirrors();
  running_ = true;
  try {
    client_.run_ahead([this] {
      refresh_mirrors();
      return !needs_a_call_ && !program_.gone() && !program_.speaks_within(0);
    });
    for (unsigned gpu = 0; gpu < client_.gpu_count(); ++gpu) client_.throw_fault(gpu);
  } catch (...) {
    running_ = false;
    throw;
  }
  running_ = false;
  if (memory_.has_registered()) program_.refresh_mirrors();
}

bool Background::may_be_released(const exec::Stall& stall) {
  if (program_.gone()) return false;
  if (stall.is_new || running_) stalled_since_ = Clock::now();
  client_.cut_poll_short();
  // With no thread but the one that waits and the runtime's own, only a signal or another process could release it.
  constexpr double kHasteWhenAlone = 15;
  const Seconds stalled = Clock::now() - stalled_since_;
  const bool is_early = stalled < patience_ / kHasteWhenAlone;
  if (!stall.uses_host_memory) {
    needs_a_call_ = running_;
    return running_ || (polling_ && is_early);
  }
  refresh_mirrors();
  std::this_thread::sleep_for(50us);  // leaves the core to the program
  return running_ || is_early || (stalled < patience_ && (polling_ || state_of(program_.id()).threads > 2));
}

}  // namespace warpsim::cudart
