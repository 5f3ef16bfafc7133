#include "tools/capture/samples.h"

#include <algorithm>
#include <set>

namespace warpsim::capturing {
namespace {

constexpr std::uint64_t kSampleBytes = 128, kFarthestSample = 64 << 20;
constexpr std::size_t kMostRead = 160, kMostKept = 48;

}  // namespace

// A buffer's length is not known either, so the distances grow.
std::vector<wcap::Sample> choose_samples(std::span<const Address> pointers, const Allocations& allocations) {
  std::vector<wcap::Sample> samples;
  std::set<Address> taken;
  for (std::uint64_t steps = 0; steps * kSampleBytes < kFarthestSample; steps = steps * 5 / 2 + 1) {
    for (const Address pointer : pointers) {
      const Address address = (pointer & ~Address{7}) + steps * kSampleBytes;
      const std::uint64_t bytes = std::min(allocations.readable_from(address), kSampleBytes);
      const bool is_same_buffer = allocations.readable_from(pointer) > address - std::min(address, pointer);
      if (bytes == 0 || !is_same_buffer || samples.size() == kMostRead || !taken.insert(address).second) continue;
      samples.push_back({address, read_device(address, bytes)});
    }
  }
  return samples;
}

// One that did not change is worth keeping too: a step often writes what the step before it left there.
void finish_samples(std::vector<wcap::Sample>& samples) {
  for (wcap::Sample& sample : samples) {
    std::string after = read_device(sample.address, sample.bytes.size());
    sample.changed = after != sample.bytes;
    sample.bytes = std::move(after);
  }
  std::ranges::stable_partition(samples, &wcap::Sample::changed);
  samples.resize(std::min(samples.size(), kMostKept));
}

}  // namespace warpsim::capturing
