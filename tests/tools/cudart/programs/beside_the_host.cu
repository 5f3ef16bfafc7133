// Scenarios about the host's clocks, and about work of the GPU that the host watches without a CUDA call.
#include <semaphore.h>
#include <sys/time.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <future>
#include <thread>

#include "scenarios.cuh"

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

__global__ void nap(int microseconds) {
  for (int slept = 0; slept < microseconds; slept += 500) __nanosleep(500000);
}
__global__ void churn(int* values) {
  for (int round = 0; round < 300; ++round) atomicAdd(values + threadIdx.x, round);
}
__global__ void answer(volatile int* box, int rounds) {
  for (int round = 1; round <= rounds; ++round) {
    while (box[0] != round) continue;
    box[1] = round;
  }
}
__global__ void set(int* value, int to) { *value = to; }

static double milliseconds_since(Steady::time_point start) {
  return std::chrono::duration<double, std::milli>(Steady::now() - start).count();
}

static void work_for(Steady::duration time) {
  for (const auto end = Steady::now() + time; Steady::now() < end;) continue;
}

template <typename Work>
static float by_events(Work work) {
  cudaEvent_t start, stop;
  float milliseconds = 0;
  cudaEventCreate(&start), cudaEventCreate(&stop);
  cudaEventRecord(start);
  work();
  cudaEventRecord(stop), cudaEventSynchronize(stop);
  cudaEventElapsedTime(&milliseconds, start, stop);
  return milliseconds;
}

static volatile int* mapped_box() {
  int* box = nullptr;
  cudaHostAlloc(&box, 8, cudaHostAllocMapped);
  box[0] = box[1] = 0;
  return box;
}

SCENARIO(clocks_show_simulated_waits) {
  timeval before, after;
  const auto start = Steady::now();
  const clock_t ticks = clock();
  gettimeofday(&before, nullptr);
  const float gpu = by_events([] { nap<<<1, 1>>>(500000); });
  gettimeofday(&after, nullptr);
  const auto agrees = [&](double host) { return host > gpu - 0.01 && host < gpu + 100; };
  EXPECT(gpu > 400);
  EXPECT(agrees(milliseconds_since(start)));
  EXPECT(agrees(1e3 * (clock() - ticks) / CLOCKS_PER_SEC));
  EXPECT(agrees(1e3 * (after.tv_sec - before.tv_sec) + 1e-3 * (after.tv_usec - before.tv_usec)));
}

// The best of three, since the machine may be busy.
SCENARIO(clocks_leave_out_the_simulator) {
  int* values = device_zeros(256);
  double excess = 1e9;
  for (int round = 0; round < 3; ++round) {
    const auto start = Steady::now();
    const float gpu = by_events([&] { churn<<<64, 256>>>(values); });
    excess = std::min(excess, milliseconds_since(start) - gpu);
  }
  EXPECT(excess > 0 && excess < 1);
}

SCENARIO(host_work_overlaps_a_kernel) {
  const auto start = Steady::now();
  const float both = by_events([] { nap<<<1, 1>>>(400000), work_for(200ms); });
  const float alone = by_events([] { nap<<<1, 1>>>(400000); });
  EXPECT(both < alone + 1);
  EXPECT(milliseconds_since(start) < 2 * alone + 150);
}

SCENARIO(events_see_host_work) {
  EXPECT(by_events([] { nap<<<1, 1>>>(0), work_for(20ms), nap<<<1, 1>>>(0); }) >= 19.9f);
  EXPECT(by_events([] { std::this_thread::sleep_for(20ms); }) >= 19.9f);
  EXPECT(by_events([] {
           cudaLaunchHostFunc(
               nullptr, [](void*) { work_for(20ms); }, nullptr);
         }) >= 19.9f);
  nap<<<1, 1>>>(1000);
  std::this_thread::sleep_for(20ms);
  EXPECT(cudaStreamQuery(nullptr) == cudaSuccess);
}

// Once with the program's clocks far ahead of the system's, and once behind them.
SCENARIO(timed_waits_last_as_long_as_asked) {
  int* values = device_zeros(256);
  for (int round = 0; round < 2; ++round) {
    round == 0 ? churn<<<64, 256>>>(values) : nap<<<1, 1>>>(3000000);
    cudaDeviceSynchronize();
    const auto start = Steady::now();
    std::mutex mutex;
    std::unique_lock<std::mutex> lock(mutex);
    std::condition_variable().wait_for(lock, 20ms);
    std::promise<int> promise;
    promise.get_future().wait_for(20ms);
    timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline = {deadline.tv_sec + (deadline.tv_nsec + 20000000) / 1000000000,
                (deadline.tv_nsec + 20000000) % 1000000000};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, nullptr);
    EXPECT(milliseconds_since(start) > 59 && milliseconds_since(start) < 1000);
  }
}

SCENARIO(flags_pass_both_ways) {
  volatile int* box = mapped_box();
  answer<<<1, 1>>>(box, 20);
  for (int round = 1; round <= 20; ++round) {
    box[0] = round;
    while (box[1] != round) continue;
  }
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
}

SCENARIO(flags_on_a_registered_stack) {
  volatile int box[2] = {};
  cudaHostRegister(const_cast<int*>(box), sizeof box, cudaHostRegisterMapped);
  answer<<<1, 1>>>(box, 3);
  for (int round = 1; round <= 3; ++round) {
    box[0] = round;
    while (box[1] != round) continue;
  }
  EXPECT(cudaHostUnregister(const_cast<int*>(box)) == cudaSuccess);
}

SCENARIO(flags_from_a_second_thread) {
  volatile int* box = mapped_box();
  answer<<<1, 1>>>(box, 1);
  std::thread opener([&] { work_for(50ms), box[0] = 1; });
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
  opener.join();
  EXPECT(box[1] == 1);
}

SCENARIO(flags_after_further_calls) {
  volatile int* box = mapped_box();
  answer<<<1, 1>>>(box, 1);
  std::this_thread::sleep_for(100ms);
  EXPECT(cudaStreamQuery(nullptr) == cudaErrorNotReady);
  box[0] = 1;
  EXPECT(cudaDeviceSynchronize() == cudaSuccess && box[1] == 1);
}

SCENARIO(flags_set_by_a_callback) {
  std::promise<void> done;
  nap<<<1, 1>>>(0);
  cudaLaunchHostFunc(
      nullptr, [](void* promise) { static_cast<std::promise<void>*>(promise)->set_value(); }, &done);
  done.get_future().wait();
}

SCENARIO(never_released) {
  answer<<<1, 1>>>(mapped_box(), 1);
  cudaDeviceSynchronize();
}

// The GPU runs ahead during a pause of $PAUSE milliseconds.
SCENARIO(repeatable) {
  int* values = device_zeros(256);
  set<<<1, 1>>>(const_cast<int*>(mapped_box()), 1);
  churn<<<2, 256>>>(values);
  std::this_thread::sleep_for(std::chrono::milliseconds(std::atoi(std::getenv("PAUSE"))));
  churn<<<2, 256>>>(values);
  cudaDeviceSynchronize();
  std::printf("%a\n", by_events([&] { churn<<<2, 256>>>(values), churn<<<2, 256>>>(values); }));
}

int main(int argc, char** argv) { return run_scenario(argc, argv); }
