#include "sim/cuda/server.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <utility>

#include "models/device/copy_engines.h"
#include "sim/config/sealed.h"

namespace warpsim::cudart {
namespace {

constexpr std::size_t kMostWarnings = 100;

template <typename Part, typename Request>
concept Serves = requires(Part& part, const Call<Request>& call) { part.serve(call); };

// These are answered whatever has happened on the GPU.
template <typename Request>
constexpr bool kSurvivesFaults =
    std::is_same_v<Request, Describe> || std::is_same_v<Request, NoteQuery> || std::is_same_v<Request, ResetDevice> ||
    std::is_same_v<Request, ReadLaunchError> || std::is_same_v<Request, Goodbye>;

Status status_of(FaultKind kind) {
  switch (kind) {
    case FaultKind::illegal_address:
    case FaultKind::stack_overflow:
      return Status::illegal_address;
    case FaultKind::misaligned_address:
      return Status::misaligned_address;
    case FaultKind::illegal_instruction:
      return Status::illegal_instruction;
    case FaultKind::assertion:
      return Status::assertion;
    default:
      return Status::launch_failure;
  }
}

}  // namespace

Server::Server(Client& client, std::string name, Program program, int shared_file)
    : client_(client),
      program_(std::move(program)),
      graphs_(client),
      streams_(client, program_, graphs_),
      pool_(client, streams_, graphs_),
      memory_(client, pool_, shared_file),
      ranges_(client, memory_.device(), shared_file),
      copies_(client, program_, streams_, memory_),
      modules_(std::move(name), client.config(), memory_.device()),
      refused_(client),
      kernels_(client, modules_, streams_, refused_,
               {.print = [this](std::string_view text) { program_.print(text); },
                .warn = [this](std::string_view text) { warn_once(std::string(text)); },
                .may_be_released = [this](const exec::Stall& stall) { return background_.may_be_released(stall); }}) {
  if (client.gpu_count() > 1) kernels_.guard_peers(devices_);
}

void Server::serve() {
  Message request;
  while (!exit_status_ && next_request(request)) {
    Answer answer;
    background_.note_request(request);
    graphs_.serving(request);
    const Status status = guarded([&] { answer = dispatch(request); });
    program_.answer(status, answer.value, answer.body);
  }
  // A program that crashed has not waited for its work.
  guarded([&] { client_.synchronize(); });
}

bool Server::next_request(Message& request) {
  for (;;) {
    client_.check_interrupt();
    if (program_.gone() || program_.speaks_within(background_.milliseconds_to_wait())) break;
    guarded([&] { background_.run_if_due(); });
  }
  return program_.receive(request);
}

template <typename Work>
Status Server::guarded(Work&& work) {
  try {
    work();
    return Status::success;
  } catch (const Refusal& refusal) {
    warn_once(refusal.what());
    return refusal.status();
  } catch (const KernelFault& fault) {
    return after_fault(fault);
  } catch (const InputError& error) {
    keep_problem(error.what());
    return Status::no_kernel_image_for_device;
  }
}

Status Server::after_fault(const KernelFault& fault) {
  keep_problem(fault.what());
  // On a card the call would never return, so the program has no code for going on.
  if (fault.kind() == FaultKind::deadlock || fault.kind() == FaultKind::budget) program_.dismiss();
  const Status status = status_of(fault.kind());
  for (unsigned gpu = 0; gpu < client_.gpu_count(); ++gpu) {
    if (client_.faulted_gpu().value_or(gpu) != gpu) continue;
    sticky_.at(gpu) = status;
    streams_.fail_callbacks(gpu, status);
  }
  return status;
}

void Server::keep_problem(std::string_view message) {
  if (first_problem_) {
    warn_once(std::string(message));
    return;
  }
  first_problem_ = std::current_exception();
  said_.emplace(message);
}

void Server::throw_first_problem() const {
  if (first_problem_) std::rethrow_exception(first_problem_);
}

void Server::warn_once(const std::string& message) {
  if (message.empty() || said_.size() > kMostWarnings || !said_.insert(message).second) return;
  client_.warn(said_.size() > kMostWarnings ? "there are more warnings, which are not shown" : message);
}

template <typename Request>
Answer Server::route(const Message& request) {
  require(request.body.size() >= sizeof(Request));
  require(request.detail < client_.gpu_count(), Status::invalid_device);
  require(devices_.visible() > 0 || std::is_same_v<Request, Goodbye>, Status::no_device);
  if (!kSurvivesFaults<Request>) {
    client_.throw_fault(request.detail);
    require(sticky_.at(request.detail) == Status::success, sticky_.at(request.detail));
  }
  const Call<Request> call{from_bytes<Request>(request.body), request.detail,
                           Bytes(request.body).subspan(sizeof(Request))};
  if constexpr (std::is_same_v<Request, LaunchGraph>) {
    return launch_graph(call);
  } else if constexpr (Serves<Pool, Request>) {
    return pool_.serve(call);
  } else if constexpr (Serves<RefusedLaunches, Request>) {
    return refused_.serve(call);
  } else if constexpr (Serves<Devices, Request>) {
    return devices_.serve(call);
  } else if constexpr (Serves<Ipc, Request>) {
    return ipc_.serve(call);
  } else if constexpr (Serves<Graphs, Request>) {
    return graphs_.serve(call);
  } else if constexpr (Serves<Streams, Request>) {
    return streams_.serve(call);
  } else if constexpr (Serves<Memory, Request>) {
    return memory_.serve(call);
  } else if constexpr (Serves<AddressRanges, Request>) {
    return ranges_.serve(call);
  } else if constexpr (Serves<Copies, Request>) {
    return copies_.serve(call);
  } else if constexpr (Serves<Modules, Request>) {
    return modules_.serve(call);
  } else if constexpr (Serves<Kernels, Request>) {
    return kernels_.serve(call);
  } else {
    return serve(call);
  }
}

Answer Server::dispatch(const Message& request) {
  static constexpr auto kRoutes = []<typename... Requests>(std::type_identity<std::variant<Requests...>>) {
    return std::array{&Server::route<Requests>...};
  }(std::type_identity<Request>{});
  require(request.kind < kRoutes.size(), Status::not_supported);
  return (this->*kRoutes.at(request.kind))(request);
}

Answer Server::launch_graph(const Call<LaunchGraph>& call) {
  try {
    return pool_.serve(call);
  } catch (const Refusal& refusal) {
    refused_.warn("a graph cannot be launched: " + refusal.reason());
    throw Refusal(refusal.status());
  }
}

Answer Server::serve(const Call<Describe>& /*call*/) {
  const DeviceLimits& limits = client_.limits();
  const auto whole = [](auto value) { return static_cast<int>(std::min(std::round(static_cast<double>(value)), 2e9)); };
  const auto lanes = [&](std::string_view key) { return whole(std::get<std::int64_t>(client_.config().get(key))); };
  DeviceFacts facts{.name = {},
                    .memory_bytes = limits.memory_bytes,
                    .gpus = whole(devices_.visible()),
                    .architecture = whole(limits.architecture),
                    .sms = whole(limits.sm_count),
                    .clock_khz = whole(limits.clock_mhz * 1000),
                    .memory_clock_khz = whole(limits.memory_clock_mhz * 1000),
                    .memory_bus_bits = whole(limits.memory_bus_bits),
                    .l2_bytes = is_hidden(client_.config(), "l2.size") ? 0 : whole(limits.l2_bytes),
                    .threads_per_block = whole(limits.threads_per_block),
                    .threads_per_sm = whole(limits.warps_per_sm * kWarpSize),
                    .blocks_per_sm = whole(limits.blocks_per_sm),
                    .registers_per_sm = whole(limits.registers_per_sm),
                    .blocks_per_cluster = whole(limits.blocks_per_cluster),
                    .shared_per_sm = whole(limits.shared_per_sm),
                    .shared_per_block = whole(limits.shared_per_block),
                    .reserved_shared_per_block = whole(limits.reserved_shared_per_block),
                    .copy_engines = whole(CopyEngines(client_.config(), 1).engines()),
                    .fp64_ratio = lanes("fp32.lanes") / std::max(lanes("fp64.lanes"), 1)};
  limits.product_name.copy(facts.name.data(), facts.name.size() - 1);
  return Answer::of(facts);
}

Answer Server::serve(const Call<ResetDevice>& call) {
  guarded([&] { client_.synchronize_gpu(call.gpu); });
  modules_.reset(call.gpu);
  pool_.reset(call.gpu);
  streams_.reset(call.gpu);
  kernels_.reset(call.gpu);
  devices_.reset(call.gpu);
  sticky_.at(call.gpu) = Status::success;
  return Answer::list(memory_.blocks_of(call.gpu));
}

Answer Server::serve(const Call<Goodbye>& call) {
  exit_status_ = call.exit_status;
  client_.synchronize();
  return {};
}

Answer Server::serve(const Call<Unsupported>& call) {
  throw Refusal(Status::not_supported,
                fmt::format("{} is not supported, so the program was given cudaErrorNotSupported", call.text()));
}

Answer Server::serve(const Call<NoteQuery>& /*call*/) {
  client_.note_machine_query("the properties of the device");
  return {};
}

Answer Server::serve(const Call<Warn>& call) {
  warn_once(std::string(call.text()));
  return {};
}

}  // namespace warpsim::cudart
