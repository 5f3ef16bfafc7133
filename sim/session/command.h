// What a workload asks of a GPU. Commands wait in streams, and their callbacks run when they fall due.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <variant>
#include <vector>

#include "sim/engine/engine.h"
#include "traces/ptx/warp_stream.h"

namespace warpsim {

using StreamId = std::uint32_t;  // of one client
using EventId = std::uint32_t;

inline constexpr unsigned kMaxGpus = 8;

// Each GPU's default stream has the GPU's number. Created streams follow.
constexpr StreamId default_stream(unsigned gpu = 0) { return gpu; }

struct StreamOptions {
  unsigned gpu = 0;
  int priority = 0;           // blocks of a lower number are dispatched first
  bool blocking = true;       // takes turns with the default stream, as one made by cudaStreamCreate does
  bool graph_branch = false;  // its commands reach the GPU with their graph, so they cost the host nothing
};

using BlockProgress = std::function<void(std::uint64_t finished_blocks)>;  // may throw, to end the run

struct ChildCommand;

// Sources are made when the launch starts, so a waiting command is small and a graph can launch it many times.
// Give `program` and `visits` for PTX, or `ops` for a trace of machine-like ops.
struct KernelCommand {
  LaunchShape shape;
  // From machine code, for a shape with 0 registers. If the GPU could run none of it, lowering decides.
  std::map<unsigned, std::uint32_t> registers_by_architecture{};
  std::shared_ptr<const ptx::Program> program{};
  std::function<std::shared_ptr<ptx::VisitSource>()> visits{};
  std::function<std::shared_ptr<KernelSource>()> ops{};
  // Computes the values of the blocks from `first` up to `end` without timing them, and returns how many warp
  // instructions that took. A trace has no values, and leaves it empty.
  std::function<std::uint64_t(std::uint64_t first, std::uint64_t end, const BlockProgress&)> execute{};
  // The same for all blocks, in turns. A turn gives false if the kernel still waits for the host or another kernel.
  std::function<std::function<bool()>(BlockProgress)> execute_in_turns{};
  // Once its blocks have finished: what they launched. Its stream goes on when all of that has finished too.
  std::function<std::vector<ChildCommand>()> take_children{};
  std::string ranges{};                     // the NVTX ranges that a captured launch was in, with "/" between them
  std::vector<AddressRange> used_before{};  // as in Submission
};

// `fill` is a memset, and `peer` a copy between two GPUs.
enum class CopyKind : std::uint8_t { host_to_device, device_to_host, device_to_device, peer, host_to_host, fill };
std::string_view name_of(CopyKind kind);

struct CopyCommand {
  CopyKind kind = CopyKind::host_to_device;
  std::uint64_t bytes = 0;
  Address destination = 0;       // where that is a GPU's memory
  bool pinned = true;            // otherwise the host's side is pageable, and goes through the driver's buffer
  unsigned source_gpu = 0;       // for a peer copy; others use their stream's GPU
  unsigned destination_gpu = 0;  //
  std::function<void()> move{};  // moves the bytes
};

// What a record is for decides what it costs: a marker only orders streams, and writes no time stamp.
enum class RecordKind : std::uint8_t { time_stamp, marker, graph_start };

struct RecordCommand {
  EventId event = 0;
  RecordKind kind = RecordKind::time_stamp;
};

// Waits for the event's latest record at the time of the call, if it has one.
struct WaitCommand {
  EventId event = 0;
};

// Work on the host that takes no simulated time, such as freeing a buffer or checking one.
struct HostCommand {
  std::function<void()> call{};
};

using Command = std::variant<KernelCommand, CopyCommand, RecordCommand, WaitCommand, HostCommand>;

struct ChildCommand {
  Command command;
  std::vector<std::size_t> after;  // earlier children of the same kernel
};

}  // namespace warpsim
