#include "sim/engine/gpu.h"

#include <algorithm>

#include "models/memory/parameters.h"

namespace warpsim {
namespace {

// With less work than this in a window, waking other threads costs more than it saves.
constexpr std::size_t kSmsWorthSharing = 4, kRequestsWorthSharing = 256, kWritesWorthSharing = 256;

}  // namespace

Gpu::Gpu(Config config, unsigned threads)
    : config_(std::move(config)),
      limits_(config_),
      timings_(config_),
      memory_(config_),
      dispatcher_(config_, limits_),
      workers_(threads),
      window_(std::min({memory_.least_latency(), dispatcher_.refill_cycles(), kLongestWindow})) {
  while (decoders_.size() < workers_.threads()) decoders_.emplace_back(config_, timings_);
  for (unsigned sm = 0; sm < limits_.sm_count; ++sm) {
    sms_.push_back(std::make_unique<Sm>(config_, sm));
    gpc_of_sm_.push_back(gpc_of_sm(config_, sm));
  }
}

void Gpu::forget(const Launch& launch) {
  for (WarpDecoder& decoder : decoders_) decoder.forget(launch);
}

void Gpu::empty_caches() {
  memory_.clear_caches();
  for (const auto& sm : sms_) sm->forget_code();
}

const std::vector<BlockEnd>& Gpu::run_window(Cycle start, std::span<Launch* const> launches) {
  const Cycle end = start + window_;
  dispatcher_.dispatch(start, end, sms_);
  active_.clear();
  next_sm_event_ = kNever;
  ++quiet_windows_;
  for (unsigned number = 0; number < sms_.size(); ++number) {
    const Sm& sm = *sms_[number];
    if (sm.next_event() < end) quiet_windows_ = 0;
    if (sm.next_event() < end || sm.polls()) {
      active_.push_back(number);
    } else {
      next_sm_event_ = std::min(next_sm_event_, sm.next_event());
    }
  }
  run_sms(start, std::ranges::any_of(launches, [](const Launch* launch) { return launch->shape.cluster.count() > 1; }));
  answer_requests(start, launches);

  finished_.clear();
  polling_ = false;
  for (const unsigned number : active_) {
    Sm& sm = *sms_[number];
    next_sm_event_ = std::min(next_sm_event_, sm.next_event());
    polling_ |= sm.polls();
    if (sm.progressed()) quiet_windows_ = 0;
    finished_.insert(finished_.end(), sm.finished_blocks().begin(), sm.finished_blocks().end());
    sm.finished_blocks().clear();
  }
  return finished_;
}

// A cluster's blocks share memory and lie in one GPC, so with clusters about, a GPC's SMs are one task.
void Gpu::run_sms(Cycle start, bool by_gpc) {
  task_starts_.clear();
  for (unsigned index = 0; index < active_.size(); ++index) {
    const bool joins = by_gpc && index > 0 && gpc_of_sm_[active_[index]] == gpc_of_sm_[active_[index - 1]];
    if (!joins) task_starts_.push_back(index);
  }
  const std::size_t tasks = task_starts_.size();
  task_starts_.push_back(static_cast<unsigned>(active_.size()));
  workers_.for_each(tasks, active_.size() >= kSmsWorthSharing, [this, start](std::size_t task, unsigned thread) {
    for (unsigned index = task_starts_[task]; index < task_starts_[task + 1]; ++index) {
      if (index + 1 < active_.size()) sms_[active_[index + 1]]->prefetch_state();
      sms_[active_[index]]->run(start, start + window_, thread, decoders_[thread]);
    }
  });
}

void Gpu::answer_requests(Cycle start, std::span<Launch* const> launches) {
  std::size_t requests = 0;
  for (const unsigned number : active_) {
    CrossbarPort& port = sms_[number]->port();
    requests += port.requests().size();
    if (port.has_requests()) memory_.accept(port);
  }
  if (requests != 0) {
    const bool share = requests >= kRequestsWorthSharing;
    workers_.for_each(memory_.gpcs(), share, [this, start](std::size_t gpc, unsigned thread) {
      memory_.route(static_cast<unsigned>(gpc), start, thread);
    });
    workers_.for_each(memory_.sections(), share, [this, start](std::size_t section, unsigned thread) {
      memory_.serve(static_cast<unsigned>(section), start, thread);
    });
  }
  const bool issuing = std::ranges::any_of(sms_, [](const auto& sm) { return sm->issues_ended_streams(); });
  for (Launch* launch : launches) {
    KernelSource& source = *launch->source;
    if (const std::size_t writes = source.uncommitted(); writes != 0) {
      const bool share = writes >= kWritesWorthSharing;
      const unsigned shards = share ? workers_.threads() : 1;
      workers_.for_each(shards, share, [&source, shards](std::size_t shard, unsigned /*thread*/) {
        source.commit(static_cast<unsigned>(shard), shards);
      });
    }
    source.end_window(issuing);
  }
}

std::vector<std::string> Gpu::describe_waits() const {
  std::vector<std::string> lines;
  for (const auto& sm : sms_) std::ranges::move(sm->describe_waits(), std::back_inserter(lines));
  return lines;
}

}  // namespace warpsim
