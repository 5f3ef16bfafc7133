#include "traces/exec/arithmetic/host_vectors.h"

#include <algorithm>
#include <utility>

namespace warpsim::exec {
namespace {

thread_local HostVectors widest_allowed = HostVectors::avx512;
thread_local bool rows_are_wide = false;

HostVectors widest_supported() {
#if defined(__x86_64__)
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2")) {
    return HostVectors::baseline;
  }
  const bool has_avx512 =
      __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return has_avx512 ? HostVectors::avx512 : HostVectors::avx2;
#else
  return HostVectors::baseline;
#endif
}

// Ice Lake, Zen 4 and later, which are the ones with this extension.
bool keeps_its_clock() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx512vbmi2") != 0;
#else
  return true;
#endif
}

}  // namespace

HostVectors host_vectors() { return std::min(widest_supported(), widest_allowed); }

HostVectors row_vectors() {
  return rows_are_wide || keeps_its_clock() ? host_vectors() : std::min(host_vectors(), HostVectors::avx2);
}

WideRows::WideRows() : before_(std::exchange(rows_are_wide, true)) {}
WideRows::~WideRows() { rows_are_wide = before_; }

HostVectorLimit::HostVectorLimit(HostVectors widest) : before_(std::exchange(widest_allowed, widest)) {}
HostVectorLimit::~HostVectorLimit() { widest_allowed = before_; }

}  // namespace warpsim::exec
