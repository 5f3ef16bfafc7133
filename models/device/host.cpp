#include "models/device/host.h"

namespace warpsim {
namespace {

Param<double> nanoseconds(std::string_view key, double fallback, std::string_view doc) {
  return Param<double>{{.key = key, .fallback = fallback, .max = 1e9, .unit = Unit::nanoseconds, .doc = doc}};
}

const Param<unsigned> kGpus{
    {.key = "host.gpus", .fallback = 1, .min = 1, .max = 8, .doc = "GPUs of this kind in the host."}};
const Param<unsigned> kQueueDepth{{.key = "host.queue_depth",
                                   .fallback = 1024,
                                   .min = 1,
                                   .max = 65536,
                                   .doc = "Unfinished commands in one stream at which the next call waits."}};
const auto kLaunchCall = nanoseconds("host.launch_call_ns", 2200, "Host time that launching a kernel takes.");
const auto kCopyCall = nanoseconds("host.copy_call_ns", 2200, "Host time that queueing a copy or a memset takes.");
const auto kEventCall =
    nanoseconds("host.event_call_ns", 1000, "Host time that recording, awaiting or polling an event takes.");
const auto kSubmit = nanoseconds("host.submit_ns", 1000, "From the end of a call until the GPU sees its command.");
const auto kWake = nanoseconds("host.wake_ns", 1000, "From the end of a command until a waiting host goes on.");

const auto kKernelGap =
    nanoseconds("stream.kernel_gap_ns", 1000, "Front-end time before each kernel of a stream can start.");
const auto kGraphGap = nanoseconds("stream.graph_gap_ns", 0, "The same for a kernel of a graph.");
const auto kGraphStart = nanoseconds("stream.graph_start_ns", 1000, "Front-end time before a graph's first nodes.");
const auto kEvent = nanoseconds("stream.event_ns", 1000, "Front-end time to write an event's time stamp.");
const auto kLaunchOverlap =
    nanoseconds("stream.launch_overlap_ns", 1000,
                "The part of a launch's fixed cost, as a profiler reports it, that does not hold up its stream.");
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

HostCosts::HostCosts(const Config& config)
    : gpus(config[kGpus]),
      queue_depth(config[kQueueDepth]),
      launch_call_ns(config[kLaunchCall]),
      copy_call_ns(config[kCopyCall]),
      event_call_ns(config[kEventCall]),
      submit_ns(config[kSubmit]),
      wake_ns(config[kWake]),
      kernel_gap_ns(config[kKernelGap]),
      graph_gap_ns(config[kGraphGap]),
      graph_start_ns(config[kGraphStart]),
      event_ns(config[kEvent]),
      launch_overlap_ns(config[kLaunchOverlap]),
      concurrent_kernels(config[kConcurrentKernels]),
      time_slice_ns(config[kTimeSlice]),
      context_switch_ns(config[kContextSwitch]),
      idle_yield_ns(config[kIdleYield]) {}

}  // namespace warpsim
