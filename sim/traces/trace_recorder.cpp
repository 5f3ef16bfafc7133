#include "sim/traces/trace_recorder.h"

#include <fmt/core.h>

#include "sim/traces/trace_workload.h"
#include "traces/base/error.h"
#include "traces/formats/recording/capture.h"
#include "traces/formats/recording/replay.h"
#include "traces/formats/trace_file.h"

namespace warpsim {

static_assert(static_cast<int>(formats::SyncCall::Scope::event) == static_cast<int>(Synchronization::Scope::event));

const std::vector<std::string>& RecordedRun::notes() const { return recording->catalogue().notes; }

std::unique_ptr<Workload> RecordedRun::workload() const { return trace_workload(replay_of(recording)); }

void RecordedRun::save(const std::filesystem::path& path, const std::function<void()>& on_progress) const {
  save_recording(recording, path, on_progress);
}

TraceRecorder::TraceRecorder(std::string origin, const std::filesystem::path& scratch_folder)
    : capture_(std::make_unique<formats::Capture>(formats::File::scratch(scratch_folder, "the recording"),
                                                  std::move(origin))) {}

TraceRecorder::~TraceRecorder() = default;

void TraceRecorder::on_stream(StreamId stream, const StreamOptions& options) {
  streams_.insert(stream);
  capture_->add_call(
      formats::StreamCall{stream, options.gpu, options.priority, options.blocking, options.graph_branch});
}

// A stream that was never created is the default stream of the GPU with its number.
void TraceRecorder::declare_if_default(StreamId stream) {
  if (streams_.insert(stream).second)
    capture_->add_call(formats::StreamCall{.stream = stream, .gpu = stream, .is_default = true});
}

void TraceRecorder::on_command(StreamId stream, Command& command) {
  declare_if_default(stream);
  if (auto* kernel = std::get_if<KernelCommand>(&command)) {
    add_kernel(stream, *kernel);
  } else if (const auto* copy = std::get_if<CopyCommand>(&command)) {
    capture_->add_call(formats::CopyCall{stream, static_cast<formats::Transfer>(copy->kind), copy->bytes,
                                         copy->destination, copy->pinned, copy->source_gpu, copy->destination_gpu});
  } else if (const auto* record = std::get_if<RecordCommand>(&command)) {
    capture_->add_call(
        formats::EventCall{stream, record->event, false, static_cast<formats::EventCall::Kind>(record->kind)});
  } else if (const auto* wait = std::get_if<WaitCommand>(&command)) {
    capture_->add_call(formats::EventCall{stream, wait->event, true});
  }
}

void TraceRecorder::add_kernel(StreamId stream, KernelCommand& kernel) {
  if (!kernel.visits)
    throw InputError(fmt::format("kernel {} comes from a trace, so there is nothing to record", kernel.shape.kernel));
  formats::TraceLaunch launch{kernel.shape, kernel.registers_by_architecture, kernel.program, std::move(kernel.visits)};
  capture_->add_launch(launch, stream);
  kernel.visits = std::move(launch.visits);
}

void TraceRecorder::on_synchronize(const Synchronization& what) {
  if (what.scope == Synchronization::Scope::stream) declare_if_default(what.id);
  capture_->add_call(formats::SyncCall{static_cast<formats::SyncCall::Scope>(what.scope), what.id});
}

void TraceRecorder::on_machine_query(std::string_view what) {
  capture_->add_note(
      fmt::format("the program asks about the device ({}), and may size its launches by the answer", what));
}

void TraceRecorder::on_child_launch() {
  const std::string gap = "its kernels launch kernels, which a recording leaves out";
  capture_->add_note(gap);
  capture_->add_warning(gap);
}

void TraceRecorder::on_client_warning(std::string_view message) { capture_->add_warning(message); }

void TraceRecorder::on_failure(int status, std::string_view message) { capture_->set_failure(status, message); }

RecordedRun TraceRecorder::finish() { return {std::move(*capture_).finish()}; }

}  // namespace warpsim
