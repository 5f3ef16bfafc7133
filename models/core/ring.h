// The times at which the places of a queue come free, which are taken in turn.
#pragma once

#include <memory>

#include "models/core/host_cache.h"
#include "traces/stream/basics.h"

namespace warpsim {

class Ring {
 public:
  Ring() = default;
  // With room to prefetch past the end.
  explicit Ring(std::size_t places)
      : first_(std::make_unique<Cycle[]>(places + kHostLineBytes / sizeof(Cycle))), end_(next_ + places) {}

  [[nodiscard]] Cycle free_at() const { return *next_; }
  // The next place is taken until then.
  void take(Cycle until) {
    *next_ = until;
    next_ = after(next_);
  }

  [[nodiscard]] Cycle* next() const { return next_; }
  [[nodiscard]] Cycle* after(Cycle* place) const {
    Cycle* const first = first_.get();
    return ++place == end_ ? first : place;
  }
  [[nodiscard]] std::size_t places_from(const Cycle* place) const { return static_cast<std::size_t>(end_ - place); }
  [[nodiscard]] std::size_t places() const { return places_from(first_.get()); }

 private:
  std::unique_ptr<Cycle[]> first_;
  Cycle *next_ = first_.get(), *end_ = nullptr;
};

}  // namespace warpsim
