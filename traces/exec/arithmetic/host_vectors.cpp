#include "traces/exec/arithmetic/host_vectors.h"

#include <hwy/targets.h>

namespace warpsim::exec {

// Highway's choice, not the processor's own word, so that hwy::DisableTargets reaches these handlers too.
HostVectors host_vectors() {
  hwy::ChosenTarget& chosen = hwy::GetChosenTarget();
  static thread_local std::int64_t targets = 0;  // asking the processor takes microseconds in a virtual machine
  if (targets == 0 || !chosen.IsInitialized()) {
    targets = hwy::SupportedTargets();
    chosen.Update(targets);
  }
  if ((targets & HWY_AVX3) != 0) return HostVectors::avx512;
  return (targets & HWY_AVX2) != 0 ? HostVectors::avx2 : HostVectors::baseline;
}

}  // namespace warpsim::exec
