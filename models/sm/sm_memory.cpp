// Hands a warp's memory ops to the load/store unit, and their results back to the warp.
#include "models/sm/sm.h"

namespace warpsim {
namespace {

AsyncGroups& groups_for(Warp& warp, Ticket::Kind kind) {
  if (kind == Ticket::Kind::counted) return warp.groups_of(AsyncQueue::counted);
  return warp.groups_of(kind == Ticket::Kind::copy_group ? AsyncQueue::copy : AsyncQueue::bulk);
}

Ticket ticket_for(Warp& warp, const PlannedOp& op) {
  using enum Ticket::Kind;
  Ticket ticket{registers, warp.number, op.result,
                op.pipe == Pipe::global ? Stall::long_scoreboard : Stall::short_scoreboard};
  if (op.kind == OpClass::async_copy || op.kind == OpClass::bulk_store) {
    ticket.kind = op.kind == OpClass::async_copy ? copy_group : bulk_group;
    ticket.key = groups_for(warp, ticket.kind).start();
  } else if (op.kind == OpClass::bulk_load) {
    const auto& record = warp.buffer.read<Record>();
    ticket.kind = signal;
    ticket.ranks = record.mask;
    ticket.key = record.base;
  } else if (op.kind == OpClass::fence) {
    ticket.kind = fence;
  } else if (op.counted) {
    ticket.kind = counted;
    ticket.key = groups_for(warp, counted).start();
    groups_for(warp, counted).commit();
  }
  return ticket;
}

}  // namespace

Cycle Sm::issue_memory(Warp& warp, const PlannedOp& op) {
  LoadStoreInstruction& instruction = lsu_.next_instruction();
  instruction = {ticket_for(warp, op), warp.stats->launch, op.pc, warp.block_index, warp.sub_core, op.pipe,
                 op.operands};
  if (op.kind == OpClass::fence) hold(warp, Hold::time, Stall::fence);
  const auto [operands_read, done, room_at] = lsu_.issue(warp.buffer, now_);
  warpsim::warm_host_cache(warp.buffer.position() + kHostLineBytes, 2 * kHostLineBytes);

  if (op.operands != Scoreboards::kNone) {
    operands_read == kNever
        ? warp.scoreboards.raise(op.operands)
        : warp.scoreboards.raise_until(op.operands, wait_until(operands_read, instruction.ticket.reason));
  }
  if (done == kNever) {
    warp.scoreboards.raise(op.result);
    ++warp.in_flight;
  } else {
    warp.scoreboards.raise_until(op.result, wait_until(done, instruction.ticket.reason));
    complete(warp, instruction.ticket, done);
  }
  return most(now_ + op.interval, room_at);
}

void Sm::on_operands_read(const LoadStoreInstruction& instruction, Cycle operands_read, Cycle room_at) {
  ReadySet& ready = sub_cores_[instruction.sub_core]->ready();
  const auto pipe = static_cast<unsigned>(instruction.pipe);
  if (room_at != kNever && ready.is_closed(pipe)) ready.reopen(pipe, most(room_at, now_ + 1));
  if (instruction.operands == Scoreboards::kNone) return;
  Warp& warp = warps_[instruction.ticket.warp];
  warp.scoreboards.lower(instruction.operands, wait_until(operands_read, instruction.ticket.reason));
  if (warp.parked == Parked::operands) resume(warp);
}

void Sm::on_done(const Ticket& ticket, Cycle done) {
  Warp& warp = warps_[ticket.warp];
  --warp.in_flight;
  warp.scoreboards.lower(ticket.scoreboard, wait_until(done, ticket.reason));
  complete(warp, ticket, done);
  // A warp that waits for its stream is left to `wake_polling`, and one that waits for code to that code.
  const bool is_affected =
      warp.parked == Parked::code ? ticket.kind == Ticket::Kind::code : warp.parked != Parked::stream;
  if (warp.parked != Parked::no && is_affected) resume(warp);
}

void Sm::complete(Warp& warp, const Ticket& ticket, Cycle done) {
  warp.drained = most(warp.drained, done);
  switch (ticket.kind) {
    case Ticket::Kind::copy_group:
    case Ticket::Kind::bulk_group:
    case Ticket::Kind::counted:
      groups_for(warp, ticket.kind).finish(ticket.key, done);
      if (!warp.copy_signals.empty()) send_copy_signals(warp);
      break;
    case Ticket::Kind::signal:
      signal(*warp.block, ticket.key, ticket.ranks, done);
      break;
    case Ticket::Kind::fence:
      warp.ready = wait_until(done, Stall::fence);
      break;
    case Ticket::Kind::registers:
    case Ticket::Kind::code:
      break;
  }
}

}  // namespace warpsim
