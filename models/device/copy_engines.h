// The copy engines of a host's GPUs, and the links that they drive. Each takes one copy at a time, in order.
#pragma once

#include <cstdint>
#include <vector>

#include "models/core/config.h"

namespace warpsim {

struct TimeSpan {
  double start_ns = 0, end_ns = 0;
};

class CopyEngines {
 public:
  CopyEngines(const Config& config, unsigned gpus);

  // Each books a transfer that is ready at `now_ns`. Calls come in order of time.
  TimeSpan to_device(unsigned gpu, std::uint64_t bytes, bool pinned, double now_ns);
  TimeSpan to_host(unsigned gpu, std::uint64_t bytes, bool pinned, double now_ns);
  TimeSpan to_peer(unsigned source, unsigned destination, std::uint64_t bytes, double now_ns);
  // A copy or memset within one GPU; `traffic` counts the bytes read and those written.
  TimeSpan within_device(unsigned gpu, std::uint64_t traffic, double now_ns);
  [[nodiscard]] TimeSpan within_host(std::uint64_t bytes, double now_ns) const;

  [[nodiscard]] unsigned engines() const { return engines_; }

 private:
  // When each resource of a GPU is next free.
  struct Ports {
    double pcie_in = 0, pcie_out = 0, link_in = 0, link_out = 0, local = 0;
  };

  double& outbound(unsigned gpu);
  [[nodiscard]] TimeSpan over_pcie(double& port, double& opposite, std::uint64_t bytes, double gbs,
                                   double now_ns) const;

  unsigned engines_;
  double setup_ns_, read_latency_ns_, unstage_ns_, local_latency_ns_, link_latency_ns_;
  double pcie_gbs_, link_gbs_, local_gbs_, pageable_gbs_, uncached_gbs_;  // a GB/s is a byte a nanosecond
  double duplex_efficiency_;
  std::uint64_t host_cache_bytes_;
  std::vector<Ports> ports_;
};

// In one direction, after line coding and before packet headers.
double pcie_peak_gbs(const Config& config);

}  // namespace warpsim
