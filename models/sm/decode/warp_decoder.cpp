#include "models/sm/decode/warp_decoder.h"

#include <algorithm>
#include <cstring>

namespace warpsim {
namespace {

constexpr std::size_t kTapeBytes = 8192;  // a refill ends with the step that passes this

// Unless they are lasting, an op's site and address name it, except that a branch may be taken or not.
std::uint64_t hash_of(const Step& step) {
  std::uint64_t key = step.jumped ? 1 : 2;
  if (step.lasting)
    return (std::uint64_t{step.ops.size()} << 48) + reinterpret_cast<std::uintptr_t>(step.ops.data()) + key;
  for (const Op& op : step.ops) {
    key = (std::rotl(key, 23) + op.detail + (std::uint64_t{op.site} << 32 | op.pc)) * 0x9e3779b97f4a7c15;
  }
  return key;
}

}  // namespace

Fetch WarpDecoder::refill(DecodedStream& stream, const Reading& reading) {
  Step step;
  Fetch outcome = reading.source.next(reading.warp, reading.now, step);
  if (outcome == Fetch::blocked) return outcome;
  prefetch(stream.tape.data(), stream.tape.size());
  tape_.clear();
  if (outcome == Fetch::ready) adopt(stream, *reading.context.stats.launch);
  while (outcome == Fetch::ready) {
    decode(stream, reading, step);
    if (tape_.size() >= kTapeBytes) break;
    outcome = reading.source.ahead(reading.warp, step);
  }
  tape_.make_room(sizeof(StepEntry));
  tape_.write(StepEntry{.last = outcome == Fetch::finished});
  tape_.copy_to(stream.tape);
  return outcome == Fetch::finished ? outcome : Fetch::ready;
}

void WarpDecoder::forget(const Launch& launch) {
  std::erase_if(launches_, [&](const LaunchPlans& one) { return one.launch == &launch; });
}

// Moves a warp that is new, or was last decoded by another thread, to this thread's plans.
void WarpDecoder::adopt(DecodedStream& stream, const Launch& launch) {
  const auto found = std::ranges::find(launches_, &launch, &LaunchPlans::launch);
  std::shared_ptr<StepPlans>& plans =
      (found != launches_.end() ? *found : launches_.emplace_back(LaunchPlans{&launch})).plans;
  if (plans == nullptr || plans->is_full()) plans = std::make_shared<StepPlans>();
  if (stream.state == nullptr) {
    stream.state = &plans->start();
  } else if (stream.plans != plans) {
    stream.state = &plans->state_of(stream.state->first);
  }
  stream.plans = plans;
}

[[gnu::always_inline]] inline void WarpDecoder::decode(DecodedStream& stream, const Reading& reading,
                                                       const Step& step) {
  const std::uint64_t key = hash_of(step);
  const auto find_exactly = [&] { return &stream.plans->find_exactly(*stream.state, key, step, accesses_, timings_); };
  const StepPlans::Plan* plan = StepPlans::find(stream.state->second, key);
  if (plan == nullptr) plan = find_exactly();

  const std::size_t header = tape_.size();
  tape_.make_room(sizeof(StepEntry) + bytes_on_tape<LaneMask>(plan->visits));
  tape_.keep<StepEntry>(1);
  const std::span visits(step.visits, plan->visits);
  auto* mask = tape_.next<LaneMask>();
  LaneMask common = kAllLanes;
  for (const Visit& visit : visits) {
    *mask++ = visit.mask;
    common &= visit.mask;
  }
  const std::size_t masks = common == kAllLanes ? 0 : visits.size();
  tape_.keep<LaneMask>(masks);
  if (!write_work(*plan, reading, step)) plan = find_exactly();

  stream.state = plan->after;
  const bool code_is_here =
      reading.code != nullptr &&
      reading.code->holds_code(*reading.context.stats.launch, plan->lowest_pc, plan->highest_pc, reading.code_cycle);
  const auto heeded = static_cast<std::uint8_t>(code_is_here ? ~PlannedOp::kNewCodeLine : ~0);
  tape_.at<StepEntry>(header) = {plan->ops.data(), static_cast<std::uint16_t>(masks), heeded};
}

// Returns whether each access goes to the pipe that the plan has for it.
[[gnu::always_inline]] inline bool WarpDecoder::write_work(const StepPlans::Plan& plan, const Reading& reading,
                                                           const Step& step) {
  using enum StepPlans::Worker::Needs;
  bool as_planned = true;
  for (const StepPlans::Worker& worker : plan.workers) {
    tape_.make_room(AccessDecoder::kMostWorkBytes);
    const Visit& visit = step.visits[worker.visit];
    if (worker.needs == transfer && visit.mask == 0) {
      tape_.write(accesses_.idle_work());
      as_planned &= !worker.on_chip;
      continue;
    }
    if (worker.needs == transfer) {
      const Record& access = step.records[visit.first_record + worker.record];
      if (accesses_.decode_usual(reading.context, worker.site, worker.transfer, access)) [[likely]] {
        as_planned &= worker.on_chip == (access.space == Space::shared);
        continue;
      }
    }
    if (worker.needs == fixed_work) {
      tape_.write(worker.fixed_work);
      continue;
    }
    if (worker.needs == record && visit.mask != 0) {
      std::memcpy(tape_.next<Record>(), &step.records[visit.first_record + worker.record], sizeof(Record));
      tape_.keep<Record>(1);
      continue;
    }
    const Op& op = step.ops[worker.op];
    if (worker.needs == parameter && visit.mask != 0) {
      ++reading.context.stats.sites[worker.site].requests;
      tape_.write(worker.fixed_work);
      tape_.write(op.offset & kConstantOffsetMask);
      continue;
    }
    const Record* records = records_of(op, step);
    if (worker.needs == record) {
      tape_.write(Record{});
    } else {
      if (op.kind == OpClass::bulk_load) tape_.write(records != nullptr ? records[1] : Record{});
      as_planned &= worker.on_chip == (timings_[op.kind].pipe == Pipe::global && stays_on_chip(records));
      accesses_.decode({reading.context, op, records, step.lists, visit.mask});
    }
  }
  return as_planned;
}

}  // namespace warpsim
