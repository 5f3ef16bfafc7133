// Lanes that wait for other lanes of their warp: at shuffles and votes, at barriers, and before tensor instructions.
#include <algorithm>

#include "traces/exec/instructions/collective.h"
#include "traces/exec/instructions/mbarrier.h"
#include "traces/exec/simt/warp_runner.h"

namespace warpsim::exec {
namespace {

bool is_parked(const Path& path) { return path.state == Path::State::parked; }

}  // namespace

bool WarpRunner::may_enter(const Stretch& stretch) {
  const Path& path = paths_.current;
  if (path.state != Path::State::ready) {
    restore_visit(path.lanes);
    return true;
  }
  LaneMask needed = 0;
  if (stretch.gather == Gather::phase) {
    if (phase_has_ended(path)) return true;
  } else {
    if (!paths_.diverged() || !execution().launch.options.independent_threads) return true;
    needed = lanes_needed(stretch);
    if ((needed & live() & ~path.lanes) == 0) return true;
  }
  if (!stretch.starts_segment) hold_visit(path.lanes);
  paths_.park(needed);
  return false;
}

LaneMask WarpRunner::lanes_needed(const Stretch& stretch) const {
  if (stretch.gather == Gather::whole_warp) return kAllLanes;
  const Operation& op = operation_of(paths_.current);
  const LaneMask lanes = active() & predicate(op.guard);
  if (stretch.gather == Gather::barrier) return lanes == 0 ? 0 : kAllLanes;
  LaneMask members = 0;
  for_each_bit(lanes, [&](unsigned lane) { members |= row<LaneMask>(op.slots[kMembersSlot])[lane]; });
  return members;
}

bool WarpRunner::phase_has_ended(const Path& path) {
  current = &operation_of(path);
  return wait_is_over(*this, *current, path.lanes & predicate(current->guard));
}

// The stream holds whole visits only, so one that is cut short waits aside with its path.
void WarpRunner::hold_visit(LaneMask lanes) {
  if (stream == nullptr) return;
  ptx::WarpChunk& held = held_visits_.emplace_back(lanes, ptx::WarpChunk{}).second;
  Visit visit = stream->visits.back();
  stream->visits.pop_back();
  const std::size_t first_record = std::exchange(visit.first_record, 0);
  held.visits.push_back(visit);
  held.records.assign(stream->records.begin() + static_cast<std::ptrdiff_t>(first_record), stream->records.end());
  stream->records.resize(first_record);
  const auto first_list = std::ranges::find_if(held.records, &Record::uses_list);
  if (first_list == held.records.end()) return;
  const std::uint64_t origin = first_list->list_index();
  held.lists.assign(stream->lists.begin() + static_cast<std::ptrdiff_t>(origin), stream->lists.end());
  stream->lists.resize(origin);
  for (Record& record : held.records) {
    if (record.uses_list()) record.base -= origin;
  }
}

void WarpRunner::restore_visit(LaneMask lanes) {
  const auto held = std::ranges::find(held_visits_, lanes, &std::pair<LaneMask, ptx::WarpChunk>::first);
  if (held == held_visits_.end()) return;
  stream->take(held->second);
  held_visits_.erase(held);
}

bool WarpRunner::choose_path() {
  if (paths_.others.empty()) return false;
  for (;;) {
    const bool any_parked = std::ranges::any_of(paths_.others, is_parked);
    if (any_parked) wake_parked_paths();
    if (paths_.resume()) return true;
    // Lanes that wait for another warp will come in time, so the others need not give up on them.
    const bool waits_outside =
        std::ranges::any_of(paths_.others, [&](const Path& path) { return stretch_of(path).gather == Gather::phase; });
    if (!any_parked || waits_outside || !release_lanes(true)) return false;
  }
}

bool WarpRunner::release_lanes(bool anyway) {
  if (!execution().launch.options.independent_threads) return false;
  if (paths_.release_joined(anyway)) return true;
  const auto path = std::ranges::find_if(paths_.others, [&](const Path& other) {
    return is_parked(other) && stretch_of(other).gather == Gather::whole_warp;
  });
  if (path == paths_.others.end()) return false;
  merge_group(complete_group(*path, true));
  return true;
}

bool WarpRunner::time_out() {
  bool any = false;
  for (Path& path : paths_.others) {
    if (!is_parked(path) || stretch_of(path).gather != Gather::phase) continue;
    if (std::exchange(last_poll_, &stretch_of(path)) != &stretch_of(path)) timed_out_wait_ = describe_parked(path);
    path.state = Path::State::excused;
    polled_ = any = true;
  }
  return any;
}

void WarpRunner::wake_parked_paths() {
  for (Path& path : paths_.others) {
    if (is_parked(path) && stretch_of(path).gather == Gather::phase && phase_has_ended(path))
      path.state = Path::State::excused;
  }
  // Acting on a group reorders the paths, so the search starts again after each.
  for (std::size_t place = 0; place < paths_.others.size(); ++place) {
    const Path& path = paths_.others[place];
    const Gather kind = stretch_of(path).gather;
    const LaneMask group = is_parked(path) && kind != Gather::phase ? complete_group(path, false) : 0;
    if (group == 0) continue;
    if (kind == Gather::whole_warp) {
      merge_group(group);
    } else {
      execute_group(group);
    }
    place = static_cast<std::size_t>(-1);
  }
}

// The lanes of the parked paths that `seed` needs, directly or not; none if some are missing, unless `anyway`.
LaneMask WarpRunner::complete_group(const Path& seed, bool anyway) const {
  const Gather kind = stretch_of(seed).gather;
  LaneMask group = seed.lanes;
  LaneMask needed = seed.needed;
  for (LaneMask before = 0; std::exchange(before, group) != group;) {
    for (const Path& path : paths_.others) {
      if (!is_parked(path) || (path.lanes & needed) == 0 || stretch_of(path).gather != kind) continue;
      // Lanes that gather only among themselves are on their way to another instruction.
      if (kind == Gather::members && ((path.needed | path.lanes) & group) == 0) continue;
      if (kind == Gather::whole_warp && (path.stretch != seed.stretch || path.depth != seed.depth)) continue;
      group |= path.lanes;
      needed |= path.needed;
    }
  }
  return anyway || (needed & live() & ~group) == 0 ? group : 0;
}

void WarpRunner::merge_group(LaneMask group) {
  const auto in_group = [&](const Path& path) { return (path.lanes & group) != 0; };
  const Path first = *std::ranges::find_if(paths_.others, in_group);
  std::erase_if(paths_.others, in_group);
  paths_.unite(group);
  paths_.others.push_back({first.stretch, group, first.depth, 0, Path::State::excused});
}

// The paths may be at different instructions, so each executes its own, on operands that were collected first.
void WarpRunner::execute_group(LaneMask group) {
  std::vector<Path> members;
  std::vector<Operation> operations;
  for (const Path& path : paths_.others) {
    if ((path.lanes & group) == 0) continue;
    members.push_back(path);
    Operation& op = operations.emplace_back(operation_of(path));
    if (stretch_of(path).gather == Gather::members) op.slots[kValueSlot] = exchange_operand(path);
    partners |= path.lanes & predicate(op.guard);
  }
  for (std::size_t member = 0; member < members.size(); ++member) {
    more_partners = member + 1 < members.size();
    execute_for(members[member], operations[member]);
  }
  partners = 0;
  current = nullptr;
  for (Path& path : paths_.others) {
    if ((path.lanes & group) != 0) path.state = Path::State::gathered;
  }
  for (const Path& path : members) {
    LaneMask together = 0;
    for (const Path& other : members)
      together |= other.stretch == path.stretch && other.depth == path.depth ? other.lanes : 0;
    if (together == path.lanes) continue;
    paths_.unite(together);
    paths_.expect_meeting(stretch_of(path).meeting, together, path.depth);
  }
}

Slot WarpRunner::exchange_operand(const Path& path) {
  const KernelCode& code = execution().code;
  const Operation& op = operation_of(path);
  const auto width = static_cast<Width>(op.mode);
  if (width == Width::predicate) {
    set_predicate(code.exchanged_predicate, predicate(op.slots[kValueSlot]), path.lanes);
    return code.exchanged_predicate;
  }
  const Slot exchanged = width == Width::narrow ? code.exchanged_narrow : code.exchanged_wide;
  copy_lanes(bytes_of(exchanged), bytes_of(op.slots[kValueSlot]), width, path.lanes);
  return exchanged;
}

// A barrier ends its segment, and the timing model must see it before the warp waits there.
void WarpRunner::execute_for(const Path& path, const Operation& op) {
  restore_visit(path.lanes);
  current = &op;
  op.handler(*this, op, path.lanes & predicate(op.guard));
  if (stretch_of(path).gather != Gather::barrier) hold_visit(path.lanes);
}

}  // namespace warpsim::exec
