// Replays a capture: makes the program's calls again, and checks what its launches compute against the card.
#include <fmt/format.h>

#include <map>
#include <set>

#include "sim/capture/address_space.h"
#include "sim/capture/likeness.h"
#include "sim/cuda/device_code.h"
#include "sim/session/executed_kernel.h"
#include "sim/session/graph.h"
#include "sim/session/text_output.h"
#include "sim/session/workload.h"
#include "traces/base/error.h"
#include "traces/stream/kernel_name.h"

namespace warpsim::capture {
namespace {

namespace fs = std::filesystem;

const Param<double> kTolerance{
    {.key = "exec.capture_tolerance",
     .fallback = 0.05,
     .min = 0,
     .max = 1,
     .doc = "How far a capture's results may be from the card's samples: 0 for not at all, and 1 for no check."}};

Dim3 as_dim3(const wcap::Size3& size) { return {size[0], size[1], size[2]}; }

L2Persistence persistence_of(const wcap::Window& window) {
  const auto eviction = [](std::uint32_t property) {
    return property == 1 ? Eviction::first : property == 2 ? Eviction::last : Eviction::normal;
  };
  return {{window.address, window.bytes, window.hit_percent, eviction(window.hit), eviction(window.miss)},
          window.set_aside_bytes};
}

class Replay {
 public:
  Replay(const fs::path& path, Client& client, exec::TextSink print)
      : reader_(path), client_(client), print_(std::move(print)) {}

  void run() {
    cudart::refuse_ptx_choice(reader_.file().name(), client_.config());
    for (std::optional<wcap::Record> record; !is_refused() && (record = reader_.next());) {
      std::visit([this](auto& one) { replay(std::move(one)); }, *record);
      client_.check_interrupt();
    }
    client_.synchronize();
    if (!end_) client_.warn(reader_.file().name() + " was cut short, and holds only the launches that had finished");
    if (!first_difference_.empty()) throw CheckFailure(first_difference_);
    if (is_refused())
      throw InputError(fmt::format("{} stops before launch {}: {}", reader_.file().name(), launches_, end_->refusal));
  }

 private:
  [[nodiscard]] bool is_refused() const { return end_ && !end_->refusal.empty(); }

  void replay(const wcap::Origin& /*origin*/) {}
  void replay(const wcap::Page& /*page*/) {}
  void replay(const wcap::Listing& listing) { memory_.add(listing); }
  void replay(const wcap::Warning& warning) { client_.warn(warning.message); }
  void replay(const wcap::Gap& /*gap*/) { follows_gap_ = true; }
  void replay(const wcap::End& end) { end_ = end; }

  void replay(const wcap::Module& module) {
    free_now();
    memory_.add(module);
  }

  // Work in the streams may still use it.
  void replay(const wcap::Free& freed) { to_free_.push_back(freed); }

  void replay(const wcap::Allocate& allocation) {
    free_now();
    memory_.add(allocation);
  }

  void replay(const wcap::Contents& contents) {
    if (contents.was_in_use) client_.synchronize();
    memory_.add(contents);
    if (follows_gap_ && contents.bytes != 0) used_before_.push_back({contents.address, contents.bytes});
  }

  void replay(wcap::Launch launch) {
    const std::string what = fmt::format("launch {} ({:.80})", launches_, short_kernel_name(launch.kernel.name));
    const StreamId stream = stream_of(launch.stream);
    client_.enqueue(stream, command_for(launch.kernel));
    check_after(stream, std::move(launch.samples), what);
  }

  void replay(wcap::Copy copy) { client_.enqueue(stream_of(copy.stream), command_for(std::move(copy.transfer))); }

  void replay(wcap::GraphLaunch launch) {
    const std::uint64_t first = launches_;
    CommandGraph graph;
    for (wcap::GraphNode& node : launch.nodes) {
      if (std::ranges::any_of(node.after, [&](std::uint64_t earlier) { return earlier >= graph.size(); }))
        reader_.damaged("a graph's node follows one that comes later");
      GraphNode added;
      if (!node.kernel.empty()) added.command = command_for(node.kernel.front());
      if (!node.transfer.empty()) added.command = command_for(std::move(node.transfer.front()));
      graph.add(std::move(added), node.after);
    }
    const StreamId stream = stream_of(launch.stream);
    instance_for(launch, graph).launch(stream);
    check_after(stream, std::move(launch.samples), fmt::format("the graph of launches {} to {}", first, launches_ - 1));
  }

  // An instance has streams of its own, so graphs of one shape in one stream share it.
  GraphInstance& instance_for(const wcap::GraphLaunch& launch, const CommandGraph& graph) {
    std::vector<std::vector<std::uint64_t>> shape{{launch.stream.id}};
    for (const wcap::GraphNode& node : launch.nodes) shape.push_back(node.after);
    GraphInstance& instance = graphs_.try_emplace(std::move(shape), client_, graph).first->second;
    for (NodeId node = 0; node < graph.size(); ++node) instance.graph().node(node) = graph.node(node);
    return instance;
  }

  void replay(const wcap::EventUse& use) {
    if (!events_.contains(use.event)) events_[use.event] = client_.create_event();
    const EventId event = events_[use.event];
    client_.enqueue(stream_of(use.stream),
                    use.waits ? Command(WaitCommand{event}) : RecordCommand{event, RecordKind::marker});
  }

