#include "traces/formats/accelsim/kernel_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "traces/formats/accelsim/look_ahead.h"

namespace warpsim::formats::accelsim {
namespace {

// The run that a warp's latest instructions form, until one does not extend it.
struct OpenRun {
  std::uint32_t first = 0, end = 0;
  LaneMask mask = 0;
  ptx::WarpChunk chunk;
  std::vector<Phase> phases;  // of all the warp's instructions that use one
  std::size_t next_phase = 0;
  bool in_failed_try = false;
};

struct OpenBlock {
  std::vector<StreamEncoder> encoders;
  std::vector<OpenRun> runs;
};

class KernelImport {
 public:
  KernelImport(const std::filesystem::path& path, RecordingWriter& writer)
      : path_(path), reader_(path), instructions_(reader_.instructions()), writer_(writer), streams_(writer) {}

  ImportedKernel run() && {
    using enum KernelReader::Item;
    for (auto item = reader_.next(); item != file_end; item = reader_.next())
      item == instruction ? add(reader_.block().number, reader_.warp()) : close_block(reader_.block().number);
    std::vector<std::string> warnings;
    RecordedLaunch launch{reader_.final_shape(warnings)};
    if (look_ahead_ && look_ahead_->guesses() > 0) {
      warnings.push_back(
          fmt::format("the trace lacks some of what {} barrier operations wait for, so they go ahead without it",
                      look_ahead_->guesses()));
    }
    for (const std::string& warning : warnings)
      writer_.catalogue().warnings.push_back(fmt::format("{}: {}", path_.filename().string(), warning));
    if (launch.shape.cluster.count() > 1)
      streams_.renumber_blocks([&](std::uint64_t block) { return reader_.cluster_size().index_of(block); });
    streams_.finish(launch);
    launch.code = writer_.add_code({.listing = std::move(instructions_.listing())});
    return {std::move(launch), reader_.header().stream, reader_.header().architecture};
  }

 private:
  OpenBlock& with_warp(std::uint64_t block, unsigned warp) {
    OpenBlock& open = open_[block];
    if (warp >= open.runs.size()) {
      open.runs.resize(warp + 1);
      open.encoders.resize(warp + 1, StreamEncoder(instructions_.listing().runs));
    }
    return open;
  }

  // The record of a signal or a wait. How often a wait failed on the card says nothing about another GPU, or even about
  // that card without the tracer, so those turns of its loop are left out.
  Record follow_phase(std::uint64_t block, unsigned warp, OpenRun& run, OpClass kind) {
    if (!look_ahead_) look_ahead_.emplace(path_);
    if (run.phases.empty()) run.phases = look_ahead_->take_phases(block, warp);
    if (run.next_phase == run.phases.size()) reader_.lines().fail("the file changed while it was being read");
    Phase& phase = run.phases[run.next_phase];
    run.in_failed_try = phase.failed_tries > 0;
    if (run.in_failed_try) {
      --phase.failed_tries;
    } else {
      ++run.next_phase;
    }
    return kind == OpClass::wait_signals
               ? Record::wait(phase.offset, phase.number, static_cast<std::int32_t>(phase.ranks_or_signals))
               : Record::signal(phase.offset, phase.number, phase.ranks_or_signals);
  }

  void add(std::uint64_t block, unsigned warp) {
    const Executed& executed = reader_.executed();
    OpenBlock& open = with_warp(block, warp);
    OpenRun& run = open.runs[warp];
    const std::vector<ListedOp>& ops = instructions_.listing().ops;
    const OpClass kind = ops[executed.op].op.kind;
    std::optional<Record> phase;
    if (uses_phase(kind) && executed.mask != 0) phase = follow_phase(block, warp, run, kind);
    if (run.in_failed_try) return;

    const bool extends = run.end > run.first && executed.op == run.end && executed.mask == run.mask &&
                         run.end - run.first < kMaxListedRun && !ends_run(ops[run.end - 1].op.kind) &&
                         ops[executed.op].op.pc == ops[run.end - 1].op.pc + kOpBytes;
    if (!extends) {
      close_run(run, open.encoders[warp]);
      streams_.drain(block, warp, open.encoders[warp]);
      run.first = executed.op;
      run.mask = executed.mask;
    }
    run.end = executed.op + 1;
    instructions_.add_records(executed, reader_.block().rank, run.chunk);
    if (phase) run.chunk.records.push_back(*phase);
  }

  void close_run(OpenRun& run, StreamEncoder& encoder) {
    if (run.end == run.first) return;
    encoder.add({instructions_.run_of(run.first, run.end), run.mask, 0}, run.chunk);
    run.chunk.clear();
  }

  void close_block(std::uint64_t block) {
    OpenBlock& open = open_[block];
    for (std::size_t warp = 0; warp < open.runs.size(); ++warp) close_run(open.runs[warp], open.encoders[warp]);
    streams_.finish_block(block, open.encoders);
    open_.erase(block);
  }

  std::filesystem::path path_;
  KernelReader reader_;
  InstructionReader& instructions_;
  std::optional<LookAhead> look_ahead_;  // only for a kernel with mbarriers
  RecordingWriter& writer_;
  LaunchWriter streams_;
  std::map<std::uint64_t, OpenBlock> open_;
};

}  // namespace

ImportedKernel import_kernel(const std::filesystem::path& path, RecordingWriter& writer) {
  return KernelImport(path, writer).run();
}

}  // namespace warpsim::formats::accelsim
