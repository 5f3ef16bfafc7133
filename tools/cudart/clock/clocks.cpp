#include "tools/cudart/clock/clocks.h"

#include <sys/time.h>

#include <algorithm>
#include <atomic>

namespace warpsim::clocks {
namespace {

// There is no lock, because a signal handler may read a clock. Real times are those of CLOCK_MONOTONIC.
std::atomic<std::int64_t> wall_lead_ns{0}, cpu_lead_ns{0};
std::atomic<std::int64_t> stopped_at_ns{0};  // 0 while they run

// A thread that watches a clock while another is in a call must see it move, or it might wait for ever.
struct Reader {
  std::int64_t own_lead_ns, read_at_ns, shown_ns;
};
thread_local Reader reader{};

int system_time(clockid_t clock, timespec* time) {
  WARPSIM_ORIGINAL(clock_gettime);
  return kOriginal(clock, time);
}

std::int64_t real_ns() {
  timespec time{};
  system_time(CLOCK_MONOTONIC, &time);
  return nanoseconds_of(time);
}

std::int64_t wall_lead() {
  const std::int64_t stopped_ns = stopped_at_ns;
  const std::int64_t lead = wall_lead_ns;
  if (stopped_ns == 0 && lead == 0 && reader.own_lead_ns == 0) return 0;
  const std::int64_t now_ns = real_ns();
  if (stopped_ns != 0) reader.own_lead_ns += now_ns - std::max(stopped_ns, reader.read_at_ns);
  reader.read_at_ns = now_ns;
  reader.shown_ns = std::max(reader.shown_ns, (stopped_ns != 0 ? stopped_ns : now_ns) + lead + reader.own_lead_ns);
  return reader.shown_ns - now_ns;
}

timespec program_time(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time;
}

}  // namespace

std::int64_t lead_ns(clockid_t clock) {
  if (clock == CLOCK_PROCESS_CPUTIME_ID) return cpu_lead_ns;
  return clock < 0 || clock == CLOCK_THREAD_CPUTIME_ID ? 0 : wall_lead();
}

#pragma GCC visibility push(default)
extern "C" {

std::int64_t warpsim_stop_clocks(std::int64_t lost_ns) {
  const std::int64_t now_ns = real_ns();
  const std::int64_t unseen_ns = std::min(lost_ns, now_ns - reader.read_at_ns);
  stopped_at_ns = now_ns;
  wall_lead_ns -= unseen_ns;
  return unseen_ns;
}

// A thread that waits for a card spins, so waiting counts as processor time too.
void warpsim_start_clocks(std::int64_t simulated_ns, std::int64_t cpu_ns) {
  wall_lead_ns += simulated_ns - (real_ns() - stopped_at_ns);
  cpu_lead_ns += simulated_ns - cpu_ns;
  stopped_at_ns = 0;
}

int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const std::int64_t lead = lead_ns(clock);
  if (system_time(clock, time) != 0) return -1;
  // Two readings of the system's clock are not at one instant, and this one must never go back.
  *time = clock == CLOCK_MONOTONIC && lead != 0 ? shifted({}, reader.shown_ns) : shifted(*time, lead);
  return 0;
}

int gettimeofday(timeval* time, void* zone) noexcept {
  WARPSIM_ORIGINAL(gettimeofday);
  if (zone != nullptr && kOriginal(time, zone) != 0) return -1;
  const timespec now = program_time(CLOCK_REALTIME);
  timeval* volatile const wanted = time;  // may be null, whatever the header says
  if (wanted != nullptr) *wanted = {now.tv_sec, now.tv_nsec / 1000};
  return 0;
}

time_t time(time_t* seconds) noexcept {
  const time_t now = program_time(CLOCK_REALTIME).tv_sec;
  if (seconds != nullptr) *seconds = now;
  return now;
}

int timespec_get(timespec* time, int base) noexcept {
  if (base != TIME_UTC) return 0;
  *time = program_time(CLOCK_REALTIME);
  return base;
}

clock_t clock() noexcept {
  return nanoseconds_of(program_time(CLOCK_PROCESS_CPUTIME_ID)) / (kSecondNs / CLOCKS_PER_SEC);
}
}
#pragma GCC visibility pop

}  // namespace warpsim::clocks
