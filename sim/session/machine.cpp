#include "sim/session/machine.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "traces/base/error.h"

namespace warpsim {
namespace {

// How far one busy GPU may run ahead of another, which bounds how late work that crosses between them can start.
constexpr double kGpuLeadNs = 500;
// How often a kernel that is not timed looks again at what it waits for.
constexpr double kTurnNs = 1000;

const auto kChildLaunch = nanoseconds("stream.child_launch_ns", 3000,
                                      "From a kernel's end until what it launched can start. An assumed value.");

// A deadlock or a spent budget ends the whole run.
bool stops_one_gpu(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const KernelFault& fault) {
    return fault.kind() != FaultKind::deadlock && fault.kind() != FaultKind::budget;
  } catch (...) {
    return false;
  }
}

// A copy or memset within a GPU is a kernel of the driver's.
Carrier carrier_of(const Command& command) {
  if (std::holds_alternative<KernelCommand>(command)) return Carrier::sms;
  const auto* copy = std::get_if<CopyCommand>(&command);
  if (copy == nullptr) return Carrier::none;
  return copy->kind == CopyKind::fill || copy->kind == CopyKind::device_to_device ? Carrier::sms : Carrier::copy_engine;
}

}  // namespace

Machine::Machine(Config config, SessionOptions options)
    : config_(std::move(config)),
      options_(std::move(options)),
      costs_(config_),
      child_launch_ns_(config_[kChildLaunch]),
      catalog_(config_, options_),
      sampler_(config_, catalog_,
               [this](const KernelCommand& kernel, std::uint64_t first, std::uint64_t end) {
                 return execute(kernel, first, end);
               }),
      copy_engines_(config_, costs_.gpus),
      movers_(options_.engine.threads),
      order_(options_.listener) {
  for (unsigned gpu = 0; gpu < costs_.gpus; ++gpu) {
    gpus_.push_back({TimedGpu(config_, options_.engine),
                     Admission(agenda_, costs_, [this](const TaskPtr& task) { start_kernel(task); })});
  }
}

void Machine::expect_clients(std::size_t count) {
  // A profiler that empties the caches before each launch also runs them one at a time.
  const bool serial = options_.engine.cold && count == 1;
  for (Gpu& gpu : gpus_) {
    gpu.admission.set_rules(count > 1 && options_.sharing == Sharing::time_slicing,
                            serial ? 1 : costs_.concurrent_kernels);
  }
}

void Machine::for_each_piece(std::uint64_t bytes, const Client::Piece& piece) {
  constexpr std::uint64_t kPieceBytes = std::uint64_t{2} << 20;  // a huge page, so that no two threads clear the same
  movers_.for_each(divide_up(bytes, kPieceBytes), bytes > kPieceBytes, [&](std::size_t index, unsigned /*thread*/) {
    piece(index * kPieceBytes, std::min(kPieceBytes, bytes - index * kPieceBytes));
  });
  if (double* total = options_.engine.parallel_seconds) *total += movers_.take_shared_seconds();
}

void Machine::add(const TaskPtr& task, std::span<const TaskPtr> after) {
  task->generation = task->tenant->generations.at(task->options.gpu);
  task->carrier = carrier_of(task->command);
  if (std::holds_alternative<KernelCommand>(task->command)) order_.number(task);
  for (const TaskPtr& earlier : after) {
    if (earlier->ended) follow(*task, *earlier);
    if (earlier->over()) continue;
    ++task->awaited;
    if (earlier->options.gpu != task->options.gpu) ++task->tenant->crossings;
    earlier->followers.push_back(task);
  }
  if (task->awaited == 0) release(task);
}

void Machine::step() {
  Gpu* earliest = nullptr;
  unsigned busy = 0;
  for (Gpu& gpu : gpus_) {
    if (!gpu.timed.busy()) continue;
    ++busy;
    if (earliest == nullptr || gpu.timed.now_ns() < earliest->timed.now_ns()) earliest = &gpu;
  }
  const double due_ns = agenda_.next_ns();
  if (earliest != nullptr && earliest->timed.now_ns() < due_ns) {
    advance(*earliest, busy > 1 ? std::min(due_ns, earliest->timed.now_ns() + kGpuLeadNs) : due_ns);
  } else if (!agenda_.empty()) {
    agenda_.do_next();
  } else {
    throw std::logic_error("a client waits, but nothing is under way");
  }
}

