#include "models/device/copy_engines.h"

#include <algorithm>
#include <array>

namespace warpsim {
namespace {

Param<double> nanoseconds(std::string_view key, double fallback, std::string_view doc) {
  return Param<double>{{.key = key, .fallback = fallback, .max = 1e9, .unit = Unit::nanoseconds, .doc = doc}};
}

Param<double> rate(std::string_view key, double fallback, double least, std::string_view doc) {
  return Param<double>{
      {.key = key, .fallback = fallback, .min = least, .max = 1e5, .unit = Unit::gigabytes_per_second, .doc = doc}};
}

const Param<unsigned> kGeneration{
    {.key = "pcie.generation", .fallback = 3, .min = 1, .max = 6, .doc = "Generation of the link to the host."}};
const Param<unsigned> kLanes{
    {.key = "pcie.lanes", .fallback = 16, .min = 1, .max = 32, .power_of_two = true, .doc = "Width of that link."}};
const Param<double> kEfficiency{
    {.key = "pcie.efficiency",
     .fallback = 0.82,
     .min = 0.01,
     .max = 1,
     .doc = "Share of the link's rate that is left after packet headers and flow control."}};
const auto kPageableRead =
    rate("host.pageable_read_gbs", 10, 0.01, "Rate at which the driver copies pageable memory into its pinned buffer.");
const auto kPageableWrite =
    rate("host.pageable_write_gbs", 10, 0.01, "Rate at which the driver copies its pinned buffer to pageable memory.");

const Param<unsigned> kEngines{{.key = "copy.engines",
                                .fallback = 2,
                                .min = 1,
                                .max = 2,
                                .doc = "Copy engines on the link to the host; with one, the directions take turns."}};
const auto kSetup = nanoseconds("copy.setup_ns", 1000, "Time for which a copy holds its engine before data moves.");
const auto kLatency = nanoseconds("copy.latency_ns", 2000, "From a copy's last byte leaving until its stream goes on.");
const auto kLocalLatency = nanoseconds("copy.local_latency_ns", 2000, "Fixed cost of a copy or memset within a GPU.");
const Param<double> kLocalEfficiency{{.key = "copy.local_efficiency",
                                      .fallback = 0.85,
                                      .min = 0.01,
                                      .max = 1,
                                      .doc = "Share of dram.bandwidth_gbs that a copy or memset within a GPU gets."}};

const auto kLinkRate =
    rate("link.bandwidth_gbs", 0, 0, "Sustained rate, each way, of a GPU's link to its peers; with 0 they use PCIe.");
const auto kLinkLatency = nanoseconds("link.latency_ns", 2000, "As copy.latency_ns, for a copy between GPUs.");

double dram_peak_gbs(const Config& config) {
  const Value& peak = config.get("dram.bandwidth_gbs");
  return std::holds_alternative<double>(peak) ? std::get<double>(peak)
                                              : static_cast<double>(std::get<std::int64_t>(peak));
}

double transfer_ns(std::uint64_t bytes, double gbs) { return static_cast<double>(bytes) / gbs; }

}  // namespace

double pcie_peak_gbs(const Config& config) {
  // Gigabits a second on one lane: the transfer rate times the line code's yield.
  constexpr std::array kLaneGbits{2.5 * 8 / 10,     5.0 * 8 / 10,     8.0 * 128 / 130,
                                  16.0 * 128 / 130, 32.0 * 128 / 130, 64.0 * 242 / 256};
  return kLaneGbits.at(config[kGeneration] - 1) * config[kLanes] / 8;
}

CopyEngines::CopyEngines(const Config& config, unsigned gpus)
    : engines_(config[kEngines]),
      setup_ns_(config[kSetup]),
      latency_ns_(config[kLatency]),
      local_latency_ns_(config[kLocalLatency]),
      link_latency_ns_(config[kLinkLatency]),
      pcie_gbs_(pcie_peak_gbs(config) * config[kEfficiency]),
      link_gbs_(config[kLinkRate]),
      local_gbs_(dram_peak_gbs(config) * config[kLocalEfficiency]),
      pageable_read_gbs_(config[kPageableRead]),
      pageable_write_gbs_(config[kPageableWrite]),
      ports_(gpus) {}

double& CopyEngines::outbound(unsigned gpu) { return engines_ == 1 ? ports_[gpu].pcie_in : ports_[gpu].pcie_out; }

TimeSpan CopyEngines::over_pcie(double& port, std::uint64_t bytes, double host_gbs, double now_ns) const {
  const double start = std::max(now_ns, port);
  port = start + setup_ns_ + transfer_ns(bytes, std::min(pcie_gbs_, host_gbs));
  return {start, port + latency_ns_};
}

TimeSpan CopyEngines::to_device(unsigned gpu, std::uint64_t bytes, bool pinned, double now_ns) {
  return over_pcie(ports_[gpu].pcie_in, bytes, pinned ? pcie_gbs_ : pageable_read_gbs_, now_ns);
}

TimeSpan CopyEngines::to_host(unsigned gpu, std::uint64_t bytes, bool pinned, double now_ns) {
  return over_pcie(outbound(gpu), bytes, pinned ? pcie_gbs_ : pageable_write_gbs_, now_ns);
}

TimeSpan CopyEngines::to_peer(unsigned source, unsigned destination, std::uint64_t bytes, double now_ns) {
  const bool linked = link_gbs_ > 0;
  double& out = linked ? ports_[source].link_out : outbound(source);
  double& in = linked ? ports_[destination].link_in : ports_[destination].pcie_in;
  const double start = std::max({now_ns, out, in});
  out = in = start + setup_ns_ + transfer_ns(bytes, linked ? link_gbs_ : pcie_gbs_);
  return {start, out + link_latency_ns_};
}

TimeSpan CopyEngines::within_device(unsigned gpu, std::uint64_t traffic, double now_ns) {
  double& port = ports_[gpu].local;
  const double start = std::max(now_ns, port);
  port = start + transfer_ns(traffic, local_gbs_);
  return {start, port + local_latency_ns_};
}

TimeSpan CopyEngines::within_host(std::uint64_t bytes, double now_ns) const {
  return {now_ns, now_ns + transfer_ns(bytes, pageable_read_gbs_)};
}

}  // namespace warpsim
