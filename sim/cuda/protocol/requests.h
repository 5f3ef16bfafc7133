// What the stand-in runtime asks of warpsim. A request is a Message: `kind` is its index in Request, `detail` the
// calling thread's GPU, and the body its struct and then any payload. Comments give the payload -> the answer.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <variant>

#include "sim/cuda/protocol/status.h"
#include "traces/stream/basics.h"
#include "traces/stream/cache_hints.h"

namespace warpsim::cudart {

using Handle = std::uint64_t;  // never 0, except for the default stream
inline constexpr unsigned kMostGpus = 8;

// The `kind` of what the program sends back for a notice. A request can cross a notice, and so come first.
inline constexpr std::uint32_t kAcknowledgement = 0xffffffff;

// What warpsim sends. All but `answer` leave a request open, and can also come while the GPU runs ahead of the host.
enum class Notice : std::uint8_t {
  answer,  // detail: Status; value and body: the result
  print,   // body: what kernels printed
  read,    // value: an address; detail: bytes. The program sends them back.
  write,   // value: an address; body: what to put there. The program acknowledges.
  call,    // body: a HostCall; detail: the stream's Status. The program makes it, and acknowledges with its time.
  mirror,  // the program makes registered memory equal to its mirror, and acknowledges
  quit,    // the program flushes its output and ends
};

// Where a command goes: into a stream, into a graph as a new node (-> its handle), or in place of a node.
struct Target {
  Handle stream = 0;
  Handle graph = 0;  // a graph or an executable graph; may be left out with `node`
  Handle node = 0;
};

// Devices ------------------------------------------------------------------------------------------------------------
struct DeviceFacts {
  std::array<char, 256> name;
  std::uint64_t memory_bytes;
  int gpus, architecture, sms, clock_khz, memory_clock_khz, memory_bus_bits, l2_bytes;
  int threads_per_block, threads_per_sm, blocks_per_sm, registers_per_sm, blocks_per_cluster;
  int shared_per_sm, shared_per_block, reserved_shared_per_block, copy_engines, fp64_ratio;
};
struct Describe {};  // -> DeviceFacts
struct SynchronizeDevice {};
struct ResetDevice {};  // -> a SharedBlock for each that the program must now give up
struct Goodbye {        // its last request
  int exit_status;
};
struct Unsupported {};  // what it is that the program wanted
struct NoteQuery {};    // the program has read the properties of a device
struct Warn {};         // a message for the user
struct MissGpu {        // the program chose one that the host lacks
  int wanted;
};
struct AccessLimit {  // -> its value
  int limit;          // a cudaLimit
  bool set;
  std::uint64_t value;
};
struct SetPeerAccess {
  int peer;
  bool enabled;
};

// Memory -------------------------------------------------------------------------------------------------------------
enum class MemoryKind : std::uint8_t { pageable, pinned, device, managed };  // as cudaMemoryType
struct Allocate {                                                            // its first bytes, if any -> its address
  std::uint64_t bytes;
};
struct ReserveShared {  // -> its offset in the file of shared memory
  std::uint64_t bytes;
};
struct AttachShared {  // the program has mapped a reservation at `address`
  Address address;
  std::uint64_t offset, bytes;
  MemoryKind kind;
  unsigned flags;
};
struct Free {  // -> the bytes that the program should unmap
  Address address;
  bool host;
};
struct AllocateInStream {  // -> its address
  std::uint64_t bytes;
  Handle stream;
  int pool_gpu;      // or -1 for the stream's
  Handle graph = 0;  // in place of the stream; the answer's body is then the node
};
struct FreeInStream {
  Address address;
  Handle stream;
  Handle graph = 0;  // in place of the stream -> the node
};
struct RegisterHost {
  Address address;
  std::uint64_t bytes;
  unsigned flags;
};
struct UnregisterHost {
  Address address;
};
struct ShareRegistered {  // from now on its bytes are in the file of shared memory
  Address address;
  std::uint64_t offset;
};
struct SharedBlock {
  Address address;
  MemoryKind kind;
  bool registered;
};
struct ShareFile {  // the path of a file that part of that is a mapping of -> whether warpsim now maps it too
  Address first;
  std::uint64_t bytes, offset;
  bool writable;
};
struct PointerFacts {
  MemoryKind kind;
  int gpu;
  unsigned flags;
};
struct DescribePointer {  // -> PointerFacts
  Address address;
};
struct FreeMemory {};  // -> bytes
struct FindRange {     // -> SymbolFacts of the allocation that holds it, or zeros
  Address address;
};
struct PageMapping {
  Address address;
  std::uint64_t bytes, offset;  // in the file of shared memory
};
struct MapPages {  // every PageMapping that this range now has, by address
  Address first;
  std::uint64_t bytes;
};

struct Region {
  Address address;
  std::uint64_t pitch = 0, slice_pitch = 0;
};
struct Extent {
  std::uint64_t width, height = 1, depth = 1;  // the width in bytes
};
enum class Direction : std::uint8_t { host_to_host, host_to_device, device_to_host, device_to_device, inferred };
struct Copy {
  Region to, from;
  Extent extent;
  Direction direction;
  bool asynchronous;
  Target target;
};
struct Fill {
  Region to;
  Extent extent;
  std::uint32_t pattern;
  unsigned pattern_bytes;
  bool asynchronous;
  Target target;
};

// Modules and kernels ------------------------------------------------------------------------------------------------
struct AddModule {};  // its fatbin containers, one after another -> its handle
// If these two fail, their value is 0 and their body says why.
struct LoadImage {};   // a fatbin, a cubin or PTX -> its handle, and its kernels' names with a zero after each
struct LinkImages {};  // each image after its size in 64 bits -> 1, and the image of them all
// In PTX, this comment and a number limit the registers of its kernels.
inline constexpr std::string_view kRegisterLimitMark = "\n// CU_JIT_MAX_REGISTERS ";
struct UnloadModule {
  Handle module;
};
struct PlaceVariable {  // its name; for a managed variable, before the module is used
  Handle module;
  Address address;
};
struct SymbolFacts {
  Address address;
  std::uint64_t bytes;
};
struct FindSymbol {  // its name -> SymbolFacts
  Handle module;
};
struct ParameterFacts {
  std::uint32_t offset, bytes;
};
struct FindKernel {  // its name -> its handle, and ParameterFacts for each parameter
  Handle module;
};
struct KernelFacts {
  int registers, static_shared_bytes, constant_bytes, local_bytes, max_threads, ptx_target;
  int max_dynamic_shared_bytes, carveout_percent, large_clusters, needs_cluster;
  Dim3 required_cluster;  // zeros if there is none
};
struct DescribeKernel {  // -> KernelFacts
  Handle kernel;
};
enum class KernelSetting : std::uint8_t {
  max_dynamic_shared,
  carveout,
  large_clusters,
  cluster_x,
  cluster_y,
  cluster_z
};
struct ConfigureKernel {
  Handle kernel;
  KernelSetting setting;
  int value;
};
struct LaunchConfig {
  Handle kernel;
  Dim3 grid, block;
  Dim3 cluster{0, 0, 0};  // zeros if the launch names none
  std::uint64_t shared_bytes = 0;
  bool cooperative = false;
  L2Persistence persistence{};  // the server fills in the set-aside
};
struct Launch {  // its parameters
  LaunchConfig config;
  Target target;
  Handle ticket = 0;  // for ReadLaunchError. 0 if the program gets the call's own result, which <<<>>> drops.
};
struct ReadLaunchError {  // the program has read the error of the launches with that ticket and code
  Handle ticket;
  Status status;
};
enum class OccupancyQuestion : std::uint8_t { blocks_per_sm, active_clusters, largest_cluster };
struct AskOccupancy {  // -> the number
  LaunchConfig config;
  OccupancyQuestion question;
};

// Streams and events -------------------------------------------------------------------------------------------------
inline constexpr int kHighestPriority = -5;
struct StreamFacts {
  unsigned flags;
  int priority;
  int gpu;
  int capture_status;  // a cudaStreamCaptureStatus
  Handle capture_graph;
};
struct CreateStream {  // -> its handle
  unsigned flags;
  int priority;
};
struct DestroyStream {
  Handle stream;
};
struct SetPriority {
  Handle stream;
  int priority;
};
struct DescribeStream {  // -> StreamFacts
  Handle stream;
};
struct AwaitStream {
  Handle stream;
  bool poll;
};
struct CreateEvent {  // -> its handle
  bool timing;
};
struct DestroyEvent {
  Handle event;
};
struct RecordEvent {
  Handle event, stream;
};
struct WaitEvent {
  Handle event, stream;
};
struct AwaitEvent {
  Handle event;
  bool poll;
};
struct ElapsedTime {  // -> milliseconds, as a float
  Handle start, end;
};
struct HostCall {  // with no function, an empty node
  Address function, argument;
  Target target;
  bool told_of_faults = false;  // otherwise a fault before it means that it is never called
};

// Graphs -------------------------------------------------------------------------------------------------------------
struct BeginCapture {
  Handle stream;
  Handle graph = 0;  // to add to, in place of a new one
};
struct EndCapture {  // -> the graph
  Handle stream;
};
struct CreateGraph {  // -> its handle
  Handle copy_of;
};
struct DestroyGraph {  // either kind
  Handle graph;
};
struct AddDependency {
  Handle first, then;
};
struct ListNodes {  // -> their handles
  Handle graph;
  bool roots;
};
struct Instantiate {  // -> the executable graph
  Handle graph;
  bool frees_on_launch;  // what its last launch left allocated
};
struct UpdateInstance {
  Handle instance, graph;
};
struct LaunchGraph {
  Handle instance, stream;
};
struct BreakCapture {  // by a call that its mode forbids
  Handle stream;
};
struct CaptureFrontier {  // nodes to add to it -> the nodes that the stream's next command would follow
  Handle stream;
  bool replaces;
};
struct PlaceChildGraph {
  Handle child;  // is copied
  Target target;
};
struct PlaceEvent {
  Handle event;
  bool waits;
  Target target;
};
struct DescribeNode {  // -> the kind and the body of the request that made it
  Handle node;
};
struct FindChildGraph {  // -> the node's own copy
  Handle node;
};
struct FindInClone {  // -> the node there
  Handle node, clone;
};
struct ListEdges {     // -> an AddDependency for each
  Handle graph, node;  // the node stands for its graph
};
struct RemoveDependency {
  Handle first, then;
};
struct DestroyNode {
  Handle node;
};
struct EnableNode {  // -> whether it is
  Handle instance, node;
  bool set, enabled;
};

// The environment, and other processes -------------------------------------------------------------------------------
struct ReadEnvironment {  // CUDA_VISIBLE_DEVICES
  bool lists_devices, blocking_launches;
};
struct GrantPoolAccess {  // to stream-ordered memory of `owner`
  int user, owner;        // GPUs
  bool enabled;
};
struct ExportedMemory {
  std::int32_t server, file, program;  // two processes, and a descriptor of the first
  std::uint64_t inode, bytes;
};
struct ExportMemory {  // -> ExportedMemory
  Address address;
};
struct ImportMemory {  // -> its address
  ExportedMemory memory;
};
struct CloseImport {
  Address address;
};

using Request =
    std::variant<Describe, SynchronizeDevice, ResetDevice, Goodbye, Unsupported, NoteQuery, Warn, MissGpu, AccessLimit,
                 SetPeerAccess, Allocate, ReserveShared, AttachShared, Free, AllocateInStream, FreeInStream,
                 RegisterHost, UnregisterHost, ShareRegistered, ShareFile, DescribePointer, FreeMemory, Copy, Fill,
                 AddModule, PlaceVariable, FindSymbol, FindKernel, DescribeKernel, ConfigureKernel, Launch,
                 ReadLaunchError, AskOccupancy, CreateStream, DestroyStream, DescribeStream, AwaitStream, CreateEvent,
                 DestroyEvent, RecordEvent, WaitEvent, AwaitEvent, ElapsedTime, HostCall, BeginCapture, EndCapture,
                 CreateGraph, DestroyGraph, AddDependency, ListNodes, Instantiate, UpdateInstance, LaunchGraph,
                 BreakCapture, CaptureFrontier, PlaceChildGraph, PlaceEvent, DescribeNode, FindChildGraph, FindInClone,
                 ListEdges, RemoveDependency, DestroyNode, EnableNode, ReadEnvironment, GrantPoolAccess, ExportMemory,
                 ImportMemory, CloseImport, SetPriority, FindRange, MapPages, LoadImage, LinkImages, UnloadModule>;

template <typename T, std::uint32_t Index = 0>
consteval std::uint32_t request_kind() {
  if constexpr (std::is_same_v<T, std::variant_alternative_t<Index, Request>>) {
    return Index;
  } else {
    return request_kind<T, Index + 1>();
  }
}

}  // namespace warpsim::cudart
