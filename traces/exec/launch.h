// Running a kernel: for its values alone, or as a source of warp streams for the timing model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "traces/exec/loaded_module.h"
#include "traces/ptx/warp_stream.h"

namespace warpsim::exec {

struct WarpTrail;
class DeviceRuntime;

// Called on one thread at a time, in an order that does not depend on host threads.
using TextSink = std::function<void(std::string_view text)>;

// Every warp of a launch waits or spins, and none of them will change that.
struct Stall {
  bool uses_host_memory = false;  // mapped or managed, which the host can write at any time
  bool is_new = false;            // something has moved since the last one
};

struct LaunchOptions {
  bool independent_threads = true;   // false: one reconvergence stack per warp, as before Volta
  bool warn_on_stray_reads = false;  // a read out of bounds that a real card would let pass gives zeros and a warning
  std::uint64_t heap_bytes = std::uint64_t{8} << 20;
  std::uint32_t stack_bytes = 1024;    // per thread, for recursion and alloca
  unsigned warps_per_sm = 64;          // for %nwarpid
  TextSink print{};                    // what printf writes
  TextSink warn{};                     // one line each, with no newline
  std::shared_ptr<WarpTrail> trail{};  // follows one warp
  // Asked again and again during a stall. False, or no function, makes it a deadlock.
  std::function<bool(const Stall&)> may_be_released{};
  // False for an allocation of another GPU that this one has no access to. Called on any thread.
  std::function<bool(Address base)> may_reach{};
  std::shared_ptr<DeviceRuntime> runtime{};  // collects what the kernel launches
  unsigned gpu = 0;                          // for cudaGetDevice
};

struct Launch {
  std::shared_ptr<LoadedModule> module;
  // `kernel` names the kernel. Its static shared and local bytes are filled in here; the caller checks device limits.
  LaunchShape shape;
  std::vector<std::byte> parameters;  // laid out as Kernel::parameters says
  LaunchOptions options{};
  std::uint64_t grid_id = 1;  // for %gridid: the program's launches on a GPU count from 1
};

// The launch as a stream of visits, executed as they are pulled. Throws InputError if it cannot start.
std::shared_ptr<ptx::VisitSource> make_visit_source(Launch launch);

struct FunctionalResult {
  std::uint64_t warp_instructions = 0;  // of PTX, not of the machine
};

// Both ends are at the start of a cluster, or past the grid.
struct BlockRange {
  std::uint64_t first = 0, end = ~std::uint64_t{0};
};

// Executes the launch's blocks on this thread. Throws InputError or KernelFault. `progress`, if given, is called now
// and then with the number of finished blocks, and may throw to end the run.
FunctionalResult run_functional(Launch launch, const MachineView& machine = {},
                                const std::function<void(std::uint64_t)>& progress = {}, BlockRange blocks = {});

// The same in turns. Each call goes on until the launch has finished, and gives true, or is in a stall that may end.
std::function<bool()> start_functional(Launch launch, const MachineView& machine,
                                       std::function<void(std::uint64_t)> progress);

}  // namespace warpsim::exec
