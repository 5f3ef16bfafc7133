// The part of the program that the user chose to capture. The script passes its options in the environment.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace warpsim::capturing {

class Choice {
 public:
  Choice();

  void set_profiling(bool is_on) { is_profiling_ = is_on; }
  // Whether the program is between the profiler's calls and in the range, as far as those were asked for.
  [[nodiscard]] bool is_in_part() const;
  // Counts a launch in that part. A graph is chosen if any of its kernels is.
  bool chooses(const std::string& kernel);
  // With some launches left out, only the copies after a chosen one are wanted.
  [[nodiscard]] bool wants_copies() const { return is_in_part() && chose_latest_; }

 private:
  [[nodiscard]] bool matches_name(const std::string& kernel) const;

  bool needs_profiling_, is_profiling_ = false;
  std::string range_;
  std::vector<std::string> kernels_;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> launches_;  // first and last
  std::uint64_t counted_ = 0;
  bool chose_latest_ = true;
};

}  // namespace warpsim::capturing
