#include "models/sm/decode/warp_decoder.h"

#include <algorithm>

namespace warpsim {
namespace {

constexpr std::size_t kTapeBytes = 2048;  // a refill ends with the step that passes this

constexpr std::uint64_t mix(std::uint64_t key, std::uint64_t value) {
  return (std::rotl(key, 23) ^ value) * 0x9e3779b97f4a7c15;
}

}  // namespace

Fetch WarpDecoder::refill(DecodedStream& stream, const Reading& reading) {
  Step step;
  Fetch outcome = reading.source.next(reading.warp, reading.now, step);
  if (outcome == Fetch::blocked) return outcome;
  stream.tape.clear();
  if (outcome == Fetch::ready) adopt(stream, *reading.context.stats.launch);
  while (outcome == Fetch::ready) {
    decode(stream, reading, step);
    if (stream.tape.size() >= kTapeBytes) break;
    outcome = reading.source.ahead(reading.warp, step);
  }
  stream.tape.write(StepEntry{.last = outcome == Fetch::finished});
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

void WarpDecoder::decode(DecodedStream& stream, const Reading& reading, const Step& step) {
  // An op's site and address name it, except that a branch may be taken or not.
  std::uint64_t key = step.jumped ? 1 : 2;
  unsigned visits = 0;
  for (const Op& op : step.ops) {
    key = mix(key, (std::uint64_t{op.site} << 32 | op.pc) ^ std::uint64_t{op.detail} << 56);
    visits = std::max<unsigned>(visits, op.visit);
  }
  Tape& tape = stream.tape;
  const std::size_t header = tape.size();
  tape.write(StepEntry{});
  for (const Visit& visit : std::span(step.visits, ++visits))
    tape.write(VisitEntry{visit.mask, count_bits(visit.mask)});

  for (const Op& op : step.ops) {
    const OpTiming& timing = timings_[op.kind];
    if (timing.plain || timing.pipe == Pipe::tensor || op.kind == OpClass::await) continue;
    const Record* records = records_of(op, step);
    if (timing.pipe == Pipe::none && op.kind != OpClass::fence) {
      if (op.record != kNoRecord) tape.write(records != nullptr ? *records : Record{});
      continue;
    }
    if (op.kind == OpClass::bulk_load) tape.write(records != nullptr ? records[1] : Record{});
    key = mix(key, stays_on_chip(records) ? 1 : 2);
    accesses_.decode({reading.context, op, records, step.lists, step.visits[op.visit].mask});
  }

  const StepPlans::Plan* plan = StepPlans::find(*stream.state, key);
  if (plan == nullptr) plan = &stream.plans->add(*stream.state, key, step, timings_);
  stream.state = plan->after;
  const bool code_is_here =
      reading.code != nullptr &&
      reading.code->holds_code(*reading.context.stats.launch, plan->lowest_pc, plan->highest_pc, reading.code_cycle);
  const auto heeded = static_cast<std::uint8_t>(code_is_here ? ~PlannedOp::kNewCodeLine : ~0);
  tape.at<StepEntry>(header) = {plan->ops.data(), static_cast<std::uint16_t>(visits), heeded};
}

}  // namespace warpsim
