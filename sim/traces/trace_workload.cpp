#include "sim/traces/trace_workload.h"

#include <fmt/core.h>

#include <map>

#include "sim/engine/metrics.h"
#include "traces/base/error.h"
#include "traces/formats/accelsim/opcodes.h"
#include "traces/formats/recording/summary.h"
#include "traces/formats/trace_file.h"

namespace warpsim {
namespace {

using formats::SyncCall;

static_assert(static_cast<int>(formats::EventCall::Kind::graph_start) == static_cast<int>(RecordKind::graph_start));
static_assert(static_cast<int>(formats::Transfer::fill) == static_cast<int>(CopyKind::fill));

// Makes a trace's calls, with the client's own numbers for its streams and events.
class Player {
 public:
  Player(const formats::Trace& trace, Client& client) : trace_(trace), client_(client) {}

  void operator()(const formats::StreamCall& call) {
    check_gpu(call.gpu);
    streams_[call.stream] = call.is_default
                                ? default_stream(call.gpu)
                                : client_.create_stream({call.gpu, call.priority, call.blocking, call.graph_branch});
  }

  void operator()(const formats::LaunchCall& call) {
    const formats::TraceLaunch& launch = trace_.launches[call.launch];
    KernelCommand kernel{launch.shape, launch.registers_by_architecture, launch.program, launch.visits};
    if (launch.listed) kernel.ops = [listed = launch.listed] { return listed_source(listed()); };
    client_.enqueue(stream(call.stream), std::move(kernel));
  }

  void operator()(const formats::CopyCall& call) {
    check_gpu(std::max(call.source_gpu, call.destination_gpu));
    client_.enqueue(stream(call.stream), CopyCommand{static_cast<CopyKind>(call.kind), call.bytes, call.destination,
                                                     call.pinned, call.source_gpu, call.destination_gpu});
  }

  void operator()(const formats::EventCall& call) {
    const EventId id = event(call.event);
    client_.enqueue(stream(call.stream), call.waits ? Command(WaitCommand{id})
                                                    : Command(RecordCommand{id, static_cast<RecordKind>(call.kind)}));
  }

  void operator()(const SyncCall& call) {
    switch (call.scope) {
      case SyncCall::Scope::everything:
        return client_.synchronize();
      case SyncCall::Scope::gpu:
        check_gpu(call.id);
        return client_.synchronize_gpu(call.id);
      case SyncCall::Scope::stream:
        return client_.synchronize_stream(stream(call.id));
      case SyncCall::Scope::event:
        return client_.synchronize_event(event(call.id));
    }
  }

 private:
  void check_gpu(unsigned gpu) const {
    if (gpu < client_.gpu_count()) return;
    throw InputError(fmt::format("the trace uses GPU {}, but the host has {}; add --set host.gpus={}", gpu,
                                 client_.gpu_count(), gpu + 1));
  }

  StreamId stream(std::uint32_t number) {
    if (!streams_.contains(number)) streams_[number] = client_.create_stream({});
    return streams_[number];
  }

  EventId event(std::uint32_t number) {
    if (!events_.contains(number)) events_[number] = client_.create_event();
    return events_[number];
  }

  const formats::Trace& trace_;
  Client& client_;
  std::map<std::uint32_t, StreamId> streams_{{0, default_stream()}};
  std::map<std::uint32_t, EventId> events_;
};

// A replay computes no values, so it cannot check them. It ends as the recorded run did, once its launches are timed.
int fail_again(const formats::Failure& failure, Client& client) {
  const std::string message = "the recorded run failed: " + formats::reason_of(failure);
  if (failure.message.empty()) {
    client.warn(message);
    return static_cast<int>(failure.status);
  }
  client.synchronize();
  throw CheckFailure(message);
}

class TraceWorkload final : public Workload {
 public:
  TraceWorkload(formats::Trace trace, std::vector<std::filesystem::path> inputs)
      : trace_(std::move(trace)), inputs_(std::move(inputs)) {}

  int run(Client& client) override {
    for (const std::string& warning : trace_.warnings) client.warn(warning);
    const unsigned architecture = client.limits().architecture;
    if (trace_.architecture != 0 && trace_.architecture / 10 != architecture / 10) {
      client.warn(
          fmt::format("the trace holds sm_{} machine code and this GPU is sm_{}, which would run other "
                      "instructions; they are timed by class",
                      trace_.architecture, architecture));
    }
    Player player(trace_, client);
    for (const formats::HostCall& call : trace_.calls) std::visit(player, call);
    return trace_.failure ? fail_again(*trace_.failure, client) : 0;
  }

  [[nodiscard]] std::vector<std::filesystem::path> inputs() const override { return inputs_; }

 private:
  formats::Trace trace_;
  std::vector<std::filesystem::path> inputs_;
};

const RegisterWorkload kTraces{{
    .description = "a trace (.wtrace, .wtz), an Accel-Sim trace (kernelslist.g, its folder, .traceg, .tracez)",
    .recognises = [](const std::filesystem::path& path,
                     std::string_view head) { return formats::trace_kind(path, head).has_value(); },
    .open =
        [](const std::filesystem::path& path, const WorkloadOptions& /*options*/, const Config& /*config*/) {
          const formats::TraceFile file(path);
          return trace_workload(file.trace(), file.inputs());
        },
}};

const Gauge kUnknownOpcodes{{"trace.unknown_opcodes", "warp instructions",
                             "Imported instructions of an unknown opcode, timed as the nearest class."},
                            [](const LaunchResult& result, const Config& /*config*/) -> std::optional<double> {
                              std::uint64_t issued = 0;
                              for (std::size_t site = 0; site < result.sites.size(); ++site) {
                                if (formats::accelsim::is_unknown(result.sites[site]))
                                  issued += result.site_stats[site].issued;
                              }
                              return static_cast<double>(issued);
                            }};

}  // namespace

std::unique_ptr<Workload> trace_workload(formats::Trace trace, std::vector<std::filesystem::path> inputs) {
  return std::make_unique<TraceWorkload>(std::move(trace), std::move(inputs));
}

}  // namespace warpsim
