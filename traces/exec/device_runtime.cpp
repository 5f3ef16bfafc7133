#include "traces/exec/device_runtime.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "traces/exec/memory/spaces.h"
#include "traces/stream/kernel_name.h"

namespace warpsim::exec {
namespace {

constexpr std::uint64_t kPerThreadStream = 2, kTailStream = 3, kFireAndForgetStream = 4;  // as in CUDA's headers
constexpr std::uint64_t kParameterBufferBytes = std::uint64_t{512} << 20;                 // costs only what is touched

struct DeviceErrorText {
  DeviceError code;
  std::string_view name, text;
};

constexpr auto kDeviceErrorTexts = std::to_array<DeviceErrorText>({
    {DeviceError::success, "cudaSuccess", "no error"},
    {DeviceError::invalid_value, "cudaErrorInvalidValue", "invalid argument"},
    {DeviceError::memory_allocation, "cudaErrorMemoryAllocation", "out of memory"},
    {DeviceError::invalid_configuration, "cudaErrorInvalidConfiguration", "invalid configuration argument"},
    {DeviceError::invalid_device_function, "cudaErrorInvalidDeviceFunction", "invalid device function"},
    {DeviceError::invalid_resource_handle, "cudaErrorInvalidResourceHandle", "invalid resource handle"},
});

// "" if it can be launched. These limits are the same on every card.
std::string_view objection_to_child(const LaunchShape& shape, const Kernel& kernel) {
  const Dim3& block = shape.block;
  const std::optional<Dim3>& bound = kernel.program->kernel().max_threads;
  if (shape.grid.count() == 0 || shape.grid.x >= 1U << 31 || std::max(shape.grid.y, shape.grid.z) > 65535)
    return "its grid is empty or too large";
  if (block.count() == 0 || std::max(block.x, block.y) > 1024 || block.z > 64 || block.count() > 1024)
    return "a block must have 1 to 1024 threads";
  if (bound && block.count() > bound->count()) return "its blocks are larger than its __launch_bounds__ allow";
  return std::uint64_t{shape.dynamic_shared_bytes} + kernel.static_shared_bytes > 48 << 10
             ? "it asks for over 48 KiB of shared memory"
             : "";
}

}  // namespace

Launch child_of(const Launch& parent, Address function, LaunchShape shape) {
  const auto& functions = parent.module->module()->functions;
  const std::uint64_t index = (function - kFunctionWindow) / kFunctionSpacing;
  if (index >= functions.size() || !functions[index].is_kernel || !functions[index].has_body) {
    throw DeviceCallFailure{DeviceError::invalid_device_function,
                            fmt::format("{:#x} cannot be launched: it is not a kernel of this module", function)};
  }
  shape.kernel = functions[index].name;
  const std::shared_ptr<const Kernel> kernel = parent.module->kernel(shape.kernel);
  if (const std::string_view why = objection_to_child(shape, *kernel); !why.empty()) {
    throw DeviceCallFailure{DeviceError::invalid_configuration,
                            fmt::format("kernel {} cannot be launched: {}", short_kernel_name(shape.kernel), why)};
  }
  Launch child{parent.module, std::move(shape), std::vector<std::byte>(kernel->parameter_bytes), parent.options,
               parent.grid_id};
  child.options.trail.reset();
  child.options.runtime.reset();
  return child;
}

Address DeviceRuntime::new_buffer(std::uint64_t bytes) {
  if (!grid_.buffers) {
    grid_.buffers_base = memory_->allocate(kParameterBufferBytes, "the parameters of child launches").value_or(0);
    grid_.buffers.emplace(grid_.buffers_base, grid_.buffers_base != 0 ? kParameterBufferBytes : 0);
  }
  const Address buffer = grid_.buffers->allocate(std::max<std::uint64_t>(bytes, 1));
  if (buffer == 0)
    throw DeviceCallFailure{DeviceError::memory_allocation, "there is no room for a launch's parameters"};
  return buffer;
}

void DeviceRuntime::free_buffers() {
  if (grid_.buffers_base != 0) memory_->free(std::exchange(grid_.buffers_base, 0));
}

Address DeviceRuntime::prepare(Launch child) {
  const Address buffer = new_buffer(child.parameters.size());
  grid_.prepared.insert_or_assign(buffer, std::move(child));
  return buffer;
}

Launch DeviceRuntime::take_prepared(Address buffer) {
  auto entry = grid_.prepared.extract(buffer);
  if (entry.empty()) throw DeviceCallFailure{DeviceError::invalid_value};
  return std::move(entry.mapped());
}

void DeviceRuntime::launch(Launch child, Address buffer, const DeviceStream& stream) {
  if (!child.parameters.empty() && !memory_->read(buffer, child.parameters))
    throw DeviceCallFailure{DeviceError::invalid_value};
  if (grid_.buffers) grid_.buffers->free(buffer);
  add({std::move(child)}, stream);
}

void DeviceRuntime::copy(const DeviceCopy& copy, const DeviceStream& stream) {
  if (copy.bytes == 0) return;
  if (memory_->host_pointer(copy.to, copy.bytes) == nullptr ||
      (!copy.value && memory_->host_pointer(copy.from, copy.bytes) == nullptr)) {
    throw DeviceCallFailure{DeviceError::invalid_value,
                            "a copy or memset is not within one allocation of global memory"};
  }
  add({copy}, stream);
}

DeviceRuntime::Frontier& DeviceRuntime::frontier_of(std::uint64_t handle) {
  const auto found = grid_.created.find(handle);
  if (found != grid_.created.end()) return found->second;
  throw DeviceCallFailure{DeviceError::invalid_resource_handle, "a stream or event was not created by this grid"};
}

// The default stream is shared by the threads of a block.
DeviceRuntime::Frontier& DeviceRuntime::frontier_of(const DeviceStream& stream) {
  if (stream.handle > kPerThreadStream) return frontier_of(stream.handle);
  return grid_
      .implicit_streams[{stream.caller.first, stream.handle == kPerThreadStream ? stream.caller.second + 1 : 0}];
}

void DeviceRuntime::add(DeviceCommand command, const DeviceStream& stream) {
  if (stream.handle != kTailStream && stream.handle != kFireAndForgetStream)
    command.after = std::exchange(frontier_of(stream), {grid_.commands.size()});
  (stream.handle == kTailStream ? grid_.tail : grid_.commands).push_back(std::move(command));
}

std::uint64_t DeviceRuntime::create_handle() {
  grid_.created.try_emplace(grid_.next_handle);
  return grid_.next_handle++;
}

void DeviceRuntime::destroy_handle(std::uint64_t handle) {
  if (grid_.created.erase(handle) == 0) throw DeviceCallFailure{DeviceError::invalid_resource_handle};
}

void DeviceRuntime::record(std::uint64_t event, const DeviceStream& stream) {
  frontier_of(event) = frontier_of(stream);
}

void DeviceRuntime::wait(std::uint64_t event, const DeviceStream& stream) {
  const Frontier awaited = frontier_of(event);
  Frontier& own = frontier_of(stream);
  own.insert(own.end(), awaited.begin(), awaited.end());
}

DeviceError DeviceRuntime::last_error(const DeviceThread& thread) const {
  const auto found = grid_.errors.find(thread);
  return found == grid_.errors.end() ? DeviceError::success : found->second;
}

void DeviceRuntime::set_last_error(const DeviceThread& thread, DeviceError code) {
  if (code == DeviceError::success) {
    grid_.errors.erase(thread);
  } else {
    grid_.errors[thread] = code;
  }
}

Address DeviceRuntime::describe(DeviceError code, bool as_name) {
  std::string_view text = "unrecognized error code";
  for (const DeviceErrorText& known : kDeviceErrorTexts) {
    if (known.code == code) text = as_name ? known.name : known.text;
  }
  Address& place = grid_.texts[text];
  if (place != 0) return place;
  place = new_buffer(text.size() + 1);
  static_cast<void>(memory_->write(place, std::as_bytes(std::span(text.data(), text.size() + 1))));
  return place;
}

// Tail launches run one at a time, after everything else.
std::vector<DeviceCommand> DeviceRuntime::take_commands() {
  free_buffers();
  Grid grid = std::exchange(grid_, {});
  Frontier before(grid.commands.size());
  std::iota(before.begin(), before.end(), 0);
  for (DeviceCommand& command : grid.tail) {
    command.after = std::exchange(before, {grid.commands.size()});
    grid.commands.push_back(std::move(command));
  }
  return std::move(grid.commands);
}

}  // namespace warpsim::exec
