// The host threads of one engine.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

namespace warpsim {

class Workers {
 public:
  using Task = std::function<void(std::size_t index, unsigned thread)>;

  // 0 for as many as the host has.
  explicit Workers(unsigned threads);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  [[nodiscard]] unsigned threads() const { return threads_; }
  // Runs the task for each index, on several threads if `worth_sharing`. If tasks throw, the exception of the lowest
  // index comes out, as it would on one thread.
  void for_each(std::size_t count, bool worth_sharing, const Task& task);
  // Wall time spent in calls that were worth sharing, whatever the number of threads, since this was last called.
  double take_shared_seconds() { return std::exchange(shared_seconds_, 0); }

 private:
  struct Pool;
  void share(std::size_t count, const Task& task);

  unsigned threads_;
  double shared_seconds_ = 0;
  std::unique_ptr<Pool> pool_;
};

}  // namespace warpsim
