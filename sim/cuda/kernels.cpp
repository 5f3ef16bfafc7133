#include "sim/cuda/kernels.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "sim/session/executed_kernel.h"
#include "traces/base/error.h"
#include "traces/ptx/launch_directives.h"
#include "traces/stream/kernel_name.h"

namespace warpsim::cudart {
namespace {

constexpr std::uint32_t kDefaultSharedLimit = 48 * 1024;  // a kernel must opt in to more
constexpr unsigned kPortableCluster = 8;
constexpr Dim3 kNoCluster{0, 0, 0};
constexpr int kSetAsideLimit = 6;  // cudaLimitPersistingL2CacheSize

Status status_of(LaunchProblem problem) {
  switch (problem) {
    case LaunchProblem::registers:
      return Status::launch_out_of_resources;
    case LaunchProblem::shared_memory:
      return Status::invalid_value;
    case LaunchProblem::cluster:
      return Status::invalid_cluster_size;
    case LaunchProblem::cooperative_grid:
      return Status::cooperative_launch_too_large;
    default:
      return Status::invalid_configuration;
  }
}

std::uint32_t room_beside(std::uint32_t static_bytes, std::uint32_t limit) {
  return limit - std::min(limit, static_bytes);
}

int as_int(std::uint64_t value) { return static_cast<int>(value); }

}  // namespace

Answer Kernels::serve(const Call<FindKernel>& call) {
  const std::shared_ptr<const exec::Kernel> kernel = modules_.loaded(call.module, call.gpu)->kernel(call.text());
  std::vector<ParameterFacts> parameters;
  parameters.reserve(kernel->parameters.size());
  for (const exec::ParameterPlace& place : kernel->parameters) parameters.push_back({place.offset, place.bytes});
  return Answer::list(parameters, kernels_.add(Kernel{call.module, std::string(call.text())}));
}

Kernels::Prepared Kernels::prepare(const LaunchConfig& config, unsigned gpu, Bytes parameters) {
  const Kernel& kernel = kernels_[config.kernel];
  const Settings& settings = kernel.settings.at(gpu);
  constexpr std::uint64_t kAbsurdShared = std::numeric_limits<std::int32_t>::max();
  const std::optional<Dim3> cluster = config.cluster == kNoCluster ? settings.cluster : config.cluster;
  exec::Launch launch{
      .module = modules_.loaded(kernel.module, gpu),
      .shape = {.kernel = kernel.name,
                .grid = config.grid,
                .block = config.block,
                .cluster = cluster.value_or(Dim3{}),
                .dynamic_shared_bytes = static_cast<std::uint32_t>(std::min(config.shared_bytes, kAbsurdShared)),
                .carveout_percent = settings.carveout_percent,
                .cooperative = config.cooperative,
                .persistence = {config.persistence.window, other_limits_[kSetAsideLimit], config.persistence.resets}},
      .parameters = {parameters.begin(), parameters.end()},
      .options = options_,
      .grid_id = launched_.at(gpu) + 1};
  launch.options.gpu = gpu;
  if (devices_ != nullptr)
    launch.options.may_reach = [this, gpu](Address base) { return devices_->may_reach(gpu, base); };
  launch.parameters.resize(launch.module->kernel(kernel.name)->parameter_bytes);
  Prepared prepared{.command = executed_kernel(std::move(launch), client_), .settings = settings};
  prepared.cluster = cluster ? cluster : prepared.command.program->kernel().required_cluster;
  prepared.command.registers_by_architecture = modules_.registers_of(kernel.module, kernel.name);
  prepared.shape = client_.resolve(prepared.command);
  prepared.max_dynamic_shared =
      settings.max_dynamic_shared.value_or(room_beside(prepared.shape.static_shared_bytes, kDefaultSharedLimit));
  return prepared;
}

void Kernels::reset(unsigned gpu) {
  for (auto& [handle, kernel] : kernels_.items()) kernel.settings.at(gpu) = {};
  const exec::LaunchOptions first;
  options_.heap_bytes = first.heap_bytes;
  options_.stack_bytes = first.stack_bytes;
  other_limits_.clear();
}

unsigned Kernels::largest_cluster(const Settings& settings) const {
  const unsigned limit = client_.limits().blocks_per_cluster;
  return settings.large_clusters ? limit : std::min(limit, kPortableCluster);
}

void Kernels::check(const Prepared& launch) const {
  const LaunchShape& shape = launch.shape;
  const ptx::Function& function = launch.command.program->kernel();
  const auto refuse = [&](Status status, const std::string& why) {
    throw Refusal(status, fmt::format("kernel {} cannot be launched: {}", short_kernel_name(shape.kernel), why));
  };
  const LaunchVerdict verdict = judge_launch(client_.limits(), shape);
  // A GPU with no clusters at all lacks a unit, which the session refuses by name.
  if (verdict.problem == LaunchProblem::cluster && client_.limits().blocks_per_cluster == 1) return;
  if (verdict.problem != LaunchProblem::none) throw Refusal(status_of(verdict.problem), verdict.message);
  if (shape.dynamic_shared_bytes > launch.max_dynamic_shared) {
    refuse(Status::invalid_value,
           fmt::format("it asks for {} bytes of dynamic shared memory, and may have {}; raise that with "
                       "cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes)",
                       shape.dynamic_shared_bytes, launch.max_dynamic_shared));
  }
  if (function.max_threads && shape.block.count() > function.max_threads->count()) {
    refuse(Status::invalid_value, fmt::format("its blocks have {} threads, and its __launch_bounds__ allow {}",
                                              shape.block.count(), function.max_threads->count()));
  }
  if (function.required_threads && shape.block != *function.required_threads) {
    refuse(Status::invalid_value, "its blocks are not of the size that the kernel requires (.reqntid)");
  }
  if (function.needs_cluster && !launch.cluster) {
    refuse(Status::invalid_cluster_size, "it needs a cluster size; give it cudaLaunchAttributeClusterDimension");
  }
  if (const std::string why = ptx::cluster_objection(function, launch.cluster.value_or(Dim3{})); !why.empty()) {
    refuse(Status::invalid_cluster_size, why);
  }
  if (shape.cluster.count() > largest_cluster(launch.settings)) {
    refuse(Status::invalid_cluster_size,
           fmt::format("clusters of over {} blocks need cudaFuncAttributeNonPortableClusterSizeAllowed",
                       kPortableCluster));
  }
}

Answer Kernels::serve(const Call<Launch>& call) {
  const std::string& name = kernels_[call.config.kernel].name;
  const auto because = [&](std::string_view why) {
    return fmt::format("kernel {} cannot be launched: {}", short_kernel_name(name), why);
  };
  try {
    if (streams_.gpu_of(call.target, call.gpu) != call.gpu) {
      throw Refusal(Status::invalid_resource_handle, because("its stream is of another GPU than the current one"));
    }
    Prepared launch = prepare(call.config, call.gpu, call.payload);
    check(launch);
    ++launched_.at(call.gpu);
    return {streams_.submit(call.target, call.gpu, std::move(launch.command))};
  } catch (const Refusal& refusal) {
    refused_.add(call.ticket, refusal.status(), *refusal.what() != '\0' ? refusal.what() : because(refusal.reason()));
    throw Refusal(refusal.status());
  } catch (const InputError&) {
    refused_.warn(because("this GPU cannot run its code"));
    throw;
  }
}

unsigned Kernels::max_threads(const Prepared& kernel) const {
  const ptx::Function& function = kernel.command.program->kernel();
  LaunchShape shape{.registers = kernel.shape.registers};
  shape.block.x = client_.limits().threads_per_block;
  while (shape.block.x > kWarpSize && occupancy_of(client_.limits(), shape).blocks_per_sm == 0) {
    shape.block.x -= kWarpSize;
  }
  const Dim3 bound = function.max_threads.value_or(function.required_threads.value_or(shape.block));
  return static_cast<unsigned>(std::min(shape.block.count(), bound.count()));
}

Answer Kernels::serve(const Call<DescribeKernel>& call) {
  const Prepared kernel = prepare({.kernel = call.kernel}, call.gpu);
  const exec::LoadedModule& module = *modules_.loaded(kernels_[call.kernel].module, call.gpu);
  return Answer::of(
      KernelFacts{.registers = as_int(kernel.shape.registers),
                  .static_shared_bytes = as_int(kernel.shape.static_shared_bytes),
                  .constant_bytes = as_int(module.constant_bank().bytes),
                  .local_bytes = as_int(kernel.shape.local_bytes),
                  .max_threads = as_int(max_threads(kernel)),
                  .ptx_target = as_int(modules_.ptx_target(kernels_[call.kernel].module)),
                  .max_dynamic_shared_bytes = as_int(kernel.max_dynamic_shared),
                  .carveout_percent = kernel.settings.carveout_percent ? as_int(*kernel.settings.carveout_percent) : -1,
                  .large_clusters = kernel.settings.large_clusters ? 1 : 0,
                  .needs_cluster = kernel.command.program->kernel().needs_cluster || kernel.settings.cluster ? 1 : 0,
                  .required_cluster = kernel.cluster.value_or(kNoCluster)});
}

Answer Kernels::serve(const Call<ConfigureKernel>& call) {
  Settings& settings = kernels_[call.kernel].settings.at(call.gpu);
  const auto value = static_cast<std::uint32_t>(call.value);
  require(call.value >= 0 || (call.setting == KernelSetting::carveout && call.value == -1));
  const Dim3 cluster = settings.cluster.value_or(Dim3{});
  const std::uint32_t side = std::max(value, 1U);
  switch (call.setting) {
    case KernelSetting::max_dynamic_shared: {
      const LaunchShape shape = prepare({.kernel = call.kernel}, call.gpu).shape;
      const std::uint32_t room = room_beside(shape.static_shared_bytes, client_.limits().shared_per_block);
      if (value > room) {
        // This is where a launch with that much is refused: a program that checks will not try it.
        refused_.warn(fmt::format("{} may have {} bytes of dynamic shared memory on {}, not {}",
                                  short_kernel_name(shape.kernel), room, client_.config().name, value));
        throw Refusal(Status::invalid_value);
      }
      settings.max_dynamic_shared = value;
      break;
    }
    case KernelSetting::carveout:
      require(call.value <= 100);
      settings.carveout_percent = call.value < 0 ? std::nullopt : std::optional(value);
      break;
    case KernelSetting::large_clusters:
      settings.large_clusters = value != 0;
      break;
    case KernelSetting::cluster_x:
      settings.cluster = {side, cluster.y, cluster.z};
      break;
    case KernelSetting::cluster_y:
      settings.cluster = {cluster.x, side, cluster.z};
      break;
    case KernelSetting::cluster_z:
      settings.cluster = {cluster.x, cluster.y, side};
      break;
  }
  return {};
}

Answer Kernels::serve(const Call<AskOccupancy>& call) {
  require(call.config.block.count() > 0);
  client_.note_machine_query("the occupancy of a kernel");
  const Prepared kernel = prepare(call.config, call.gpu);
  const DeviceLimits& limits = client_.limits();
  const bool fits = kernel.shape.block.count() <= max_threads(kernel) &&
                    kernel.shape.dynamic_shared_bytes <= kernel.max_dynamic_shared;
  const std::uint64_t blocks = fits ? occupancy_of(limits, kernel.shape).blocks_per_sm : 0;
  if (call.question == OccupancyQuestion::blocks_per_sm) return {blocks};
  const ptx::Function& function = kernel.command.program->kernel();
  require(kernel.cluster || !function.needs_cluster, Status::invalid_cluster_size);
  if (call.question == OccupancyQuestion::largest_cluster) return {fits ? largest_cluster(kernel.settings) : 0};

  const std::uint64_t size = kernel.shape.cluster.count();
  require(size > 0 && size <= largest_cluster(kernel.settings), Status::invalid_cluster_size);
  require(ptx::cluster_objection(function, kernel.cluster.value_or(Dim3{})).empty(), Status::invalid_cluster_size);
  return {limits.resident_clusters(size, blocks)};
}

Answer Kernels::serve(const Call<AccessLimit>& call) {
  // In the order of cudaLimit. Only the stack, the heap and L2's set-aside have an effect.
  constexpr int kStack = 0;
  constexpr int kHeap = 2;
  constexpr std::uint64_t kLargestStack = std::uint64_t{512} << 10;
  constexpr std::array<std::uint64_t, 7> kInitial{0, 1U << 20, 0, 2, 2048, 64, 0};
  require(call.limit >= 0 && call.limit < static_cast<int>(kInitial.size()), Status::unsupported_limit);
  if (call.limit == kStack) {
    require(!call.set || call.value <= kLargestStack);
    if (call.set) options_.stack_bytes = static_cast<std::uint32_t>(round_up<std::uint64_t>(call.value, 16));
    return {options_.stack_bytes};
  }
  if (call.limit == kHeap) {
    require(!call.set || call.value <= client_.limits().memory_bytes, Status::memory_allocation);
    if (call.set) options_.heap_bytes = call.value;
    return {options_.heap_bytes};
  }
  std::uint64_t& value = other_limits_.try_emplace(call.limit, kInitial.at(call.limit)).first->second;
  if (call.set) value = call.value;
  return {value};
}

}  // namespace warpsim::cudart
