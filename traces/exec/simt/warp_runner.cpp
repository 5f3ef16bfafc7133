#include "traces/exec/simt/warp_runner.h"

#include <fmt/core.h>

#include <algorithm>

#include "traces/base/append.h"
#include "traces/exec/memory/spaces.h"
#include "traces/exec/simt/cluster.h"
#include "traces/exec/simt/special_registers.h"

namespace warpsim::exec {
namespace {

// A warp stops running ahead once it has buffered this much, or its domain has this many writes to commit.
constexpr std::size_t kStreamBytes = 4096;
constexpr std::size_t kLogEntries = 256;

// A warp's state is compared with an earlier one every so many turns of a loop; a turn that polls counts for many.
constexpr int kTurnsPerSample = 2048;
constexpr int kTurnsPerPoll = 128;
constexpr unsigned kPollsPerFunctionalTurn = 8;
// Lanes that poll let the rest of their warp run once a turn changes nothing, and in any case after this many turns.
constexpr unsigned kMostPollsAlone = 256;
// After this many, a change counts only if it can steer the loop.
constexpr unsigned kPollsToIgnoreCounts = 64;
// Enough for a loop that waits on the clock to end soon.
constexpr Cycle kFunctionalCyclesPerRead = 256;

// Calls `visit(value, lanes)` for each distinct value that the row has in `lanes`.
template <typename T, typename Visitor>
void for_each_value(const T* row, LaneMask lanes, Visitor&& visit) {
  while (lanes != 0) {
    const T value = row[lowest_bit(lanes)];
    LaneMask same = 0;
    for_each_bit(lanes, [&](unsigned lane) { same |= LaneMask{row[lane] == value} << lane; });
    lanes &= ~same;
    visit(value, same);
  }
}

}  // namespace

void WarpRunner::start(Block& owner, unsigned warp, std::byte* registers, std::byte* stacks) {
  block = &owner;
  domain = &owner.cluster().domain();
  const Execution& launch = execution();
  index = warp;
  bases = {registers, launch.constants.data()};
  stretches_ = launch.code.stretches.data();
  operations_ = launch.code.operations.data();
  local = stacks;
  shared = owner.shared();
  shared_origin = launch.is_machine_code ? owner.rank() << kRankShift : 0;
  stream = launch.timed ? &buffer : nullptr;
  buffer.clear();
  carry = partners = 0;
  more_partners = false;
  cluster_phase = awaited_window = clock_reads_ = 0;
  repetition = {};
  ran = true;
  drained = !launch.timed;
  status = pending_ = Status::ready;
  permitted_ = has_looped_ = polled_ = slept_ = false;
  until_sample_ = kTurnsPerSample;
  polls_in_turn_ = yields_ = 0;
  poller_ = {};
  last_poll_ = nullptr;
  held_visits_.clear();
  calls_.clear();
  const std::uint64_t threads = launch.shape().block.count() - std::uint64_t{warp} * kWarpSize;
  paths_.reset(threads >= kWarpSize ? kAllLanes : (LaneMask{1} << threads) - 1);
  fill_warp_specials(*this);
  if (launch.code.has_stack) {
    fill_row(bytes_of(launch.code.stack_top), Width::narrow, launch.code.functions.front().frame_bytes);
  }
}

void WarpRunner::permit(Cycle now) {
  permitted_ = true;
  now_ = now;
}

inline bool WarpRunner::is_far_ahead() const {
  return !buffer.visits.empty() && (buffer.bytes() >= kStreamBytes || domain->log.size() >= kLogEntries);
}

inline void WarpRunner::execute(const Operation* first, const Operation* end, LaneMask lanes) {
  for (const Operation* op = first; op != end; ++op) {
    current = op;
    if (op->guard == kTrue) [[likely]] {
      op->handler(*this, *op, lanes);
    } else if (const LaneMask guarded = lanes & predicate(op->guard); guarded != 0) {
      op->handler(*this, *op, guarded);
    } else if (stream != nullptr) {
      skip(*op);
    }
  }
}

void WarpRunner::skip(const Operation& op) const {
  const KernelCode& code = execution().code;
  stream->records.resize(stream->records.size() + code.record_counts[&op - code.operations.data()]);
}

// Gives Status::ready if the path has ended or stepped aside, or if the warp is to wait for `pending_`.
[[gnu::always_inline]] inline Status WarpRunner::follow_path() {
  const Stretch* const stretches = stretches_;
  const Operation* const operations = operations_;
  Path& path = paths_.current;
  do {
    const Stretch& stretch = stretches[path.stretch];
    const Operation* first = operations + stretch.first;
    if (stretch.timed || (stretch.starts_loop && !has_looped_)) {
      if (const Status stop = before_unusual(stretch); stop != Status::ready) return stop;
    }
    if (stretch.gather != Gather::none) {
      const bool is_simple = !paths_.diverged() && path.state == Path::State::ready && stretch.gather != Gather::phase;
      if (!is_simple && !may_enter(stretch)) return Status::ready;
      if (std::exchange(path.state, Path::State::ready) == Path::State::gathered) ++first;
    }
    if (stream != nullptr && stretch.starts_segment) {
      append(stream->visits, {stretch.segment, path.lanes, static_cast<std::uint32_t>(stream->records.size())});
    }
    domain->instructions += stretch.instructions;
    execute(first, operations + stretch.end, path.lanes);

    bool looped = false;
    path.stretch = stretch.next;
    if (stretch.exit == Exit::branch) {
      const LaneMask taken = path.lanes & predicate(stretch.condition);
      looped = taken != 0 && stretch.target <= stretch.segment;
      if (taken == path.lanes) {
        path.stretch = stretch.target;
      } else if (taken != 0) {
        diverge(stretch, taken);
      }
    } else if (stretch.exit > Exit::branch) {
      leave(stretch);
      looped = stretch.exit >= Exit::table && stretch.exit != Exit::exit;
    }
    if (path.stretch == paths_.meeting() && paths_.running()) paths_.arrive();
    if (looped) {
      if (const Status stop = after_loop(stretch); stop != Status::ready) return stop;
    }
    if (stretch.exit == Exit::pause && pending_ != Status::ready) return Status::ready;
  } while (paths_.running());
  return Status::ready;
}

void WarpRunner::run() {
  ran = true;
  if (stream != nullptr && buffer.visits.capacity() == 0) buffer.borrow_room();
  status = is_far_ahead() ? Status::full : Status::ready;
  while (status == Status::ready) {
    if (paths_.running()) {
      status = follow_path();
    } else if (!choose_path()) {
      status = live() == 0 ? Status::finished : Status::parked;
    }
    if (status == Status::ready) status = std::exchange(pending_, Status::ready);
  }
  permitted_ = permitted_ && status == Status::aside;
}

Status WarpRunner::before_unusual(const Stretch& stretch) {
  // A card starts a block's warps together, and racy programs count on all having loaded before any stores in a loop.
  if (!stretch.timed) {
    has_looped_ = true;
    return Status::aside;
  }
  if (stream != nullptr && !(permitted_ && stream->visits.empty())) return Status::timed;
  polled_ = true;
  last_poll_ = &stretch;
  return Status::ready;
}

// The side that comes first in the text runs first, so a loop goes on while the lanes that left it wait.
void WarpRunner::diverge(const Stretch& stretch, LaneMask taken) {
  Path& path = paths_.current;
  paths_.expect_meeting(stretch.reconvergence);
  if (stretch.target < stretch.next) {
    paths_.fork(path.lanes & ~taken, stretch.next, path.depth);
    path.stretch = stretch.target;
  } else if (stretch.target > stretch.next) {
    paths_.fork(taken, stretch.target, path.depth);
  }
}

// Lanes that do not take the exit stay on the current path, which is already at the next stretch.
void WarpRunner::leave(const Stretch& stretch) {
  const LaneMask lanes = active() & predicate(stretch.condition);
  if (lanes == 0) return;
  if (stretch.exit == Exit::converge) return paths_.wait_at_barrier(stretch.target, lanes);
  if (stretch.exit == Exit::yield) {
    paths_.yield_barriers(lanes);
    if (paths_.diverged() && (paths_.release_joined(false) || paths_.has_ready_path())) paths_.yield();
    return;
  }
  if (stretch.exit == Exit::separate) {
    return for_each_value(row<LaneMask>(stretch.selector), lanes,
                          [&](LaneMask, LaneMask group) { paths_.fork(group, stretch.next, 0); });
  }
  if (stretch.exit == Exit::exit) return paths_.retire(lanes);
  if (stretch.exit == Exit::ret) return return_from_call(lanes);
  const Operation blamed{.place = stretch.place};
  current = &blamed;
  if (stretch.exit == Exit::call) {
    call(stretch, lanes);
  } else {
    jump_by_table(stretch, lanes);
  }
  current = nullptr;
}

void WarpRunner::jump_by_table(const Stretch& stretch, LaneMask lanes) {
  const std::vector<std::uint32_t>& targets = execution().kernel->program->segments[stretch.segment].targets;
  std::array<std::uint32_t, kWarpSize> destinations{};
  for_each_bit(lanes, [&](unsigned lane) {
    const std::uint32_t choice = row<std::uint32_t>(stretch.selector)[lane];
    if (choice >= targets.size()) {
      fault(FaultKind::illegal_instruction, lane,
            fmt::format("branch to entry {} of a table of {}", choice, targets.size()));
    }
    destinations[lane] = targets[choice];
  });
  paths_.expect_meeting(stretch.reconvergence);
  for_each_value(destinations.data(), lanes,
                 [&](std::uint32_t target, LaneMask group) { paths_.fork(group, target, paths_.current.depth); });
}

void WarpRunner::call(const Stretch& stretch, LaneMask lanes) {
  const KernelCode& code = execution().code;
  const CallSite& site = code.calls[stretch.target];
  paths_.expect_meeting(site.resume);
  const auto enter = [&](const FunctionCode& callee, LaneMask group) {
    calls_.push(*this, site, callee, group);
    paths_.fork(group, callee.entry, paths_.current.depth + 1);
  };
  if (site.callee != nullptr) return enter(*site.callee, lanes);
  for_each_value(row<Address>(stretch.selector), lanes, [&](Address pointer, LaneMask group) {
    const auto callee = code.functions_by_address.find(pointer);
    if (callee == code.functions_by_address.end()) {
      fault(FaultKind::illegal_address, lowest_bit(group),
            fmt::format("call to {:#x}, which is not a device function", pointer));
    }
    enter(*callee->second, group);
  });
}

void WarpRunner::return_from_call(LaneMask lanes) {
  paths_.leave_function(lanes);
  while (lanes != 0) {
    const CallStack::Return back = calls_.pop(*this, lanes);
    paths_.fork(back.lanes, back.resume, paths_.current.depth - 1);
    lanes &= ~back.lanes;
  }
}

inline Status WarpRunner::after_loop(const Stretch& latch) {
  Status stop = polled_ ? after_poll(latch) : Status::ready;
  if (--until_sample_ <= 0) stop = sample_state(latch);
  return is_far_ahead() ? Status::full : stop;
}

Status WarpRunner::after_poll(const Stretch& latch) {
  polled_ = false;
  until_sample_ -= kTurnsPerPoll;
  const bool slept = std::exchange(slept_, false);
  if (paths_.running() && paths_.diverged()) {
    if (poller_.lanes != active()) poller_ = {active()};
    const unsigned turn = ++poller_.polls % 8;
    const std::uint32_t loop = poller_.polls > kPollsToIgnoreCounts ? latch.loop : kNoStretch;
    if (turn == 1) poller_.digest = digest(loop);
    if (slept || poller_.polls >= kMostPollsAlone || (turn == 2 && poller_.digest == digest(loop)))
      let_other_lanes_run();
  }
  return stream == nullptr && ++polls_in_turn_ % kPollsPerFunctionalTurn == 0 ? Status::yielded : Status::ready;
}

Status WarpRunner::sample_state(const Stretch& latch) {
  until_sample_ = kTurnsPerSample;
  // While other lanes could run instead, all registers count: those lanes' own, and the values that were polled.
  LaneMask elsewhere = live() & ~active();
  for (const Path& path : paths_.others) elsewhere &= path.state == Path::State::parked ? ~path.lanes : kAllLanes;
  const bool alone = elsewhere == 0 || !execution().launch.options.independent_threads;
  const bool repeats = repetition.sample(digest(alone ? latch.loop : kNoStretch));
  if (repeats) {
    execution().repetition_seen.store(true, std::memory_order_relaxed);
    if (paths_.running() && paths_.diverged()) let_other_lanes_run();
    block->cluster().unstick();
  }
  // A long loop gives up its turn now and then too, so that progress is reported and an interrupt is seen.
  constexpr unsigned kSamplesPerFunctionalTurn = 64;
  return stream == nullptr && (repeats || repetition.samples() % kSamplesPerFunctionalTurn == 0) ? Status::yielded
                                                                                                 : Status::ready;
}

void WarpRunner::let_other_lanes_run() {
  if (!execution().launch.options.independent_threads) return;
  poller_ = {};
  // Two paths that both poll take turns, and may both be waiting for lanes at a join.
  if (!paths_.has_ready_path() || ++yields_ % 4 == 0) paths_.release_joined(false);
  paths_.yield();
}

std::uint64_t WarpRunner::digest(std::uint32_t loop) const {
  const KernelCode& code = execution().code;
  std::uint64_t digest = calls_.digest((std::uint64_t{paths_.current.stretch} << 32 | active()) + clock_reads_);
  if (loop == kNoStretch) return digest_of({bases[0], code.register_bytes}, digest);
  for (const Row& state : code.loop_states[loop])
    digest = digest_of({bytes_of(state.slot), row_bytes(state.width)}, digest);
  return digest;
}

void WarpRunner::await_commit() {
  awaited_window = execution().window;
  pending_ = Status::commit;
}

Cycle WarpRunner::read_clock() {
  ++clock_reads_;
  DeviceClock& clock = execution().memory.clock();
  return stream != nullptr ? clock.note(now_ + execution().clock_lead) : clock.skip(kFunctionalCyclesPerRead);
}

void WarpRunner::sleep(std::uint32_t nanoseconds) {
  polled_ = slept_ = true;
  paths_.yield_barriers(active());
  if (stream == nullptr)
    execution().memory.clock().skip(static_cast<Cycle>(nanoseconds * execution().machine.clock_mhz / 1000));
}

}  // namespace warpsim::exec
