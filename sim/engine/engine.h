// One simulated GPU in time: it takes launches and advances until they finish.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <vector>

#include "models/sm/sm_observer.h"
#include "sim/engine/launch_result.h"

namespace warpsim {

struct EngineProgress {
  std::uint64_t blocks_done = 0, blocks_total = 0;  // of the launches under way
  Cycle cycles = 0;                                 // of the oldest of them
};

struct DramTraceEntry {
  Cycle cycle;
  Address address;       // of a line
  std::uint8_t sectors;  // a bit for each 32 bytes of it
  bool writes;
};

struct EngineOptions {
  unsigned threads = 0;  // 0 for all
  bool cold = false;     // empty the caches before each launch that finds the GPU idle
  Cycle max_cycles = 0;  // per launch; 0 for no limit
  // Called between windows, some tens of times a second. What it throws leaves `advance`.
  std::function<void(const EngineProgress&)> on_progress{};
  std::map<unsigned, SmObserver*> observers{};  // by SM; they must outlive the engine
  double* parallel_seconds = nullptr;           // gains the wall time of the work that threads can share
  bool counts_by_unit = false;                  // fills LaunchResult::units
  // Gets every request as it enters a DRAM controller, in order of time, on the thread that calls `advance`.
  std::function<void(const DramTraceEntry&)> on_dram_request{};
};

enum class WriteOrigin : std::uint8_t { host, device };

struct AddressRange {
  Address first = 0;
  std::uint64_t bytes = 0;
};

struct Submission {
  double start_ns = 0;  // when the GPU's front end gets the launch; a time already past means now
  std::uint32_t address_space = 0;
  int priority = 0;                                               // blocks of a lower number are dispatched first
  std::uint32_t first_sm = 0;                                     // the SMs that it may use
  std::uint32_t sms = std::numeric_limits<std::uint32_t>::max();  //
  bool keeps_caches = false;                                      // even if the engine is `cold`
  // Memory that launches which are not simulated have used, so that the shared TLB has its pages.
  std::vector<AddressRange> used_before{};
};

class Engine {
 public:
  // Throws InputError if the config is impossible.
  Engine(const Config& config, EngineOptions options);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  // Launches that are submitted together run together, as resources allow; ordering them is the caller's job.
  // Throws InputError if a card would refuse the launch (judge_launch) or lacks a unit that it uses (missing_unit).
  LaunchId submit(std::shared_ptr<KernelSource> source, const Submission& submission);

  // Advances until at least one launch has finished or `until_ns` has passed, and returns those that finished.
  // A KernelFault abandons every launch under way. It also returns after `most_windows`, which changes no result.
  std::vector<LaunchResult> advance(double until_ns = std::numeric_limits<double>::infinity(),
                                    std::uint64_t most_windows = std::numeric_limits<std::uint64_t>::max());

  [[nodiscard]] bool busy() const;
  [[nodiscard]] double now_ns() const;

  // A copy from the host, or a memset or copy on the device. It leaves data in L2 and fills no TLB.
  void host_write(std::uint32_t address_space, Address address, std::uint64_t bytes,
                  WriteOrigin origin = WriteOrigin::host);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// What a kernel needs that the GPU has no unit for, such as "TF32 tensor cores (line 41: mma.sync...)"; or "".
std::string missing_unit(const Config& config, const KernelSource& source);

}  // namespace warpsim
