// Where an application's simulated time went.
#pragma once

#include <cstdint>
#include <vector>

namespace warpsim {

// total = kernels + copies - overlap + idle.
struct TimeSplit {
  double total_ns = 0;
  double kernel_ns = 0;   // with at least one kernel running
  double copy_ns = 0;     // with at least one copy or memset under way
  double overlap_ns = 0;  // with both
  [[nodiscard]] double idle_ns() const { return total_ns - kernel_ns - copy_ns + overlap_ns; }
};

class ActivityLog {
 public:
  enum class Kind : std::uint8_t { kernel, copy };

  // Spans may come in any order.
  void add(Kind kind, double start_ns, double end_ns);
  [[nodiscard]] TimeSplit split(double total_ns) const;

 private:
  struct Span {
    double start_ns, end_ns;
  };
  static double covered(std::vector<Span> spans);

  std::vector<Span> kernels_, copies_;
};

}  // namespace warpsim
