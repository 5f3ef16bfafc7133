#include "models/device/host.h"

namespace warpsim {
namespace {

const Param<unsigned> kGpus{
    {.key = "host.gpus", .fallback = 1, .min = 1, .max = 8, .doc = "GPUs of this kind in the host."}};
const Param<unsigned> kQueueDepth{{.key = "host.queue_depth",
                                   .fallback = 1024,
                                   .min = 1,
                                   .max = 65536,
                                   .doc = "Unfinished commands in one stream at which the next call waits."}};

// The fallbacks are those of an H100 and its host, from tools/probes/stream_costs.cu.
const auto kLaunchCall = nanoseconds("host.launch_call_ns", 4400, "Host time that launching a kernel takes.");
const auto kCopyCall = nanoseconds("host.copy_call_ns", 1500, "Host time that queueing a copy or a memset takes.");
const auto kGraphCall = nanoseconds("host.graph_call_ns", 1250, "Host time that launching a graph takes.");
const auto kStampCall = nanoseconds("host.stamp_call_ns", 1000, "Host time that recording a timed event takes.");
const auto kMarkerCall =
    nanoseconds("host.marker_call_ns", 200,
                "Host time that recording an event without timing, or making a stream wait for one, takes.");
const auto kSubmit = nanoseconds("host.submit_ns", 1600, "From the end of a call until the GPU sees its command.");
const auto kWake = nanoseconds("host.wake_ns", 1600, "From the end of a command until a waiting host goes on.");

const auto kStamp = nanoseconds("stream.stamp_ns", 1220, "Time that a stream spends writing an event's time stamp.");
const auto kWait = nanoseconds("stream.wait_ns", 350, "Time that a stream spends passing a wait for an event.");
const auto kEngineSwitch = nanoseconds(
    "stream.engine_switch_ns", 3300, "Delay before a copy engine follows a kernel, or a kernel follows a copy engine.");
const auto kGraphStart = nanoseconds("stream.graph_start_ns", 550, "Delay before a graph's first nodes.");
const auto kGraphOverlap = nanoseconds("stream.graph_overlap_ns", 1250,
                                       "How much of a launch's fixed cost a graph saves by preparing its nodes ahead.");
const Param<unsigned> kConcurrentKernels{{.key = "stream.concurrent_kernels",
                                          .fallback = 128,
                                          .min = 1,
                                          .max = 128,
                                          .doc = "Launches that one GPU has under way at most."}};

const auto kTimeSlice = nanoseconds("sharing.time_slice_ns", 2e6,
                                    "Under time slicing, how long a client may go on starting kernels while another "
                                    "waits.");
const auto kContextSwitch =
    nanoseconds("sharing.context_switch_ns", 25e3, "Under time slicing, the cost of changing to another client.");
const auto kIdleYield = nanoseconds("sharing.idle_yield_ns", 5e3,
                                    "Under time slicing, how long a client with no kernel running keeps the GPU.");

}  // namespace

Param<double> nanoseconds(std::string_view key, double fallback, std::string_view doc) {
  return Param<double>{{.key = key, .fallback = fallback, .max = 1e9, .unit = Unit::nanoseconds, .doc = doc}};
}

HostCosts::HostCosts(const Config& config)
    : gpus(config[kGpus]),
      queue_depth(config[kQueueDepth]),
      launch_call_ns(config[kLaunchCall]),
      copy_call_ns(config[kCopyCall]),
      graph_call_ns(config[kGraphCall]),
      stamp_call_ns(config[kStampCall]),
      marker_call_ns(config[kMarkerCall]),
      submit_ns(config[kSubmit]),
      wake_ns(config[kWake]),
      stamp_ns(config[kStamp]),
      wait_ns(config[kWait]),
      engine_switch_ns(config[kEngineSwitch]),
      graph_start_ns(config[kGraphStart]),
      graph_overlap_ns(config[kGraphOverlap]),
      concurrent_kernels(config[kConcurrentKernels]),
      time_slice_ns(config[kTimeSlice]),
      context_switch_ns(config[kContextSwitch]),
      idle_yield_ns(config[kIdleYield]) {}

}  // namespace warpsim
