// Hands a warp's memory ops to the load/store unit, and their results back to the warp.
#include "models/sm/sm.h"

namespace warpsim {
namespace {

constexpr Address kStackGranule = 1024;  // the runtime reserves at least this for each thread
constexpr Address kMostStackBytes = Address{512} << 10;

AsyncGroups& groups_of(Warp& warp, Ticket::Kind kind) {
  return warp.groups[static_cast<unsigned>(kind == Ticket::Kind::copy_group ? AsyncQueue::copy : AsyncQueue::bulk)];
}

Ticket ticket_for(Warp& warp, const Op& op, const Record* records) {
  using enum Ticket::Kind;
  Ticket ticket{.width = op.result_width, .warp = warp.id, .result = op.result, .second_result = op.second_result};
  switch (op.kind) {
    case OpClass::store:
    case OpClass::reduction:
      break;
    case OpClass::async_copy:
    case OpClass::bulk_store:
      ticket.kind = op.kind == OpClass::async_copy ? copy_group : bulk_group;
      ticket.key = groups_of(warp, ticket.kind).start();
      break;
    case OpClass::bulk_load:
      if (records != nullptr)
        ticket = {.kind = signal, .warp = warp.id, .ranks = records[1].mask, .key = records[1].base};
      break;
    default:
      ticket.kind = op.kind == OpClass::fence ? fence : registers;
  }
  return ticket;
}

}  // namespace

void Sm::issue_memory(Warp& warp, const Op& op, SubCore& sub_core) {
  Launch& launch = *warp.block->launch;
  const Record* records = warp.records_of(op);
  if (records != nullptr) __builtin_prefetch(records + 3);  // the host's next cache line, for the ops that follow
  const Ticket ticket = ticket_for(warp, op, records);
  const Address stack_bytes = std::min(round_up<Address>(launch.shape.local_bytes + 1, kStackGranule), kMostStackBytes);
  const Address stack = launch.stacks + (Address{number_} * warps_.size() + warp.id) * stack_bytes * kWarpSize;
  if (op.kind == OpClass::fence) hold(warp, op, Hold::time, Stall::fence);
  const Cycle done = lsu_.issue({op, records, warp.lists, warp.mask_of(op), ticket, warp.sub_core, warp.block->rank,
                                 stack, launch, counters_of(warp), warp.sites[op.site], now_});

  const Pipe pipe = sub_core.pipe_of(warp.slot);
  const Cycle next = now_ + timings_[op.kind].interval;
  if (done != kNever) {
    sub_core.occupy(pipe, now_, pipe == Pipe::shared ? std::max(next, lsu_.shared_room_at(warp.sub_core)) : next);
    return complete(warp, ticket, done, Producer::short_scoreboard);
  }
  ++warp.in_flight;
  if (ticket.kind == Ticket::Kind::registers) {
    warp.scoreboard.write(op.result, op.result_width, op.second_result,
                          Scoreboard::stamp(kNever, Producer::long_scoreboard));
  }
  sub_core.occupy(pipe, now_, pipe == Pipe::global && lsu_.global_queue_full(warp.sub_core) ? kNever : next);
  if (lsu_.path().next_cycle() == now_) advance_global_path();
}

void Sm::advance_global_path() {
  const int left = lsu_.path().advance(now_, thread_);
  if (left < 0) return;
  const auto number = static_cast<unsigned>(left);
  if (!lsu_.global_queue_full(number)) sub_cores_[number].reopen(Pipe::global, now_ + 1);
  deliver_completions();
}

void Sm::deliver_completions() {
  std::vector<Completion>& completions = lsu_.path().completions();
  if (completions.size() > 1) {
    // Overlaps the host's cache misses, as prefetch_warps does.
    for (const Completion& completion : completions) {
      __builtin_prefetch(&warps_[completion.ticket.warp].op);
      __builtin_prefetch(&warps_[completion.ticket.warp].hold);
    }
    for (const Completion& completion : completions) {
      const Warp& warp = warps_[completion.ticket.warp];
      warp.scoreboard.prefetch();
      __builtin_prefetch(warp.visits);
    }
  }
  for (const auto& [ticket, cycle] : completions) {
    Warp& warp = warps_[ticket.warp];
    --warp.in_flight;
    complete(warp, ticket, cycle, Producer::long_scoreboard);
    if (warp.parked) resume(warp);
  }
  completions.clear();
}

void Sm::complete(Warp& warp, const Ticket& ticket, Cycle cycle, Producer producer) {
  warp.drained = std::max(warp.drained, cycle);
  switch (ticket.kind) {
    case Ticket::Kind::registers:
      warp.scoreboard.write(ticket.result, ticket.width, ticket.second_result, Scoreboard::stamp(cycle, producer));
      break;
    case Ticket::Kind::copy_group:
    case Ticket::Kind::bulk_group:
      groups_of(warp, ticket.kind).finish(ticket.key, cycle);
      if (!warp.copy_signals.empty()) send_copy_signals(warp);
      break;
    case Ticket::Kind::signal:
      signal(*warp.block, ticket.key, ticket.ranks, cycle);
      break;
    case Ticket::Kind::fence:
      warp.hold_until = cycle;
      break;
    case Ticket::Kind::drain:
      break;
  }
}

}  // namespace warpsim
