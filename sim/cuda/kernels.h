// A program's kernels: their attributes, their occupancy and their launches.
#pragma once

#include <array>

#include "sim/cuda/devices.h"
#include "sim/cuda/modules.h"
#include "sim/cuda/refused_launches.h"
#include "sim/cuda/streams.h"
#include "traces/exec/launch.h"

namespace warpsim::cudart {

class Kernels {
 public:
  // `options` are given to every launch.
  Kernels(Client& client, Modules& modules, Streams& streams, RefusedLaunches& refused, exec::LaunchOptions options)
      : client_(client), modules_(modules), streams_(streams), refused_(refused), options_(std::move(options)) {}

  Answer serve(const Call<FindKernel>& call);
  Answer serve(const Call<DescribeKernel>& call);
  Answer serve(const Call<ConfigureKernel>& call);
  Answer serve(const Call<Launch>& call);
  Answer serve(const Call<AskOccupancy>& call);
  Answer serve(const Call<AccessLimit>& call);

  // From now on a kernel faults in another GPU's memory, unless it was given access.
  void guard_peers(const Devices& devices) { devices_ = &devices; }
  // Limits, and the attributes of kernels, get their first values.
  void reset(unsigned gpu);

 private:
  struct Settings {
    std::optional<std::uint32_t> max_dynamic_shared{}, carveout_percent{};
    bool large_clusters = false;
    std::optional<Dim3> cluster{};
  };
  struct Kernel {
    Handle module = 0;
    std::string name;
    std::array<Settings, kMaxGpus> settings{};
  };
  // A kernel on one GPU, set up for one launch or question.
  struct Prepared {
    KernelCommand command;
    LaunchShape shape;  // with its registers
    Settings settings;
    std::optional<Dim3> cluster;  // as the launch, an attribute or the kernel names it
    std::uint32_t max_dynamic_shared = 0;
  };

  Prepared prepare(const LaunchConfig& config, unsigned gpu, Bytes parameters = {});
  void check(const Prepared& launch) const;
  [[nodiscard]] unsigned largest_cluster(const Settings& settings) const;
  [[nodiscard]] unsigned max_threads(const Prepared& kernel) const;

  Client& client_;
  Modules& modules_;
  Streams& streams_;
  RefusedLaunches& refused_;
  exec::LaunchOptions options_;
  const Devices* devices_ = nullptr;
  HandleTable<Kernel> kernels_{1, Status::invalid_device_function};
  std::map<int, std::uint64_t> other_limits_;
  std::array<std::uint64_t, kMaxGpus> launched_{};
};

}  // namespace warpsim::cudart
