// Notices that a warp has come back to a state that it was in before.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace warpsim::exec {

// `bytes` is a multiple of 4 long.
std::uint64_t digest_of(std::span<const std::byte> bytes, std::uint64_t seed);

// Brent's method: each sample is compared with one that is kept for twice as long each time.
class RepetitionDetector {
 public:
  bool sample(std::uint64_t digest) {
    repeating_ = samples_ != 0 && (digest == kept_ || (repeating_ && samples_ - last_match_ <= period_));
    if (samples_ != 0 && digest == kept_) {
      period_ = samples_ - last_match_;
      last_match_ = samples_;
    } else if (!repeating_ && samples_ >= 2 * last_match_) {
      kept_ = digest;
      last_match_ = samples_;
    }
    ++samples_;
    return repeating_;
  }
  [[nodiscard]] bool repeating() const { return repeating_; }
  [[nodiscard]] std::uint64_t samples() const { return samples_; }

 private:
  std::uint64_t kept_ = 0;
  std::uint64_t samples_ = 0, last_match_ = 0, period_ = 0;
  bool repeating_ = false;
};

}  // namespace warpsim::exec
