// The little of TBB that the engine uses, on plain threads, for tools/check-threads. ThreadSanitizer cannot see the
// synchronisation inside an uninstrumented libtbb, and suppressing the false reports would hide the true ones.
#pragma once

#include <cstddef>
#include <thread>
#include <vector>

namespace tbb {

inline thread_local int arena_threads = 1, thread_index = 0;

namespace info {
inline int default_concurrency() { return 4; }
}  // namespace info

namespace this_task_arena {
inline int current_thread_index() { return thread_index; }
}  // namespace this_task_arena

class task_arena {
 public:
  explicit task_arena(int threads) : threads_(threads) {}

  template <typename Work>
  void execute(const Work& work) {
    arena_threads = threads_;
    work();
  }

 private:
  int threads_;
};

// Neighbouring indices always go to different threads, and nothing orders them but the start and the end.
template <typename Task>
void parallel_for(std::size_t first, std::size_t end, const Task& task) {
  std::vector<std::jthread> threads;
  for (int thread = 0; thread < arena_threads; ++thread) {
    threads.emplace_back([&, thread, step = arena_threads] {
      thread_index = thread;
      for (std::size_t index = first + thread; index < end; index += step) task(index);
    });
  }
}

}  // namespace tbb
