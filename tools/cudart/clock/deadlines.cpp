// Waits until a given time. The program has worked that out from its own clocks, and the system needs it in real ones.
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <array>
#include <cstdarg>

#include "tools/cudart/clock/clocks.h"

namespace warpsim::clocks {
namespace {

class SystemDeadline {
 public:
  // One that is invalid, or means "never", stays as it is.
  explicit SystemDeadline(const timespec* given, clockid_t clock = CLOCK_MONOTONIC) : chosen_(given) {
    constexpr time_t kNever = time_t{1} << 40;
    if (given == nullptr || given->tv_nsec < 0 || given->tv_nsec >= kSecondNs || given->tv_sec <= 0 ||
        given->tv_sec > kNever)
      return;
    moved_ = shifted(*given, -lead_ns(clock));
    if (moved_.tv_sec > 0) chosen_ = &moved_;
  }
  SystemDeadline(const SystemDeadline&) = delete;
  SystemDeadline& operator=(const SystemDeadline&) = delete;

  [[nodiscard]] const timespec* get() const { return chosen_; }

 private:
  timespec moved_{};
  const timespec* chosen_;
};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* left) {
  WARPSIM_ORIGINAL(clock_nanosleep);
  return kOriginal(clock, flags, (flags & TIMER_ABSTIME) != 0 ? SystemDeadline(time, clock).get() : time, left);
}

int timerfd_settime(int timer, int flags, const itimerspec* wanted, itimerspec* old) noexcept {
  WARPSIM_ORIGINAL(timerfd_settime);
  if ((flags & TFD_TIMER_ABSTIME) == 0) return kOriginal(timer, flags, wanted, old);
  const itimerspec moved{wanted->it_interval, *SystemDeadline(&wanted->it_value).get()};
  return kOriginal(timer, flags, &moved, old);
}

// On x86-64 the C library also has an older function of this name, which dlsym may find.
int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* deadline) {
  WARPSIM_ORIGINAL(pthread_cond_timedwait);
  static auto* const kNewer =
      reinterpret_cast<decltype(&pthread_cond_timedwait)>(dlvsym(RTLD_NEXT, "pthread_cond_timedwait", "GLIBC_2.3.2"));
  return (kNewer != nullptr ? kNewer : kOriginal)(condition, mutex, SystemDeadline(deadline).get());
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* deadline) {
  WARPSIM_ORIGINAL(pthread_cond_clockwait);
  return kOriginal(condition, mutex, clock, SystemDeadline(deadline).get());
}

int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* deadline) noexcept {
  WARPSIM_ORIGINAL(pthread_mutex_timedlock);
  return kOriginal(mutex, SystemDeadline(deadline).get());
}

int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock, const timespec* deadline) noexcept {
  WARPSIM_ORIGINAL(pthread_mutex_clocklock);
  return kOriginal(mutex, clock, SystemDeadline(deadline).get());
}

int pthread_rwlock_timedrdlock(pthread_rwlock_t* lock, const timespec* deadline) noexcept {
  WARPSIM_ORIGINAL(pthread_rwlock_timedrdlock);
  return kOriginal(lock, SystemDeadline(deadline).get());
}

int pthread_rwlock_timedwrlock(pthread_rwlock_t* lock, const timespec* deadline) noexcept {
  WARPSIM_ORIGINAL(pthread_rwlock_timedwrlock);
  return kOriginal(lock, SystemDeadline(deadline).get());
}

int pthread_rwlock_clockrdlock(pthread_rwlock_t* lock, clockid_t clock, const timespec* deadline) noexcept {
  WARPSIM_ORIGINAL(pthread_rwlock_clockrdlock);
  return kOriginal(lock, clock, SystemDeadline(deadline).get());
}

int pthread_rwlock_clockwrlock(pthread_rwlock_t* lock, clockid_t clock, const timespec* deadline) noexcept {
  WARPSIM_ORIGINAL(pthread_rwlock_clockwrlock);
  return kOriginal(lock, clock, SystemDeadline(deadline).get());
}

int sem_timedwait(sem_t* semaphore, const timespec* deadline) {
  WARPSIM_ORIGINAL(sem_timedwait);
  return kOriginal(semaphore, SystemDeadline(deadline).get());
}

int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* deadline) {
  WARPSIM_ORIGINAL(sem_clockwait);
  return kOriginal(semaphore, clock, SystemDeadline(deadline).get());
}

// std::future and Rust's library wait this way.
long syscall(long number, ...) noexcept {
  WARPSIM_ORIGINAL(syscall);
  std::array<long, 6> words{};
  va_list arguments;
  va_start(arguments, number);
  for (long& word : words) word = va_arg(arguments, long);
  va_end(arguments);
  const bool has_deadline = number == SYS_futex && (static_cast<int>(words[1]) & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET;
  const SystemDeadline deadline(has_deadline ? reinterpret_cast<const timespec*>(words[3]) : nullptr);
  if (has_deadline) words[3] = reinterpret_cast<long>(deadline.get());
  return kOriginal(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
}
#pragma GCC visibility pop

}  // namespace warpsim::clocks
