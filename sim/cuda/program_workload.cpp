#include "sim/cuda/program_workload.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>

#include "models/device/limits.h"
#include "sim/cuda/executable.h"
#include "sim/cuda/file_watch.h"
#include "sim/cuda/nvcc.h"
#include "sim/cuda/process_tree.h"
#include "sim/cuda/program_inputs.h"
#include "sim/cuda/served_process.h"
#include "traces/base/error.h"

namespace warpsim::cudart {
namespace {

namespace fs = std::filesystem;

// Decides which processes the run itself serves.
class Door {
 public:
  explicit Door(const HandOver& hand_over) : hand_over_(hand_over) {}

  bool divert(const Caller& caller) {
    if (hand_over_) {
      if (!caller.is_root) hand_over_(caller.socket->number());
      return !caller.is_root;
    }
    // To make it wait could be to wait for ever.
    if (latest_ && !hangs_up(latest_->number(), 0)) {
      turned_away_ = true;
      return true;
    }
    latest_ = caller.socket;
    return false;
  }

  [[nodiscard]] bool turned_away() const { return turned_away_; }

 private:
  const HandOver& hand_over_;
  std::shared_ptr<Descriptor> latest_;
  std::atomic<bool> turned_away_ = false;
};

class ProgramWorkload final : public Workload {
 public:
  ProgramWorkload(const fs::path& named, CompiledProgram built, WorkloadOptions options, HandOver hand_over)
      : name_(named.string()),
        built_(std::move(built)),
        options_(std::move(options)),
        hand_over_(std::move(hand_over)),
        uses_cuda_(uses_cuda(built_.program, name_)) {
    stand_in_folder(name_);
  }

  int run(Client& client) override {
    if (options_.watch_files) watch_ = std::make_unique<FileWatch>();
    Door door(hand_over_);
    ProcessTree tree = start(client.config(), door);
    Visit all;
    bool called = false;
    while (const std::optional<Caller> caller = tree.next([&] { client.check_interrupt(); })) {
      const Visit visit = serve_process(client, name_, caller->socket->number());
      shutdown(caller->socket->number(), SHUT_RDWR);
      all = {{}, all.problem ? all.problem : visit.problem, all.unread ? all.unread : visit.unread};
      called = true;
    }
    const ProcessEnd end = tree.end();
    if (all.problem) std::rethrow_exception(all.problem);
    if (door.turned_away())
      throw InputError(name_ + " uses the GPU from several processes at once, which only `warpsim run` serves");
    if (!called && !uses_cuda_ && end.status == 0) throw InputError(name_ + " ended without using CUDA");
    if (end.signal != 0 && end.signal != SIGINT && end.signal != SIGPIPE) {
      client.warn(fmt::format("{} was ended by signal {} ({})", name_, end.signal, sigdescr_np(end.signal)));
    }
    if (end.status == 0 && all.unread) std::rethrow_exception(all.unread);
    return end.status;
  }

  [[nodiscard]] std::vector<fs::path> inputs() const override { return inputs_.files; }
  [[nodiscard]] std::string settings() const override { return inputs_.variables; }
  [[nodiscard]] std::vector<FileRead> files_read() const override {
    if (!watch_) return {FileRead::unknown()};
    std::vector<FileRead> files = watch_->files_read();
    files.insert(files.end(), inputs_.system_files.begin(), inputs_.system_files.end());
    return files;
  }

 private:
  [[nodiscard]] ProcessTree start(const Config& config, Door& door) const {
    ProcessSpec spec{.words = {built_.program.has_parent_path() ? built_.program : "." / built_.program}};
    spec.words.insert(spec.words.end(), options_.arguments.begin(), options_.arguments.end());
    const Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null");
    if (watch_) spec.descriptors.emplace_back(nothing.number(), STDIN_FILENO);
    spec.watch = watch_.get();
    std::optional<Descriptor> output;
    if (!options_.output.empty()) {
      output.emplace(open(options_.output.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666),
                     "write " + options_.output.string());
      spec.descriptors.emplace_back(output->number(), STDOUT_FILENO);
    }
    return {std::move(spec), config, [&door](const Caller& caller) { return door.divert(caller); }};
  }

  std::string name_;
  CompiledProgram built_;
  WorkloadOptions options_;
  HandOver hand_over_;
  bool uses_cuda_;
  ProgramInputs inputs_{name_, built_, options_};
  std::unique_ptr<FileWatch> watch_;  // of the latest run
};

std::unique_ptr<Workload> open_as_one_run(const fs::path& path, const WorkloadOptions& options, const Config& config) {
  return open_program(path, options, config, {});
}

const RegisterWorkload kProgram{{.description = "a program, or a script that may be executed",
                                 .takes_arguments = true,
                                 .recognises = is_program,
                                 .open = open_as_one_run}};
const RegisterWorkload kSource{{.description = "a CUDA source file (.cu)",
                                .takes_arguments = true,
                                .recognises = is_cuda_source,
                                .open = open_as_one_run}};

}  // namespace

bool is_cuda_source(const fs::path& path, std::string_view head) {
  return path.extension() == ".cu" && !is_program(path, head) && !is_directory(path);
}

bool is_program(const fs::path& path, std::string_view head) {
  return head.starts_with("\177ELF") || (head.starts_with("#!") && access(path.c_str(), X_OK) == 0);
}

std::unique_ptr<Workload> open_program(const fs::path& path, const WorkloadOptions& options, const Config& config,
                                       HandOver hand_over) {
  const auto began = std::chrono::system_clock::now();
  CompiledProgram built = is_cuda_source(path, head_of_file(path))
                              ? compile(path, options.nvcc_flags, DeviceLimits(config).architecture)
                              : CompiledProgram{path, {path}};
  auto workload = std::make_unique<ProgramWorkload>(path, std::move(built), options, std::move(hand_over));
  workload->opened_at = began;
  return workload;
}

}  // namespace warpsim::cudart
