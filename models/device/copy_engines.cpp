#include "models/device/copy_engines.h"

#include <algorithm>
#include <array>

#include "models/device/host.h"
#include "models/memory/parameters.h"

namespace warpsim {
namespace {

Param<double> rate(std::string_view key, double fallback, double least, std::string_view doc) {
  return Param<double>{
      {.key = key, .fallback = fallback, .min = least, .max = 1e5, .unit = Unit::gigabytes_per_second, .doc = doc}};
}

Param<double> share(std::string_view key, double fallback, std::string_view doc) {
  return Param<double>{{.key = key, .fallback = fallback, .min = 0.01, .max = 1, .doc = doc}};
}

const Param<unsigned> kGeneration{
    {.key = "pcie.generation", .fallback = 3, .min = 1, .max = 6, .doc = "Generation of the link to the host."}};
const Param<unsigned> kLanes{{.key = "pcie.lanes",
                              .fallback = 16,
                              .min = 1,
                              .max = 32,
                              .power_of_two = true,
                              .doc = "Width of the link to the host."}};
const auto kEfficiency =
    share("pcie.efficiency", 0.82, "Share of the link's rate that is left after packet headers and flow control.");
const auto kDuplex =
    share("pcie.duplex_efficiency", 0.89, "Share of its rate that each direction keeps while both are in use.");

const auto kPageableRate = rate("host.pageable_gbs", 12, 0.01,
                                "Rate at which the driver copies between pageable memory and its pinned buffer.");
const auto kUncachedRate =
    rate("host.pageable_uncached_gbs", 7.1, 0.01,
         "Replaces host.pageable_gbs for a copy to the GPU that is larger than host.cache_size.");
const Param<std::uint64_t> kHostCache{
    {.key = "host.cache_size",
     .fallback = 16 << 20,
     .max = 0x1p40,
     .unit = Unit::bytes,
     .doc = "The largest pageable buffer that the host's caches hold while it is copied."}};
const auto kUnstage =
    nanoseconds("host.unstage_ns", 9000, "Fixed cost of handing data from the GPU on to pageable memory.");

const Param<unsigned> kEngines{{.key = "copy.engines",
                                .fallback = 2,
                                .min = 1,
                                .max = 2,
                                .doc = "Copy engines on the link to the host; with one, the directions take turns."}};
const auto kSetup = nanoseconds("copy.setup_ns", 1550, "Time for which a copy holds its engine before data moves.");
const auto kReadLatency =
    nanoseconds("copy.read_latency_ns", 1600, "What a copy from the host adds, because its reads make a round trip.");
const auto kLocalLatency = nanoseconds("copy.local_latency_ns", 2200, "Fixed cost of a copy or memset within a GPU.");
const auto kLocalEfficiency =
    share("copy.local_efficiency", 0.9, "Share of dram.bandwidth_gbs that a copy or memset within a GPU gets.");

const auto kLinkRate =
    rate("link.bandwidth_gbs", 0, 0, "Sustained rate, each way, of a GPU's link to its peers; with 0 they use PCIe.");
const auto kLinkLatency =
    nanoseconds("link.latency_ns", 2000, "From a peer copy's last byte leaving until it has arrived.");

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
      read_latency_ns_(config[kReadLatency]),
      unstage_ns_(config[kUnstage]),
      local_latency_ns_(config[kLocalLatency]),
      link_latency_ns_(config[kLinkLatency]),
      pcie_gbs_(pcie_peak_gbs(config) * config[kEfficiency]),
      link_gbs_(config[kLinkRate]),
      local_gbs_(config[kDramBandwidth] * config[kLocalEfficiency]),
      pageable_gbs_(config[kPageableRate]),
      uncached_gbs_(config[kUncachedRate]),
      duplex_efficiency_(config[kDuplex]),
      host_cache_bytes_(config[kHostCache]),
      ports_(gpus) {}

double& CopyEngines::outbound(unsigned gpu) { return engines_ == 1 ? ports_[gpu].pcie_in : ports_[gpu].pcie_out; }

TimeSpan CopyEngines::over_pcie(double& port, double& opposite, std::uint64_t bytes, double gbs, double now_ns) const {
  const double start = std::max(now_ns, port);
  const double alone_ns = transfer_ns(bytes, std::min(pcie_gbs_, gbs));
  // Both directions lose by sharing the link. The other's copy is already booked, so its loss delays the next one.
  const double loss_ns =
      gbs < pcie_gbs_ ? 0 : std::clamp(opposite - start, 0.0, alone_ns) * (1 / duplex_efficiency_ - 1);
  opposite += loss_ns;
  port = start + setup_ns_ + alone_ns + loss_ns;
  return {start, port};
}

TimeSpan CopyEngines::to_device(unsigned gpu, std::uint64_t bytes, bool pinned, double now_ns) {
  const double staged_gbs = bytes <= host_cache_bytes_ ? pageable_gbs_ : uncached_gbs_;
  TimeSpan span = over_pcie(ports_[gpu].pcie_in, outbound(gpu), bytes, pinned ? pcie_gbs_ : staged_gbs, now_ns);
  span.end_ns += read_latency_ns_;
  return span;
}

TimeSpan CopyEngines::to_host(unsigned gpu, std::uint64_t bytes, bool pinned, double now_ns) {
  TimeSpan span = over_pcie(outbound(gpu), ports_[gpu].pcie_in, bytes, pinned ? pcie_gbs_ : pageable_gbs_, now_ns);
  if (!pinned) span.end_ns += unstage_ns_;
  return span;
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
  return {now_ns, now_ns + transfer_ns(bytes, pageable_gbs_)};
}

}  // namespace warpsim
