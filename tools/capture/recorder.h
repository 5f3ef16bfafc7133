// Turns the program's work into records. While it does, the card runs one launch or copy at a time.
#pragma once

#include <map>
#include <optional>

#include "tools/capture/choice.h"
#include "tools/capture/code.h"
#include "tools/capture/graphs.h"

namespace warpsim::capturing {

// Every method may throw Refusal.
class Recorder {
 public:
  // Whether a launch in that stream would run, and in the chosen part. If it would run elsewhere, that is noted.
  bool watches(CUstream stream);
  // These come before the program's call, and `finish` after it.
  void begin_launch(CUstream stream, const Work& work);
  void begin_graph(CUstream stream, CUgraphExec executable);
  void begin_copy(CUstream stream, const wcap::Transfer& transfer, bool host_waits);
  void finish(bool succeeded);

  // For a call that changes memory in a way that has no record.
  void skip_call(const std::string& name);
  void use_event(CUstream stream, CUevent event, bool waits);
  void note_host_wait(wcap::Scope scope, wcap::Number id);
  // For something that spoils whatever is launched after it.
  void refuse_later_launches(std::string why) { obstacle_ = std::move(why); }
  void end(const std::string& refusal);

  Choice choice;
  Writer writer;
  Allocations allocations{writer};
  Code code{writer, allocations};
  std::map<CUgraphExec, Graph> graphs;

 private:
  void leave_out();
  void leave_out_launch();
  void prepare(CUstream stream);
  wcap::Kernel stored_kernel(const Work& work, std::vector<Address>& pointers);
  wcap::Transfer stored_transfer(wcap::Transfer transfer, bool is_needed);

  std::optional<wcap::Record> pending_;
  CUstream pending_stream_ = nullptr;
  bool host_waits_ = false;
  bool has_missed_work_ = true;
  wcap::Gap gap_;
  std::optional<CUdevice> device_;
  std::string obstacle_;
  std::set<std::string> skipped_calls_;
};

}  // namespace warpsim::capturing
