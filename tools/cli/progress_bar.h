// One line of progress on standard error, when that is a terminal.
#pragma once

#include <chrono>
#include <string_view>

namespace warpsim::cli {

class ProgressBar {
 public:
  explicit ProgressBar(bool wanted);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  // Whether it is time to draw again, so callers can skip making the text.
  [[nodiscard]] bool due() const;
  // `fraction` is 0 to 1. The time left follows from the time since `restart`.
  void show(double fraction, std::string_view text);
  void restart();
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  bool enabled_;
  bool visible_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_ = start_;
};

}  // namespace warpsim::cli
