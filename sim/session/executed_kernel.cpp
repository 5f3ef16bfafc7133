#include "sim/session/executed_kernel.h"

#include "traces/exec/device_runtime.h"
#include "traces/ptx/launch_directives.h"

namespace warpsim {
namespace {

std::vector<std::string> stray_read_choices() { return {"fault", "warn"}; }

const Param<std::string> kStrayReads{
    {.key = "exec.stray_reads",
     .fallback = "fault",
     .choices = stray_read_choices,
     .doc = "What a read out of bounds does if a real card would let it pass: stop the kernel, or warn and give 0."}};

struct ExecutedVisits {
  std::shared_ptr<const exec::Launch> launch;

  std::shared_ptr<ptx::VisitSource> operator()() const { return exec::make_visit_source(*launch); }
};

CopyCommand child_copy(const exec::DeviceCopy& copy, std::shared_ptr<exec::DeviceMemory> memory) {
  return {.kind = copy.value ? CopyKind::fill : CopyKind::device_to_device,
          .bytes = copy.bytes,
          .destination = copy.to,
          .move = [copy, memory = std::move(memory)] {
            static_cast<void>(copy.value ? memory->fill(copy.to, copy.bytes, *copy.value)
                                         : memory->copy(copy.to, copy.from, copy.bytes));
          }};
}

std::vector<ChildCommand> children_of(const exec::Launch& parent, const Client& client) {
  std::vector<ChildCommand> children;
  for (exec::DeviceCommand& child : parent.options.runtime->take_commands()) {
    if (auto* launch = std::get_if<exec::Launch>(&child.work)) {
      children.push_back({executed_kernel(std::move(*launch), client), std::move(child.after)});
    } else {
      children.push_back(
          {child_copy(std::get<exec::DeviceCopy>(child.work), parent.module->memory()), std::move(child.after)});
    }
  }
  return children;
}

}  // namespace

KernelCommand executed_kernel(exec::Launch launch, const Client& client) {
  const std::shared_ptr<const exec::Kernel> kernel = launch.module->kernel(launch.shape.kernel);
  const DeviceLimits& limits = client.limits();
  launch.shape.static_shared_bytes = kernel->static_shared_bytes;
  launch.shape.local_bytes = kernel->local_bytes;
  ptx::apply_directives(kernel->program->kernel(), launch.shape);
  launch.options.warps_per_sm = limits.warps_per_sm;
  launch.options.independent_threads = limits.independent_thread_scheduling;
  launch.options.warn_on_stray_reads |= client.config()[kStrayReads] == "warn";
  launch.options.runtime = std::make_shared<exec::DeviceRuntime>(launch.module->memory());

  const MachineView machine{.sm_count = limits.sm_count, .clock_mhz = limits.clock_mhz};
  const auto shared = std::make_shared<const exec::Launch>(std::move(launch));
  return {.shape = shared->shape,
          .program = kernel->program,
          .visits = ExecutedVisits{shared},
          .execute =
              [shared, machine](std::uint64_t first, std::uint64_t end, const BlockProgress& progress) {
                return exec::run_functional(*shared, machine, progress, {first, end}).warp_instructions;
              },
          .execute_in_turns =
              [shared, machine](BlockProgress progress) {
                return exec::start_functional(*shared, machine, std::move(progress));
              },
          .take_children = [shared, &client] { return children_of(*shared, client); }};
}

bool follow_warp(KernelCommand& kernel, std::shared_ptr<exec::WarpTrail> trail) {
  auto* const visits = kernel.visits.target<ExecutedVisits>();
  if (visits == nullptr) return false;
  exec::Launch followed = *visits->launch;
  followed.options.trail = std::move(trail);
  visits->launch = std::make_shared<const exec::Launch>(std::move(followed));
  return true;
}

}  // namespace warpsim
