// Compiles a function once for each width of vector that a host may have, and picks among them at run time.
#pragma once

#include <cstdint>

namespace warpsim::exec {

enum class HostVectors : std::uint8_t { baseline, avx2, avx512 };

// The widest that this processor and its operating system support.
HostVectors host_vectors();

// Each copy has all of kFunction inlined, for the compiler to vectorise. As they share one source, and nothing is
// contracted or reassociated, they give the same bits.
template <auto kFunction>
struct VectorCopies;

template <typename... Arguments, void (*kFunction)(Arguments...)>
struct VectorCopies<kFunction> {
  [[gnu::flatten]] static void baseline(Arguments... arguments) { kFunction(arguments...); }
#if defined(__x86_64__)
  [[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2")]] static void avx2(Arguments... arguments) {
    kFunction(arguments...);
  }
  [[gnu::flatten, gnu::target("avx512f,avx512vl,avx512dq,avx512bw,fma,bmi,bmi2")]] static void avx512(
      Arguments... arguments) {
    kFunction(arguments...);
  }
#endif
};

template <auto kFunction>
auto vectorised() {
#if defined(__x86_64__)
  const HostVectors vectors = host_vectors();
  if (vectors == HostVectors::avx512) return &VectorCopies<kFunction>::avx512;
  if (vectors == HostVectors::avx2) return &VectorCopies<kFunction>::avx2;
#endif
  return &VectorCopies<kFunction>::baseline;
}

}  // namespace warpsim::exec