  void replay(const wcap::HostWait& wait) {
    if (wait.scope == wcap::Scope::device) return client_.synchronize();
    if (wait.scope == wcap::Scope::event && events_.contains(wait.id)) client_.synchronize_event(events_[wait.id]);
    if (wait.scope == wcap::Scope::stream && streams_.contains(wait.id)) client_.synchronize_stream(streams_[wait.id]);
  }

  void free_now() {
    if (!to_free_.empty()) client_.synchronize();
    for (const wcap::Free& freed : std::exchange(to_free_, {})) memory_.add(freed);
  }

  StreamId stream_of(const wcap::Stream& stream) {
    if (!streams_.contains(stream.id))
      streams_[stream.id] = client_.create_stream({.priority = stream.priority, .blocking = stream.blocking});
    used_streams_.insert(stream.id);
    return streams_[stream.id];
  }

  KernelCommand command_for(const wcap::Kernel& kernel) {
    exec::Launch launch{.module = memory_.module(kernel.module),
                        .shape = {.kernel = kernel.name,
                                  .grid = as_dim3(kernel.grid),
                                  .block = as_dim3(kernel.block),
                                  .cluster = as_dim3(kernel.cluster),
                                  .dynamic_shared_bytes = kernel.dynamic_shared_bytes,
                                  .cooperative = kernel.cooperative,
                                  .persistence = persistence_of(kernel.window)},
                        .grid_id = ++launches_};
    if (kernel.carveout_percent >= 0) launch.shape.carveout_percent = kernel.carveout_percent;
    std::ranges::copy(std::as_bytes(std::span(kernel.parameters)), std::back_inserter(launch.parameters));
    launch.parameters.resize(launch.module->kernel(kernel.name)->parameter_bytes);
    // The card let every read of this launch pass.
    launch.options = {
        .warn_on_stray_reads = true, .print = print_, .warn = [this](std::string_view text) { client_.warn(text); }};
    KernelCommand command = executed_kernel(std::move(launch), client_);
    command.ranges = kernel.ranges;
    command.used_before = std::exchange(used_before_, {});
    return command;
  }

  CopyCommand command_for(wcap::Transfer transfer) {
    constexpr std::array kKinds{CopyKind::host_to_device, CopyKind::device_to_host, CopyKind::device_to_device,
                                CopyKind::fill};
    if (transfer.direction > wcap::Direction::fill) reader_.damaged("a copy has no direction");
    CopyCommand command{kKinds[static_cast<unsigned>(transfer.direction)], transfer.width * transfer.rows, transfer.to,
                        transfer.pinned};
    if (transfer.moves_data) command.move = [this, moved = std::move(transfer)] { memory_.move(moved); };
    return command;
  }

  // The card ran one launch at a time. Here other streams run too, so with those only what the launch changed is known.
  void check_after(StreamId stream, std::vector<wcap::Sample> samples, std::string what) {
    client_.enqueue(stream, HostCommand{[this, samples = std::move(samples), what = std::move(what)] {
                      for (const wcap::Sample& sample : samples) {
                        if (first_difference_.empty() && (sample.changed || used_streams_.size() == 1))
                          check(sample, what);
                      }
                    }});
  }

  void check(const wcap::Sample& sample, const std::string& what) {
    const std::span<const std::byte> bytes = memory_.bytes_at(sample.address, sample.bytes.size());
    const double difference =
        difference_between({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, sample.bytes);
    if (difference <= client_.config()[kTolerance]) return;
    first_difference_ = fmt::format(
        "{} is the first whose results differ from the card's: by {:.0f}% in the {} bytes at {:#x}, where "
        "exec.capture_tolerance allows {:g}%",
        what, 100 * difference, bytes.size(), sample.address, 100 * client_.config()[kTolerance]);
  }

  wcap::Reader reader_;
  Client& client_;
  exec::TextSink print_;
  AddressSpace memory_{reader_};
  std::vector<wcap::Free> to_free_;
  std::map<std::uint64_t, StreamId> streams_{{0, default_stream()}};
  std::set<std::uint64_t> used_streams_;
  std::map<std::uint64_t, EventId> events_;
  std::map<std::vector<std::vector<std::uint64_t>>, GraphInstance> graphs_;
  std::uint64_t launches_ = 0;
  // The launches that were left out are taken to have used the memory that is stored after them.
  bool follows_gap_ = false;
  std::vector<AddressRange> used_before_;
  std::string first_difference_;
  std::optional<wcap::End> end_;
};

class CaptureWorkload final : public Workload {
 public:
  CaptureWorkload(fs::path path, fs::path output) : path_(std::move(path)), output_(std::move(output)) {
    const wcap::Reader checks_the_version(path_);
  }

  // Commands that are still in the streams when the replay throws refer to it, so it stays until the next.
  int run(Client& client) override {
    replay_ = std::make_unique<Replay>(path_, client, open_text_output(output_));
    replay_->run();
    return 0;
  }

  [[nodiscard]] std::vector<fs::path> inputs() const override { return {path_}; }
  [[nodiscard]] std::string checks() const override { return "samples of the card's results"; }

 private:
  fs::path path_, output_;
  std::unique_ptr<Replay> replay_;
};

const RegisterWorkload kCapture{
    {.description = "a capture (.wcap)",
     .recognises = [](const fs::path& /*path*/, std::string_view head) { return wcap::is_capture(head); },
     .open = [](const fs::path& path, const WorkloadOptions& options, const Config& /*config*/)
         -> std::unique_ptr<Workload> { return std::make_unique<CaptureWorkload>(path, options.output); }}};

}  // namespace
}  // namespace warpsim::capture
