// Hands a warp's memory ops to the load/store unit, and their results back to the warp.
#include "models/sm/sm.h"

namespace warpsim {
namespace {

AsyncGroups& groups_of(Warp& warp, Ticket::Kind kind) {
  return warp.groups_of(kind == Ticket::Kind::copy_group ? AsyncQueue::copy : AsyncQueue::bulk);
}

Ticket ticket_for(Warp& warp, const PlannedOp& op) {
  using enum Ticket::Kind;
  Ticket ticket{registers, op.result, warp.number};
  switch (op.kind) {
    case OpClass::store:
    case OpClass::reduction:
      ticket.kind = drain;
      break;
    case OpClass::async_copy:
    case OpClass::bulk_store:
      ticket.kind = op.kind == OpClass::async_copy ? copy_group : bulk_group;
      ticket.key = groups_of(warp, ticket.kind).start();
      break;
    case OpClass::bulk_load: {
      const auto& record = warp.tape.read<Record>();
      ticket = {.kind = signal, .warp = ticket.warp, .ranks = record.mask, .key = record.base};
      break;
    }
    case OpClass::fence:
      ticket.kind = fence;
      break;
    default:
      break;
  }
  return ticket;
}

}  // namespace

void Sm::issue_memory(Warp& warp, const PlannedOp& op, SubCore& sub_core) {
  const Ticket ticket = ticket_for(warp, op);
  if (op.kind == OpClass::fence) hold(warp, Hold::time, Stall::fence);
  const Cycle done = lsu_.issue({ticket, *warp.stats, now_, op.pc, warp.sub_core}, warp.tape);
  prefetch_soon(warp.tape.position() + kHostLineBytes);

  Cycle free_at = now_ + op.interval;
  if (done != kNever && op.pipe == Pipe::shared) free_at = most(free_at, lsu_.shared_room_at(warp.sub_core));
  if (done == kNever && op.pipe == Pipe::global && lsu_.global_queue_full(warp.sub_core)) free_at = kNever;
  sub_core.issue(warp.slot, op.pipe, now_, free_at);
  if (op.result != 0)
    warp.results[op.result] = stamp(ticket.kind == Ticket::Kind::registers ? kNever : 0, Stall::long_scoreboard);
  if (done != kNever)
    return complete(warp, ticket,
                    stamp(done, op.pipe == Pipe::global ? Stall::long_scoreboard : Stall::short_scoreboard));
  ++warp.in_flight;
}

void Sm::advance_global_path() {
  const auto [left, sub_core, ticket, done] = lsu_.path().advance(now_, thread_);
  if (!left) return;
  if (lsu_.global_queue_has_one_place(sub_core)) sub_cores_[sub_core].reopen(Pipe::global, now_ + 1);
  if (done != kNever) deliver(ticket, done);
}

void Sm::take_replies(Cycle end) {
  const std::span<const Waiter> waiters = lsu_.path().take_replies(now_);
  for (const Waiter& waiter : waiters) {
    if (waiter.done < end) warps_[waiter.ticket.warp].prefetch_tape();
  }
  for (const Waiter& waiter : waiters) deliver(waiter.ticket, waiter.done);
  lsu_.path().forget_waiters();
}

void Sm::deliver(const Ticket& ticket, Cycle done) {
  Warp& warp = warps_[ticket.warp];
  --warp.in_flight;
  if (ticket.kind == Ticket::Kind::registers && ticket.result != 0) [[likely]] {
    warp.drained = most(warp.drained, done);
    warp.results[ticket.result] = stamp(done, Stall::long_scoreboard);
  } else {
    complete(warp, ticket, stamp(done, Stall::long_scoreboard));
  }
  if (warp.parked == Parked::no) return;
  if (warp.parked != Parked::operands || (warp.op->flags & (PlannedOp::kMoreWaits | PlannedOp::kAwait)) != 0)
    return resume(warp);
  schedule(warp, sub_cores_[warp.sub_core], operands_ready(warp), most(warp.accounted, now_));
}

void Sm::complete(Warp& warp, const Ticket& ticket, Stamp done) {
  const Cycle cycle = cycle_of(done);
  warp.drained = most(warp.drained, cycle);
  switch (ticket.kind) {
    case Ticket::Kind::registers:
      if (ticket.result != 0) warp.results[ticket.result] = done;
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
      warp.ready = stamp(cycle, Stall::fence);
      break;
    case Ticket::Kind::drain:
      break;
  }
}

}  // namespace warpsim
