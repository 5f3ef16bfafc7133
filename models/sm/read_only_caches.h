// The instruction and constant caches of an SM. Each has a small first level; they share the second.
#pragma once

#include <vector>

#include "models/memory/crossbar_port.h"

namespace warpsim {

// Each look-up returns when its data is there: no later than `now` on a hit, and kUnanswered + n while that
// depends on request n of this window.
class ReadOnlyCaches {
 public:
  static constexpr unsigned kCodeLineShift = 7;

  ReadOnlyCaches(const Config& config, CrossbarPort& port);

  Cycle instruction(Launch& launch, std::uint32_t pc, Cycle now, Counters& counters) {
    const Address line = (launch.code + pc) >> kCodeLineShift;
    const CodeLine& entry = code_[code_lines_.remainder(line)];
    return entry.line == line && entry.led_on ? entry.ready : fetch_code(launch, line, now, counters);
  }
  // Parameters are always in the second level, where the front end puts them.
  Cycle constant(Launch& launch, Address address, bool parameter, Cycle now, Counters& counters);

  void forget_constants();
  void forget_code();

 private:
  struct CodeLine {
    Address line = ~Address{0};
    Cycle ready = 0;
    bool led_on = false;  // the lines after it have been prefetched
  };

  Cycle fetch_code(Launch& launch, Address line, Cycle now, Counters& counters);
  Cycle load_code_line(Launch& launch, Address line, Cycle now, Counters& counters);
  Cycle second_level(Launch& launch, Address address, Cycle now, Counters& counters);

  CrossbarPort& port_;
  Divisor code_lines_;
  std::vector<CodeLine> code_;  // direct mapped
  unsigned prefetch_lines_;
  Address preloaded_code_, request_bytes_;
  Cycle code_latency_, constant_latency_;
  Ticks code_line_ticks_;
  Port code_port_;
  TagArray constants_, second_;
};

}  // namespace warpsim
