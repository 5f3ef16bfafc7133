// Things to do at given simulated times. Those of one time are done in the order of adding.
#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <map>

namespace warpsim {

class Agenda {
 public:
  void at(double time_ns, std::function<void()> action) { actions_.emplace(time_ns, std::move(action)); }

  [[nodiscard]] bool empty() const { return actions_.empty(); }
  [[nodiscard]] double next_ns() const {
    return empty() ? std::numeric_limits<double>::infinity() : actions_.begin()->first;
  }
  [[nodiscard]] double now_ns() const { return now_ns_; }

  void do_next() {
    const auto entry = actions_.extract(actions_.begin());
    now_ns_ = std::max(now_ns_, entry.key());
    entry.mapped()();
  }

 private:
  std::multimap<double, std::function<void()>> actions_;
  double now_ns_ = 0;
};

}  // namespace warpsim
