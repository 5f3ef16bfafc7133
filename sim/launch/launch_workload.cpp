// Runs a launch file: places its buffers, makes its launches, then prints, saves and checks what they left.
#include <fmt/format.h>

#include <map>

#include "sim/cuda/device_code.h"
#include "sim/session/executed_kernel.h"
#include "sim/session/text_output.h"
#include "sim/session/workload.h"
#include "traces/base/error.h"
#include "traces/base/text_file.h"
#include "traces/formats/launch/launch_file.h"
#include "traces/formats/launch/saved_array.h"
#include "traces/ptx/launch_directives.h"
#include "traces/stream/kernel_name.h"

namespace warpsim {
namespace {

namespace fs = std::filesystem;
using formats::Buffer;

std::shared_ptr<const ptx::Module> read_cubin(std::string bytes, std::string name) {
  return cudart::load_cubin(std::move(bytes), std::move(name));
}

// Only lowering can keep to a number of registers that a launch states.
std::shared_ptr<const ptx::Module> code_to_run(const formats::LaunchFile& file, const Config& config) {
  const ptx::Module& given = *file.module;
  if (given.machine) {
    cudart::refuse_ptx_choice(given.name, config);
    return file.module;
  }
  const std::shared_ptr<const ptx::Module> machine = cudart::load_machine_code(
      {.name = fs::path(given.name).replace_extension(),
       .ptx = given.text,
       .ptx_file = given.name,
       .prefers_ptx = std::ranges::any_of(file.launches, [](const auto& one) { return one.shape.registers != 0; })},
      config);
  return machine ? machine : file.module;
}

// One run, with its own device memory.
class LaunchRun {
 public:
  LaunchRun(const formats::LaunchFile& file, Client& client, exec::TextSink print, bool force)
      : file_(file),
        client_(client),
        print_(std::move(print)),
        force_(force),
        memory_(std::make_shared<exec::DeviceMemory>(client.limits().memory_bytes)),
        module_(std::make_shared<exec::LoadedModule>(code_to_run(file, client.config()), memory_)) {}

  void run() {
    for (const Buffer& buffer : file_.buffers) addresses_.push_back(place(buffer));
    // Every launch is checked before the first one starts.
    for (const formats::Launch& launch : file_.launches) check(launch);

    for (std::size_t index = 0; index < addresses_.size(); ++index) initialise(index);
    std::uint64_t launched = 0;
    for (const formats::Launch& launch : file_.launches) {
      for (std::uint64_t turn = 0; turn < launch.repeat; ++turn)
        client_.enqueue(stream(launch.stream), command_for(launch, ++launched));
    }
    client_.synchronize();
    conclude();
  }

 private:
  Address place(const Buffer& buffer) {
    if (!buffer.variable.empty()) {
      if (const std::optional<exec::Symbol> symbol = module_->symbol(buffer.variable)) return symbol->address;
      throw InputError(fmt::format("{}: the PTX declares {} but does not define it", buffer.place, buffer.name));
    }
    if (const std::optional<Address> address = memory_->allocate(buffer.bytes(), buffer.name)) return *address;
    throw InputError(fmt::format(
        "{}: no memory for the {} bytes of buffer {}: the GPU has {} (dram.size), of which {} are taken, and the host "
        "must have the address space",
        buffer.place, buffer.bytes(), buffer.name, memory_->capacity(), memory_->allocated_bytes()));
  }

  [[nodiscard]] std::span<std::byte> contents(std::size_t index) const {
    const std::uint64_t bytes = file_.buffers[index].bytes();
    return {memory_->host_pointer(addresses_[index], bytes), bytes};
  }

  void initialise(std::size_t index) {
    const Buffer& buffer = file_.buffers[index];
    // New memory is zero already, and costs nothing while it is left alone.
    if (buffer.init && !(buffer.init->zeros() && buffer.variable.empty())) {
      buffer.init->fill(*buffer.type, addresses_[index], contents(index));
    }
    if (buffer.copy)
      client_.enqueue(default_stream(), CopyCommand{.bytes = buffer.bytes(), .destination = addresses_[index]});
  }