double Machine::next_step_ns() const {
  double next_ns = agenda_.next_ns();
  for (const Gpu& gpu : gpus_) {
    if (gpu.timed.busy()) next_ns = std::min(next_ns, gpu.timed.now_ns());
  }
  return next_ns;
}

void Machine::fail(Tenant& tenant, std::exception_ptr failure) {
  if (!tenant.failure) tenant.failure = std::move(failure);
  for (std::uint64_t& generation : tenant.generations) ++generation;
  tenant.crossings = 0;
  for (Gpu& gpu : gpus_) abandon_kernels(gpu, tenant, tenant.failure);
  order_.flush();
}

// For the exception that is being handled. The other GPUs go on, unless work on one waits for work on another.
void Machine::fail_gpu(Tenant& tenant, unsigned gpu) {
  const std::exception_ptr failure = std::current_exception();
  if (gpus_.size() == 1 || tenant.crossings > 0 || !stops_one_gpu(failure)) return fail(tenant, failure);
  if (!tenant.faults.at(gpu)) tenant.faults.at(gpu) = failure;
  ++tenant.generations.at(gpu);
  abandon_kernels(gpus_[gpu], tenant, failure);
  order_.flush();
}

// A tenant's running kernels must not outlive its memory, and an engine can only drop all of its launches.
void Machine::abandon_kernels(Gpu& gpu, const Tenant& tenant, const std::exception_ptr& failure) {
  if (!gpu.timed.runs_kernel_of(tenant)) return;
  for (const TaskPtr& task : gpu.timed.abandon()) {
    agenda_.at(agenda_.now_ns(), [&gpu] { gpu.admission.release(); });
    if (!task->cancelled()) fail(*task->tenant, failure);
  }
}

template <typename Work>
void Machine::guarded(const TaskPtr& task, Work&& work) {
  if (task->cancelled()) return;
  try {
    work();
  } catch (...) {
    fail_gpu(*task->tenant, task->options.gpu);
  }
}

void Machine::release(const TaskPtr& task) {
  agenda_.at(task->ready_ns + task->lead_ns, [this, task] { guarded(task, [&] { start(task); }); });
}

void Machine::start(const TaskPtr& task) {
  if (std::holds_alternative<KernelCommand>(task->command)) {
    gpus_[task->options.gpu].admission.offer(task);
  } else if (const auto* copy = std::get_if<CopyCommand>(&task->command)) {
    start_copy(task, *copy);
  } else {
    const auto* host = std::get_if<HostCommand>(&task->command);
    if (host != nullptr && host->call) host->call();
    task->lag += std::exchange(task->tenant->in_host_function, {});
    end(*task, agenda_.now_ns());
  }
}

void Machine::end(Task& task, double end_ns) {
  task.ended = true;
  task.end_ns = end_ns;
  task.command = HostCommand{};
  task.tenant->last_end_ns = std::max(task.tenant->last_end_ns, end_ns);
  for (const TaskPtr& follower : std::exchange(task.followers, {})) {
    if (follower->options.gpu != task.options.gpu) --task.tenant->crossings;
    follow(*follower, task);
    if (--follower->awaited == 0) release(follower);
  }
}

void Machine::follow(Task& follower, const Task& earlier) const {
  const Carrier own = carrier_of(follower.command);
  const bool switches = own != Carrier::none && earlier.carrier != Carrier::none && own != earlier.carrier;
  delay_until(follower.ready_ns, follower.lag, earlier.end_ns + (switches ? costs_.engine_switch_ns : 0), earlier.lag);
  if (own == Carrier::none) follower.carrier = earlier.carrier;
}

