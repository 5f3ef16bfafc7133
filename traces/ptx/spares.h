// Objects that a thread has finished with, kept for its next block: the last one given back is still in the host's
// cache, and its buffers have room already. Nothing of an object's earlier use may show after it is taken again.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace warpsim::ptx {

template <typename T>
class Spares {
 public:
  static std::unique_ptr<T> take() {
    std::vector<std::unique_ptr<T>>& kept = of_this_thread();
    if (kept.empty()) return std::make_unique<T>();
    std::unique_ptr<T> spare = std::move(kept.back());
    kept.pop_back();
    return spare;
  }

  static void give_back(std::unique_ptr<T> spare) {
    std::vector<std::unique_ptr<T>>& kept = of_this_thread();
    if (kept.size() < kMost) kept.push_back(std::move(spare));
  }

 private:
  static constexpr std::size_t kMost = 64;

  static std::vector<std::unique_ptr<T>>& of_this_thread() {
    thread_local std::vector<std::unique_ptr<T>> kept;
    return kept;
  }
};

}  // namespace warpsim::ptx
