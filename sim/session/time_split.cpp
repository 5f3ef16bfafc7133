#include "sim/session/time_split.h"

#include <algorithm>

namespace warpsim {

void ActivityLog::add(Kind kind, double start_ns, double end_ns) {
  (kind == Kind::kernel ? kernels_ : copies_).push_back({start_ns, end_ns});
}

double ActivityLog::covered(std::vector<Span> spans) {
  std::ranges::sort(spans, {}, &Span::start_ns);
  double sum = 0;
  double reached = 0;
  for (const Span& span : spans) {
    sum += std::max(0.0, span.end_ns - std::max(reached, span.start_ns));
    reached = std::max(reached, span.end_ns);
  }
  return sum;
}

TimeSplit ActivityLog::split(double total_ns) const {
  std::vector<Span> both = kernels_;
  both.insert(both.end(), copies_.begin(), copies_.end());
  TimeSplit time{.total_ns = total_ns, .kernel_ns = covered(kernels_), .copy_ns = covered(copies_)};
  constexpr double kRoundingNs = 1e-3;
  const double overlap = time.kernel_ns + time.copy_ns - covered(std::move(both));
  time.overlap_ns = overlap > kRoundingNs ? overlap : 0;
  return time;
}

}  // namespace warpsim
