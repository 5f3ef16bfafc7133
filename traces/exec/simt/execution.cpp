#include "traces/exec/simt/execution.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "traces/base/error.h"
#include "traces/exec/decode/decode_kernel.h"
#include "traces/exec/machine/banks.h"
#include "traces/exec/memory/copy_bytes.h"
#include "traces/exec/memory/spaces.h"
#include "traces/exec/simt/special_registers.h"
#include "traces/stream/kernel_name.h"

namespace warpsim::exec {
namespace {

constexpr std::uint64_t kMaxBlockThreads = 1024;
constexpr std::uint64_t kMaxClusterBlocks = 32;
constexpr std::uint64_t kMaxStackBytes = std::uint64_t{2} << 20;
constexpr std::uint64_t kGridWorkspaceBytes = 64;
constexpr std::uint64_t kWarpsWorthDecodingAgain = 256;

std::shared_ptr<const Kernel> kernel_of(const Launch& launch, bool is_timed) {
  const LaunchShape& shape = launch.shape;
  if (launch.options.trail)
    return std::make_shared<const Kernel>(decode_kernel(*launch.module, shape.kernel, launch.options.trail));
  const bool is_wide = !is_timed && shape.grid.count() * shape.warps_per_block() >= kWarpsWorthDecodingAgain;
  return is_wide ? launch.module->wide_kernel(shape.kernel) : launch.module->kernel(shape.kernel);
}

}  // namespace

Dim3 position_in(const Dim3& extent, std::uint64_t index) {
  if (index < extent.x) return {static_cast<std::uint32_t>(index), 0, 0};
  const std::uint64_t row = index / extent.x;
  return {static_cast<std::uint32_t>(index % extent.x), static_cast<std::uint32_t>(row % extent.y),
          static_cast<std::uint32_t>(row / extent.y)};
}

std::string to_string(const Dim3& position) { return fmt::format("({},{},{})", position.x, position.y, position.z); }

Execution::Execution(Launch request, bool is_timed)
    : launch(std::move(request)),
      kernel(kernel_of(launch, is_timed)),
      code(*kernel->code),
      memory(*launch.module->memory()),
      timed(is_timed) {
  launch.shape.static_shared_bytes = kernel->static_shared_bytes;
  launch.shape.local_bytes = kernel->local_bytes;
  check_shape();
  size_stack();
  size_shared_memory();
  launch.options.independent_threads |= is_machine_code;
  const Symbol& bank = launch.module->constant_bank();
  constant_bank = {memory.host_pointer(bank.address, bank.bytes), 0, static_cast<std::uint32_t>(bank.bytes),
                   Space::constant};
  parameters = {launch.parameters.data(), 0, kernel->parameter_bytes, Space::constant};
  for (std::uint32_t thread = 0; thread < shape().warps_per_block() * kWarpSize; ++thread) {
    const Dim3 id = position_in(shape().block, thread);
    thread_ids[0].push_back(id.x);
    thread_ids[1].push_back(id.y);
    thread_ids[2].push_back(id.z);
  }
  if (shape().cooperative) grid_workspace = memory.allocate(kGridWorkspaceBytes, "the grid's barrier").value_or(0);
}

Execution::~Execution() {
  if (grid_workspace != 0) memory.free(grid_workspace);
}

// A card's own limits are the caller's to check; these are what the executor can represent.
void Execution::check_shape() const {
  const auto refuse = [&](const std::string& why) {
    throw InputError(fmt::format("cannot launch {}: {}", kernel_name(), why));
  };
  const auto fits = [](const Dim3& size, std::uint64_t most) {
    return std::max({size.x, size.y, size.z}) <= most && size.count() >= 1 && size.count() <= most;
  };
  const Dim3& grid = shape().grid;
  const Dim3& cluster = shape().cluster;
  if (!fits(shape().block, kMaxBlockThreads))
    refuse(fmt::format("a block must have 1 to {} threads", kMaxBlockThreads));
  if (!fits(cluster, kMaxClusterBlocks)) refuse(fmt::format("a cluster must have 1 to {} blocks", kMaxClusterBlocks));
  if (grid.count() == 0) refuse("the grid is empty");
  if (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
    refuse(fmt::format("the grid {} is not a multiple of the cluster {}", to_string(grid), to_string(cluster)));
  }
  if (shape().dynamic_shared_bytes > kSharedOffsetMask - shape().static_shared_bytes) {
    refuse(fmt::format("a block's shared memory must be under {} bytes", kSharedOffsetMask + 1));
  }
  if (launch.parameters.size() < kernel->parameter_bytes) {
    refuse(fmt::format("it takes {} bytes of parameters, but {} were given", kernel->parameter_bytes,
                       launch.parameters.size()));
  }
}

// The driver keeps some for cooperative groups: before the kernel's own in Hopper's machine code, and otherwise after.
void Execution::size_shared_memory() {
  const std::uint32_t own = shape().shared_bytes();
  bool asks = reads_special(code, "%reserved_smem");
  if (is_machine_code) {
    const ptx::MachineMemory& layout = kernel->program->kernel().machine->memory;
    shared_bytes = layout.reserved_shared_bytes + own;
    if (layout.reserved_shared_bytes != 0) return;
    for (const ptx::DriverWord& word : layout.driver_words) asks = asks || word.special.starts_with("%reserved_smem");
  }
  reserved_shared_start = round_up(own, 16U);
  shared_bytes = asks ? reserved_shared_start + kReservedSharedBytes : own;
}

void Execution::size_stack() {
  // Frames here also hold the arguments that a card passes in registers, so the limit is taken generously.
  const std::uint64_t spare = code.unbounded_stack ? std::uint64_t{2} * launch.options.stack_bytes : 0;
  stack_bytes =
      static_cast<std::uint32_t>(std::min(round_up<std::uint64_t>(code.stack_bytes + spare, 16), kMaxStackBytes));
  // Lanes a power of two apart would all fall in one set of the host's cache.
  stack_stride = stack_bytes % 256 == 0 && stack_bytes != 0 ? stack_bytes + 64 : stack_bytes;
}

void Execution::begin(const MachineView& view) {
  machine = view;
  clock_lead = memory.clock().skipped();
  reads_warp_id = reads_special(code, "%warpid");
  constants = AlignedBytes(code.constants.size());
  std::ranges::copy(code.constants, constants.data());
  if (is_machine_code) {
    machine_banks = fill_constant_banks(*this);
    constant_bank =
        parameters = {machine_banks.data(), 0, static_cast<std::uint32_t>(machine_banks.size()), Space::constant};
  }
  for (const ParameterRow& parameter : code.parameter_rows) {
    const unsigned bits = ptx::bits_of(parameter.type);
    const std::uint64_t value = load_bytes(parameters.host + parameter.offset, bits / 8);
    fill_row(constants.data() + parameter.row.slot.bits - Slot::kConstant, parameter.row.width,
             extend(value, bits, ptx::is_signed(parameter.type)));
  }
  fill_launch_specials(*this);
}

std::string Execution::describe_place(std::uint32_t place) const {
  const ptx::Instruction& instruction = *code.places[place];
  const ptx::Module& module = *kernel->program->module;
  std::string in_ptx = fmt::format("{}:{}: `{}`", module.name, instruction.line, instruction.text);
  if (is_machine_code && instruction.line >= ptx::kFirstListingLine) {
    const Op& op = kernel->program->kernel().machine->instructions[instruction.line - ptx::kFirstListingLine].op;
    in_ptx = fmt::format("{}, at {:#06x}: `{}`", module.name, op.pc, instruction.text);
  }
  const auto file = module.files.find(instruction.source.file);
  if (instruction.source.line == 0 || file == module.files.end()) return in_ptx;
  return fmt::format("{}:{} ({})", file->second, instruction.source.line, in_ptx);
}

bool Execution::may_reach(Address address) const {
  if (!launch.options.may_reach) return true;
  const Allocation* allocation = memory.find(address);
  return allocation == nullptr || launch.options.may_reach(allocation->base);
}

std::string Execution::kernel_name() const { return demangled(shape().kernel); }

}  // namespace warpsim::exec
