#include "sim/engine/workers.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <mutex>

namespace warpsim {

struct Workers::Pool {
  tbb::task_arena arena;
};

Workers::Workers(unsigned threads) : threads_(threads) {
  if (threads_ == 1) return;
  const auto available = static_cast<unsigned>(tbb::info::default_concurrency());
  threads_ = threads == 0 ? available : std::min(threads, available);
}

Workers::~Workers() = default;

void Workers::for_each(std::size_t count, bool worth_sharing, const Task& task) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = worth_sharing ? Clock::now() : Clock::time_point();
  if (worth_sharing && threads_ > 1 && count > 1) {
    share(count, task);
  } else {
    for (std::size_t index = 0; index < count; ++index) task(index, 0);
  }
  if (worth_sharing) shared_seconds_ += std::chrono::duration<double>(Clock::now() - start).count();
}

void Workers::share(std::size_t count, const Task& task) {
  if (!pool_) pool_ = std::make_unique<Pool>(Pool{tbb::task_arena(static_cast<int>(threads_))});
  std::mutex mutex;
  std::size_t failed = count;
  std::exception_ptr failure;
  const auto run = [&](std::size_t index) {
    try {
      task(index, static_cast<unsigned>(tbb::this_task_arena::current_thread_index()));
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (index < failed) failure = std::current_exception();
      failed = std::min(failed, index);
    }
  };
  pool_->arena.execute([&] { tbb::parallel_for(std::size_t{0}, count, run); });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace warpsim
