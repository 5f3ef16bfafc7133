#include "tools/cli/progress_bar.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <string>

namespace warpsim::cli {
namespace {

constexpr std::chrono::milliseconds kBetweenDraws{100};
constexpr std::size_t kBarWidth = 20, kUsualColumns = 80;

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : kUsualColumns;
}

std::string time_left(double elapsed, double fraction) {
  if (fraction <= 0) return "";
  const auto seconds = static_cast<long>(std::min(elapsed * (1 - fraction) / fraction, 1e7));
  if (seconds >= 3600) return fmt::format(", {} h {} min left", seconds / 3600, seconds / 60 % 60);
  return fmt::format(", {}:{:02} left", seconds / 60, seconds % 60);
}

}  // namespace

ProgressBar::ProgressBar(bool wanted) : enabled_(wanted && isatty(STDERR_FILENO) != 0) {}

bool ProgressBar::due() const { return enabled_ && Clock::now() - drawn_ >= kBetweenDraws; }

void ProgressBar::show(double fraction, std::string_view text) {
  if (!due()) return;
  drawn_ = Clock::now();
  fraction = std::clamp(fraction, 0.0, 1.0);
  const std::string bar(static_cast<std::size_t>(fraction * kBarWidth), '#');
  const std::string line = fmt::format("[{:<{}}] {:3.0f}% {}{}", bar, kBarWidth, fraction * 100, text,
                                       time_left(std::chrono::duration<double>(drawn_ - start_).count(), fraction));
  // The cursor goes back to the margin, so that what a program prints starts there.
  fmt::print(stderr, "\r{}\x1b[K\r", line.substr(0, terminal_columns() - 1));
  visible_ = true;
}

void ProgressBar::restart() { start_ = Clock::now(); }

void ProgressBar::clear() {
  if (visible_) static_cast<void>(std::fputs("\r\x1b[K", stderr));
  visible_ = false;
}

}  // namespace warpsim::cli
