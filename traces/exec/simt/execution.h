// What all blocks of a running launch share.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "traces/exec/decode/kernel_code.h"
#include "traces/exec/launch.h"
#include "traces/exec/memory/aligned_bytes.h"
#include "traces/exec/memory/reach.h"

namespace warpsim::exec {

Dim3 position_in(const Dim3& extent, std::uint64_t index);  // x is fastest
std::string to_string(const Dim3& position);

class Execution {
 public:
  // Throws InputError if the launch is malformed.
  Execution(Launch request, bool is_timed);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution();

  void begin(const MachineView& view);
  [[nodiscard]] const LaunchShape& shape() const { return launch.shape; }
  // "app.cu:12 (app.ptx:345: `ld.global.f32 ...`)"
  [[nodiscard]] std::string describe_place(std::uint32_t place) const;
  [[nodiscard]] std::string kernel_name() const;  // demangled
  // False if the address is in another GPU's memory, and this one has no access to that.
  [[nodiscard]] bool may_reach(Address address) const;

  Launch launch;
  const std::shared_ptr<const Kernel> kernel;
  const KernelCode& code;
  DeviceMemory& memory;
  const bool timed;
  const bool is_machine_code = kernel->program->is_machine_code();
  MachineView machine;

  AlignedBytes constants;
  std::array<std::vector<std::uint32_t>, 3> thread_ids;  // by axis, then by thread, to the end of the last warp
  std::vector<std::byte> machine_banks;                  // which are then both the constants and the parameters
  Reach constant_bank, parameters;
  std::uint32_t shared_bytes = 0;           // of each block, with the driver's part if the kernel uses that
  std::uint32_t reserved_shared_start = 0;  // where that part is
  std::uint32_t stack_bytes = 0;            // of each thread
  std::uint32_t stack_stride = 0;           // on the host
  Address grid_workspace = 0;               // where a cooperative launch keeps its barrier

  std::uint64_t window = 0;  // how many have ended
  Cycle clock_lead = 0;      // of the clock over simulated time, when the launch began
  bool reads_warp_id = false;

  // Whether some warp was seen to repeat itself; whether every write is being checked; whether one changed anything.
  std::atomic<bool> repetition_seen = false;
  bool watching = false;
  std::atomic<bool> changed = false;
  std::atomic<bool> uses_host_memory = false;

  std::mutex output_mutex;
  std::set<std::uint32_t> warned_places;

 private:
  void check_shape() const;
  void size_shared_memory();
  void size_stack();
};

}  // namespace warpsim::exec
