#include "tools/capture/recorder.h"

#include <algorithm>
#include <utility>

#include "tools/capture/ranges.h"
#include "tools/capture/samples.h"

namespace warpsim::capturing {
namespace {

std::string joined_ranges() {
  std::string path;
  for (const std::string& name : open_ranges()) path += (path.empty() ? "" : "/") + name;
  return path;
}

}  // namespace

void Recorder::leave_out() {
  allocations.forget_contents();
  has_missed_work_ = true;
}

bool Recorder::watches(CUstream stream) {
  if (is_building_graph(stream)) return false;
  if (!choice.is_in_part()) leave_out();
  return choice.is_in_part();
}

// What was recorded has ended already, but what was left out may still be running, in any stream.
void Recorder::prepare(CUstream stream) {
  if (!writer.is_open()) writer.open();
  if (!obstacle_.empty()) throw Refusal(obstacle_);
  CUdevice device = 0;
  require(cuCtxGetDevice(&device), "find the GPU");
  if (std::exchange(device_, device).value_or(device) != device)
    throw Refusal("the program uses several GPUs, and a capture holds only one");
  require(std::exchange(has_missed_work_, false) ? cuCtxSynchronize() : cuStreamSynchronize(stream),
          "finish earlier work");
  allocations.store_host_writes();
  pending_stream_ = stream;
  host_waits_ = false;
}

wcap::Kernel Recorder::stored_kernel(const Work& work, std::vector<Address>& pointers) {
  wcap::Kernel kernel = work.kernel;
  if (kernel.name.find("nccl") != std::string::npos) throw Refusal("the program uses NCCL");
  const Code::Stored& module = code.store(work.function, kernel.name);
  kernel.module = module.module;
  kernel.ranges = joined_ranges();
  const std::vector<Address> own = allocations.pointers_among(kernel.parameters);
  allocations.store(own);
  allocations.store(module.variables);
  pointers.insert(pointers.end(), own.begin(), own.end());
  return kernel;
}

// Memory that is not stored yet is stored whole if a launch reaches it, so a copy into it needs no data.
wcap::Transfer Recorder::stored_transfer(wcap::Transfer transfer, bool is_needed) {
  using enum wcap::Direction;
  if (is_needed && transfer.direction != to_host) allocations.store({transfer.to});
  transfer.moves_data = transfer.direction != to_host && allocations.is_stored(transfer.to);
  if (!transfer.moves_data || transfer.direction == fill) return transfer;
  if (transfer.direction == on_device) {
    allocations.store(
        allocations.pointers_among({reinterpret_cast<const char*>(&transfer.from), sizeof transfer.from}));
    return transfer;
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the host's side of a copy
  const char* const first = reinterpret_cast<const char*>(transfer.from);
  std::string rows;
  for (std::uint64_t row = 0; transfer.rows > 1 && row < transfer.rows; ++row)
    rows.append(first + row * transfer.from_pitch, transfer.width);
  const std::string_view data = transfer.rows == 1 ? std::string_view(first, transfer.width) : rows;
  writer.add_pages(data, transfer.pages);
  allocations.store_what_is_named_in(data);
  return transfer;
}

void Recorder::begin_launch(CUstream stream, const Work& work) {
  if (!choice.chooses(work.kernel.name)) return leave_out();
  prepare(stream);
  std::vector<Address> pointers;
  wcap::Launch launch{describe(stream), stored_kernel(work, pointers)};
  launch.samples = choose_samples(pointers, allocations);
  pending_ = std::move(launch);
}

void Recorder::begin_graph(CUstream stream, CUgraphExec executable) {
  const Graph& graph =
      graphs.try_emplace(executable, Graph{.refusal = "CUPTI did not show a graph's nodes"}).first->second;
  bool is_chosen = !graph.refusal.empty() && choice.wants_copies();
  for (const Work& work : graph.nodes)
    is_chosen = (work.function != nullptr && choice.chooses(work.kernel.name)) || is_chosen;
  if (!is_chosen && !choice.wants_copies()) return leave_out();
  prepare(stream);
  if (!graph.refusal.empty()) throw Refusal(graph.refusal);
  for (const wcap::Allocate& own : graph.allocations)
    allocations.add(own.address, own.bytes, Allocations::Kind::reserved);

  wcap::GraphLaunch launch{describe(stream)};
  std::vector<Address> pointers;
  for (const Work& work : graph.nodes) {
    wcap::GraphNode& node = launch.nodes.emplace_back(wcap::GraphNode{work.after});
    if (work.function != nullptr) node.kernel = {stored_kernel(work, pointers)};
    if (work.transfer) node.transfer = {stored_transfer(*work.transfer, true)};
  }
  std::ranges::reverse(pointers);  // what the last kernels wrote tells the most
  launch.samples = choose_samples(pointers, allocations);
  pending_ = std::move(launch);
}

void Recorder::begin_copy(CUstream stream, const wcap::Transfer& transfer, bool host_waits) {
  if (is_building_graph(stream)) return;
  if (!choice.wants_copies()) return transfer.direction == wcap::Direction::to_host ? void() : leave_out();
  prepare(stream);
  pending_ = wcap::Copy{describe(stream), stored_transfer(transfer, false)};
  host_waits_ = host_waits || (transfer.direction == wcap::Direction::to_host && !transfer.pinned);
}

void Recorder::finish(bool succeeded) {
  std::optional<wcap::Record> record = std::exchange(pending_, std::nullopt);
  if (!record || !succeeded) return;
  require(cuStreamSynchronize(pending_stream_), "finish a launch or a copy");
  if (auto* const launch = std::get_if<wcap::Launch>(&*record)) {
    finish_samples(launch->samples);
    allocations.note_shared_contents();
  }
  if (auto* const graph = std::get_if<wcap::GraphLaunch>(&*record)) finish_samples(graph->samples);
  writer.write(*record);
  if (host_waits_) note_host_wait(wcap::Scope::stream, describe(pending_stream_).id);
}

void Recorder::skip_call(const std::string& name) {
  leave_out();
  if (writer.is_open() && choice.wants_copies() && skipped_calls_.insert(name).second)
    writer.write(wcap::Warning{"the program called " + name + ", whose result is replayed, but not its time"});
}

void Recorder::use_event(CUstream stream, CUevent event, bool waits) {
  if (writer.is_open() && !has_missed_work_ && !is_building_graph(stream))
    writer.write(wcap::EventUse{describe(stream), reinterpret_cast<wcap::Number>(event), waits});
}

void Recorder::note_host_wait(wcap::Scope scope, wcap::Number id) {
  if (writer.is_open() && !has_missed_work_) writer.write(wcap::HostWait{scope, id});
}

void Recorder::end(const std::string& refusal) {
  if (writer.is_open()) writer.write(wcap::End{refusal});
}

}  // namespace warpsim::capturing
