#include "models/sm/decode/warp_decoder.h"

#include <algorithm>

namespace warpsim {
namespace {

constexpr std::size_t kTapeBytes = 2048;  // a refill ends with the step that passes this

constexpr std::uint64_t mix(std::uint64_t key, std::uint64_t value) {
  return (std::rotl(key, 23) ^ value) * 0x9e3779b97f4a7c15;
}

}  // namespace

WarpDecoder::WarpDecoder(const Config& config, const PipeTimings& timings)
    : timings_(timings), accesses_(config, tape_) {
  for (unsigned number = 0; number < kOpClassCount; ++number) {
    const auto kind = static_cast<OpClass>(number);
    const bool has_work = !timings[kind].plain && timings[kind].pipe != Pipe::tensor && kind != OpClass::await;
    with_work_ |= static_cast<std::uint64_t>(has_work) << number;
  }
}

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

void WarpDecoder::decode(DecodedStream& stream, const Reading& reading, const Step& step) {
  // An op's site and address name it, except that a branch may be taken or not.
  std::uint64_t key = step.jumped ? 1 : 2;
  unsigned visits = 0;
  for (const Op& op : step.ops) {
    key = mix(key, (std::uint64_t{op.site} << 32 | op.pc) + op.detail);
    visits = std::max<unsigned>(visits, op.visit);
  }
  const std::size_t header = tape_.size();
  tape_.make_room(sizeof(StepEntry) + bytes_on_tape<VisitEntry>(++visits));
  tape_.keep<StepEntry>(1);
  for (const Visit& visit : std::span(step.visits, visits)) tape_.write(VisitEntry{visit.mask, count_bits(visit.mask)});

  for (const Op& op : step.ops) {
    if ((with_work_ >> static_cast<unsigned>(op.kind) & 1) == 0) continue;
    const Record* records = records_of(op, step);
    const bool synchronises = timings_[op.kind].pipe == Pipe::none && op.kind != OpClass::fence;
    if (synchronises ? op.record != kNoRecord : op.kind == OpClass::bulk_load) {
      tape_.make_room(sizeof(Record));
      tape_.write(records != nullptr ? records[synchronises ? 0 : 1] : Record{});
    }
    if (synchronises) continue;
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
  tape_.at<StepEntry>(header) = {plan->ops.data(), static_cast<std::uint16_t>(visits), heeded};
}

}  // namespace warpsim
