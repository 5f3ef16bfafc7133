// A program's clocks stand still while it is in a CUDA call, and then move on by the time that the call was simulated
// to take. So they show what they would on a card, and nothing of the simulator's own time.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <ctime>

// For the stand-in runtime, which lets one thread in at a time.
extern "C" {
// `lost_ns` is how long other processes have had the thread's core since its last call. The clocks go back by as much
// of that as the thread has not seen, which is returned.
std::int64_t warpsim_stop_clocks(std::int64_t lost_ns);
// `cpu_ns` is what the thread has really used since they stopped.
void warpsim_start_clocks(std::int64_t simulated_ns, std::int64_t cpu_ns);
}

namespace warpsim::clocks {

constexpr std::int64_t kSecondNs = 1'000'000'000;

inline std::int64_t nanoseconds_of(const timespec& time) { return time.tv_sec * kSecondNs + time.tv_nsec; }

inline timespec shifted(const timespec& time, std::int64_t by_ns) {
  const std::int64_t rest_ns = time.tv_nsec + by_ns % kSecondNs + kSecondNs;
  return {time.tv_sec + by_ns / kSecondNs + rest_ns / kSecondNs - 1, rest_ns % kSecondNs};
}

// How far that clock is ahead of the system's, for the calling thread and at this moment.
[[gnu::visibility("hidden")]] std::int64_t lead_ns(clockid_t clock);

}  // namespace warpsim::clocks

// The C library's own function, within the one that takes its place.
#define WARPSIM_ORIGINAL(function) \
  static auto* const kOriginal = reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))
