// Compiles a function once for each width of vector that a host may have, and picks among them at run time.
#pragma once

#include <cstdint>
#include <type_traits>

namespace warpsim::exec {

enum class HostVectors : std::uint8_t { baseline, avx2, avx512 };

// The widest that this processor and its operating system support.
HostVectors host_vectors();

// While it lives, this thread takes the host to have nothing wider.
class HostVectorLimit {
 public:
  explicit HostVectorLimit(HostVectors widest);
  HostVectorLimit(const HostVectorLimit&) = delete;
  HostVectorLimit& operator=(const HostVectorLimit&) = delete;
  ~HostVectorLimit();

 private:
  HostVectors before_;
};

// While it lives, the handlers that this thread picks may use 512-bit vectors even on a processor that lowers its clock
// for milliseconds after such an instruction. That costs the timing model more than the executor gains.
class WideRows {
 public:
  WideRows();
  WideRows(const WideRows&) = delete;
  WideRows& operator=(const WideRows&) = delete;
  ~WideRows();

 private:
  bool before_;
};
// The widest that handlers may use.
HostVectors row_vectors();

// The best of a function's copies that `vectors` allows. The wider two are null if they were not compiled.
template <typename Function>
Function* widest_copy(HostVectors vectors, Function* baseline, std::type_identity_t<Function>* avx2,
                      std::type_identity_t<Function>* avx512) {
  if (vectors == HostVectors::avx512 && avx512 != nullptr) return avx512;
  return vectors != HostVectors::baseline && avx2 != nullptr ? avx2 : baseline;
}

// The same for a function that Highway compiled. Highway's own dispatch needs its shared library, which spends
// milliseconds measuring a timer whenever it is loaded.
#define WARPSIM_WIDEST_COPY(vectors, function) \
  widest_copy(vectors, &HWY_STATIC_DISPATCH(function), HWY_CHOOSE_AVX2(function), HWY_CHOOSE_AVX3(function))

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
  [[gnu::flatten, gnu::target("avx2,fma,bmi,bmi2,avx512f,avx512vl,avx512dq,avx512bw")]] static void avx512(
      Arguments... arguments) {
    kFunction(arguments...);
  }
#endif
};

// Only the commonest are worth a third copy.
template <auto kFunction, HostVectors kWidest = HostVectors::avx2>
auto vectorised() {
#if defined(__x86_64__)
  using Copies = VectorCopies<kFunction>;
  if constexpr (kWidest == HostVectors::avx512) {
    return widest_copy(row_vectors(), &Copies::baseline, &Copies::avx2, &Copies::avx512);
  } else {
    return widest_copy(row_vectors(), &Copies::baseline, &Copies::avx2, nullptr);
  }
#else
  return &VectorCopies<kFunction>::baseline;
#endif
}

}  // namespace warpsim::exec