void Machine::start_kernel(const TaskPtr& task) {
  Gpu& gpu = gpus_[task->options.gpu];
  guarded(task, [&] {
    const auto& kernel = std::get<KernelCommand>(task->command);
    ++launches_;
    if (options_.functional || !options_.selection.includes(task->launch, kernel.shape.kernel)) {
      if (kernel.execute_in_turns) return take_turn(task, kernel.execute_in_turns(progress_of(kernel)));
      execute(kernel, 0, kernel.shape.grid.count());
      return schedule_kernel_end(task, std::nullopt, false);
    }
    ++selected_;
    if (options_.selection.sample) {
      start_sampled(task, kernel);
    } else {
      gpu.timed.submit(task, catalog_.source(kernel), agenda_.now_ns());
    }
  });
  if (task->cancelled()) agenda_.at(agenda_.now_ns(), [&gpu] { gpu.admission.release(); });
}

void Machine::take_turn(const TaskPtr& task, const std::function<bool()>& turn) {
  if (turn()) return schedule_kernel_end(task, std::nullopt, false);
  if (options_.engine.on_progress) options_.engine.on_progress({});
  agenda_.at(agenda_.now_ns() + kTurnNs, [this, task, turn] {
    guarded(task, [&] { take_turn(task, turn); });
    if (task->cancelled()) gpus_[task->options.gpu].admission.release();
  });
}

// The parent ends with the last of them, and each of those with the last of its own.
void Machine::start_children(const TaskPtr& parent, std::vector<ChildCommand> children) {
  if (options_.recorder != nullptr) options_.recorder->on_child_launch();
  const auto task_for = [&](Command command, double delay_ns) {
    Task child{.command = std::move(command),
               .tenant = parent->tenant,
               .stream = parent->stream,
               .options = parent->options,
               .ready_ns = agenda_.now_ns() + delay_ns,
               .lag = parent->lag};
    child.options.graph_branch = false;
    return std::make_shared<Task>(std::move(child));
  };
  std::vector<TaskPtr> tasks;
  for (ChildCommand& child : children) {
    std::vector<TaskPtr> after;
    for (const std::size_t index : child.after) after.push_back(tasks[index]);
    add(tasks.emplace_back(task_for(std::move(child.command), child_launch_ns_)), after);
  }
  add(task_for(HostCommand{[this, parent] { end(*parent, agenda_.now_ns()); }}, 0), tasks);
}

void Machine::start_sampled(const TaskPtr& task, const KernelCommand& kernel) {
  if (std::optional<LaunchResult> estimate = sampler_.skip(*task)) {
    estimate->start_ns = agenda_.now_ns();
    schedule_kernel_end(task, std::move(estimate), true);
  } else {
    gpus_[task->options.gpu].timed.submit(task, sampler_.source(*task, kernel), agenda_.now_ns());
  }
}

void Machine::finish_timed(const TaskPtr& task, LaunchResult result) {
  bool estimated = false;
  bool goes_on = false;
  guarded(task, [&] {
    if (!options_.selection.sample) return;
    if (std::shared_ptr<KernelSource> sequel = sampler_.sequel(*task, result)) {
      gpus_[task->options.gpu].timed.submit(task, std::move(sequel), result.start_ns + result.time_ns, true);
      goes_on = true;
    } else {
      estimated = sampler_.complete(*task, result);
    }
  });
  if (!goes_on) schedule_kernel_end(task, std::move(result), estimated);
}

std::uint64_t Machine::execute(const KernelCommand& kernel, std::uint64_t first, std::uint64_t end) const {
  if (!kernel.execute) return 0;
  return kernel.execute(first, end, progress_of(kernel));
}

BlockProgress Machine::progress_of(const KernelCommand& kernel) const {
  return [this, total = kernel.shape.grid.count()](std::uint64_t blocks) {
    if (options_.engine.on_progress) options_.engine.on_progress({blocks, total, 0});
  };
}

