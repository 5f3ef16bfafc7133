// What one grid has asked of the CUDA runtime. No kernel can wait for its children, so they are only collected here,
// with the order that their streams give them, and run once the grid has finished.
#pragma once

#include <map>
#include <optional>
#include <variant>

#include "traces/exec/launch.h"
#include "traces/exec/memory/device_heap.h"

namespace warpsim::exec {

// How the names of the runtime's functions start in PTX.
inline constexpr std::string_view kDeviceRuntimePrefix = "__cudaCDP2";

// As cudaError_t.
enum class DeviceError : std::uint32_t {
  success = 0,
  invalid_value = 1,
  memory_allocation = 2,
  invalid_configuration = 9,
  invalid_device_function = 98,
  invalid_resource_handle = 400,
};

struct DeviceCallFailure {
  DeviceError code;
  std::string reason{};  // for a warning
};

using DeviceThread = std::pair<std::uint64_t, unsigned>;  // the block, and the thread in it

struct DeviceStream {
  std::uint64_t handle = 0;
  DeviceThread caller;
};

struct DeviceCopy {
  Address to = 0, from = 0;
  std::uint64_t bytes = 0;
  std::optional<std::byte> value{};  // for a memset
};

struct DeviceCommand {
  std::variant<Launch, DeviceCopy> work;
  std::vector<std::size_t> after{};  // earlier commands of the same grid
};

// A launch of the kernel that `function` points at, without its parameters. Throws DeviceCallFailure.
Launch child_of(const Launch& parent, Address function, LaunchShape shape);

// Its functions throw DeviceCallFailure.
class DeviceRuntime {
 public:
  explicit DeviceRuntime(std::shared_ptr<DeviceMemory> memory) : memory_(std::move(memory)) {}
  DeviceRuntime(const DeviceRuntime&) = delete;
  DeviceRuntime& operator=(const DeviceRuntime&) = delete;
  ~DeviceRuntime() { free_buffers(); }

  // A thread gets a buffer, writes the parameters there, and launches.
  Address new_buffer(std::uint64_t bytes);
  Address prepare(Launch child);
  Launch take_prepared(Address buffer);
  void launch(Launch child, Address buffer, const DeviceStream& stream);
  void copy(const DeviceCopy& copy, const DeviceStream& stream);

  // Of a stream or an event.
  std::uint64_t create_handle();
  void destroy_handle(std::uint64_t handle);
  void record(std::uint64_t event, const DeviceStream& stream);
  void wait(std::uint64_t event, const DeviceStream& stream);

  [[nodiscard]] DeviceError last_error(const DeviceThread& thread) const;
  void set_last_error(const DeviceThread& thread, DeviceError code);
  // The address of its name or its text.
  Address describe(DeviceError code, bool as_name);

  // Once the grid has finished. A graph may then run it again.
  std::vector<DeviceCommand> take_commands();

 private:
  using Frontier = std::vector<std::size_t>;  // the commands that whatever comes next must follow
  struct Grid {
    Address buffers_base = 0;
    std::optional<DeviceHeap> buffers{};
    std::map<Address, Launch> prepared{};
    std::map<std::string_view, Address> texts{};
    std::map<std::uint64_t, Frontier> created{};
    std::map<DeviceThread, Frontier> implicit_streams{};
    std::map<DeviceThread, DeviceError> errors{};
    std::vector<DeviceCommand> commands{}, tail{};
    std::uint64_t next_handle = 0x100;  // above those that the runtime reserves
  };

  Frontier& frontier_of(std::uint64_t handle);
  Frontier& frontier_of(const DeviceStream& stream);
  void add(DeviceCommand command, const DeviceStream& stream);
  void free_buffers();

  std::shared_ptr<DeviceMemory> memory_;
  Grid grid_;
};

}  // namespace warpsim::exec
