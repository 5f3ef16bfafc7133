#include "tools/cudart/client/host_time.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "tools/cudart/clock/clocks.h"

// They are missing if the program was started without that library.
#pragma weak warpsim_stop_clocks
#pragma weak warpsim_start_clocks

namespace warpsim::cudart {
namespace {

struct TimeBooks {
  unsigned depth = 0;              // of calls within calls
  std::optional<Stretch> since{};  // the clocks last stopped or started
  HostTime own{};
  std::int64_t waited_ns = 0, shown_ns = 0;
};
constinit TimeBooks time_books;

// Past the functions that the program's clocks replace.
std::int64_t system_ns(clockid_t clock) {
  timespec time{};
  syscall(SYS_clock_gettime, clock, &time);
  return clocks::nanoseconds_of(time);
}

// Returns the stretch as the program's clocks show it.
HostTime stop_clocks(HostTime worked) {
  if (warpsim_stop_clocks != nullptr) worked.elapsed_ns -= warpsim_stop_clocks(worked.elapsed_ns - worked.busy_ns);
  return worked;
}

// `stopped` is from when they stopped, and then from now.
void start_clocks(Stretch& stopped) {
  const Stretch now;
  const std::int64_t simulated_ns = time_books.waited_ns - std::exchange(time_books.shown_ns, time_books.waited_ns);
  if (warpsim_start_clocks != nullptr) warpsim_start_clocks(simulated_ns, stopped.cpu_until(now));
  stopped = now;
}

}  // namespace

// Real time is read last, since asking for the others is where the system is most likely to take the core away.
Stretch::Stretch() : cpu_ns_(system_ns(CLOCK_THREAD_CPUTIME_ID)) {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  sleeps_ = usage.ru_nvcsw;
  real_ns_ = system_ns(CLOCK_MONOTONIC);
}

// A thread that never slept was busy only while it had a core.
HostTime Stretch::until(const Stretch& next) const {
  const std::int64_t elapsed_ns = next.real_ns_ - real_ns_;
  const bool only_computed = next.thread_ == thread_ && next.sleeps_ == sleeps_;
  return {elapsed_ns, only_computed ? std::min(elapsed_ns, cpu_until(next)) : elapsed_ns};
}

StoppedClocks::StoppedClocks() {
  if (time_books.depth++ > 0) return;
  const Stretch now;
  const HostTime worked = stop_clocks(time_books.since.value_or(now).until(now));
  time_books.own.elapsed_ns += worked.elapsed_ns;
  time_books.own.busy_ns += worked.busy_ns;
  time_books.since = now;
}

StoppedClocks::~StoppedClocks() {
  if (--time_books.depth == 0) start_clocks(*time_books.since);
}

bool are_clocks_stopped() { return time_books.depth > 0; }
HostTime take_own_time() { return std::exchange(time_books.own, {}); }
void note_waited(std::int64_t total_ns) { time_books.waited_ns = std::max(time_books.waited_ns, total_ns); }

HostTime time_host_function(void (*function)(void*), void* argument) {
  const bool were_stopped = are_clocks_stopped();
  if (were_stopped) start_clocks(*time_books.since);
  const Stretch start;
  function(argument);
  const Stretch end;
  if (!were_stopped) return start.until(end);
  time_books.since = end;
  return stop_clocks(start.until(end));
}

void forget_host_time() {
  if (are_clocks_stopped()) start_clocks(*time_books.since);
  time_books = {};
}

}  // namespace warpsim::cudart