void Machine::advance(Gpu& gpu, double until_ns) {
  std::vector<TimedGpu::Finished> finished;
  try {
    finished = gpu.timed.advance(until_ns);
  } catch (...) {
    // As on a card, a fault stops every client that has a kernel on the GPU.
    fail_gpu(*gpu.timed.any_task().tenant, gpu.timed.any_task().options.gpu);
  }
  for (TimedGpu::Finished& launch : finished) finish_timed(launch.task, std::move(launch.result));
}

void Machine::schedule_kernel_end(const TaskPtr& task, std::optional<LaunchResult> result, bool estimated) {
  TimeSpan span{agenda_.now_ns(), agenda_.now_ns()};
  if (result) {
    span.start_ns = result->start_ns;
    const double saved_ns = task->options.graph_branch ? std::min(costs_.graph_overlap_ns, result->time_ns) : 0;
    span.end_ns = result->start_ns + result->time_ns - saved_ns;
  }
  agenda_.at(span.end_ns, [this, task, span, estimated, result = std::move(result)]() mutable {
    gpus_[task->options.gpu].admission.release();
    guarded(task, [&] {
      const auto& kernel = std::get<KernelCommand>(task->command);
      LaunchReport report{.launch = task->launch,
                          .place = log(*task, ActivityLog::Kind::kernel, span),
                          .shape = result ? result->shape : catalog_.resolve(kernel),
                          .program = kernel.program,
                          .result = std::move(result),
                          .estimated = estimated,
                          .ranges = kernel.ranges};
      std::vector<ChildCommand> children;
      if (kernel.take_children) children = kernel.take_children();
      if (children.empty()) {
        end(*task, span.end_ns);
      } else {
        start_children(task, std::move(children));
      }
      order_.finished(std::move(report));
    });
  });
}

TimeSpan Machine::book(const CopyCommand& copy, unsigned gpu) {
  const double now_ns = agenda_.now_ns();
  switch (copy.kind) {
    case CopyKind::host_to_device:
      return copy_engines_.to_device(gpu, copy.bytes, copy.pinned, now_ns);
    case CopyKind::device_to_host:
      return copy_engines_.to_host(gpu, copy.bytes, copy.pinned, now_ns);
    case CopyKind::device_to_device:
      return copy_engines_.within_device(gpu, 2 * copy.bytes, now_ns);
    case CopyKind::fill:
      return copy_engines_.within_device(gpu, copy.bytes, now_ns);
    case CopyKind::peer:
      return copy_engines_.to_peer(copy.source_gpu, copy.destination_gpu, copy.bytes, now_ns);
    case CopyKind::host_to_host:
      break;
  }
  return copy_engines_.within_host(copy.bytes, now_ns);
}

void Machine::start_copy(const TaskPtr& task, const CopyCommand& copy) {
  const TimeSpan span = book(copy, task->options.gpu);
  agenda_.at(span.end_ns, [this, task, span, &copy] {
    guarded(task, [&] {
      if (copy.move) copy.move();
      if (!options_.functional && copy.kind != CopyKind::device_to_host && copy.kind != CopyKind::host_to_host) {
        Gpu& gpu = gpus_[copy.kind == CopyKind::peer ? copy.destination_gpu : task->options.gpu];
        gpu.timed.written(*task->tenant, copy);
      }
      const CopyReport report{log(*task, ActivityLog::Kind::copy, span), copy.kind, copy.bytes, copy.pinned};
      end(*task, span.end_ns);
      if (options_.listener != nullptr) options_.listener->on_copy(report);
    });
  });
}

Placement Machine::log(const Task& task, ActivityLog::Kind kind, TimeSpan span) {
  activity_.add(kind, span.start_ns, span.end_ns);
  task.tenant->activity.add(kind, span.start_ns, span.end_ns);
  return {task.tenant->id, task.options.gpu, task.stream, span.start_ns, span.end_ns};
}

void Machine::warn_of_empty_selection() const {
  if (options_.functional || launches_ == 0 || selected_ > 0 || options_.listener == nullptr) return;
  options_.listener->on_warning(
      fmt::format("none of the {} launches matches --kernel and --launches, so nothing was timed", launches_));
}

}  // namespace warpsim