  KernelCommand command_for(const formats::Launch& launch, std::uint64_t grid_id) {
    const std::shared_ptr<const exec::Kernel> kernel = module_->kernel(launch.shape.kernel);
    exec::Launch executed{module_, launch.shape, std::vector<std::byte>(kernel->parameter_bytes)};
    for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
      launch.arguments[index].write(addresses_,
                                    std::span(executed.parameters).subspan(kernel->parameters[index].offset));
    }
    executed.options.print = print_;
    executed.options.warn = [&client = client_](std::string_view message) { client.warn(message); };
    executed.grid_id = grid_id;
    return executed_kernel(std::move(executed), client_);
  }

  void check(const formats::Launch& launch) {
    const KernelCommand command = command_for(launch, 0);
    const LaunchVerdict verdict = judge_launch(client_.limits(), client_.resolve(command));
    if (verdict.problem != LaunchProblem::none) throw InputError(fmt::format("{}: {}", launch.place, verdict.message));
    const std::string objection = ptx::cluster_objection(command.program->kernel(), launch.shape.cluster);
    if (objection.empty()) return;
    throw InputError(fmt::format("{}: kernel {} cannot be launched: {}", launch.place,
                                 short_kernel_name(launch.shape.kernel), objection));
  }

  StreamId stream(unsigned number) {
    if (!streams_.contains(number)) {
      const formats::StreamSettings& settings = file_.streams.at(number);
      streams_[number] = client_.create_stream({.priority = settings.priority, .blocking = settings.blocking});
    }
    return streams_[number];
  }

  void conclude() const {
    std::vector<std::string> mismatches;
    for (std::size_t index = 0; index < addresses_.size(); ++index) {
      const Buffer& buffer = file_.buffers[index];
      if (buffer.print) print_(buffer.listing(contents(index)));
      if (!buffer.save.empty()) save_buffer(buffer, contents(index), force_);
      if (std::string mismatch = buffer.mismatch(addresses_[index], contents(index)); !mismatch.empty()) {
        mismatches.push_back(std::move(mismatch));
      }
    }
    if (!mismatches.empty()) throw CheckFailure(fmt::format("check failed: {}", fmt::join(mismatches, "\n  ")));
  }

  const formats::LaunchFile& file_;
  Client& client_;
  exec::TextSink print_;
  bool force_;
  std::shared_ptr<exec::DeviceMemory> memory_;
  std::shared_ptr<exec::LoadedModule> module_;
  std::vector<Address> addresses_;  // beside LaunchFile::buffers
  std::map<unsigned, StreamId> streams_{{0, default_stream()}};
};

class LaunchWorkload final : public Workload {
 public:
  LaunchWorkload(const fs::path& path, const WorkloadOptions& options)
      : file_(formats::read_launch_file(path, read_cubin)), output_(options.output), force_(options.force) {
    for (const Buffer& buffer : file_.buffers) {
      if (!buffer.save.empty()) check_save(buffer, force_);
    }
  }

  int run(Client& client) override {
    LaunchRun(file_, client, open_text_output(output_), force_).run();
    return 0;
  }

  [[nodiscard]] std::vector<fs::path> inputs() const override { return file_.inputs; }

  [[nodiscard]] std::string checks() const override {
    std::vector<std::string_view> names;
    for (const Buffer& buffer : file_.buffers) {
      if (buffer.expect || buffer.expect_crc32) names.push_back(buffer.name);
    }
    return fmt::format("{}", fmt::join(names, ", "));
  }

 private:
  formats::LaunchFile file_;
  fs::path output_;
  bool force_;
};

const RegisterWorkload kLaunchFile{
    {.description = "a launch file for PTX or a cubin (.toml)",
     .recognises = [](const fs::path& path,
                      std::string_view /*head*/) { return lower_case(path.extension().string()) == ".toml"; },
     .open = [](const fs::path& path, const WorkloadOptions& options, const Config& /*config*/)
         -> std::unique_ptr<Workload> { return std::make_unique<LaunchWorkload>(path, options); }}};

}  // namespace
}  // namespace warpsim
