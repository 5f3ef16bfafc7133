#include "traces/formats/script/expression.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpsim::formats {
namespace {

template <typename Function>
void fill_lanes(LaneValues& values, Function&& of_lane) {
  std::array<std::int64_t, kWarpSize> lanes{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) lanes[lane] = static_cast<std::int64_t>(of_lane(lane));
  values = {false, lanes};
}

std::uint64_t coordinate(std::uint64_t index, const Dim3& size, std::int64_t axis) {
  return axis == 0 ? index % size.x : axis == 1 ? index / size.x % size.y : index / size.x / size.y;
}

// The finaliser of SplitMix64.
std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31;
}

std::int64_t apply_unary(Operator what, std::int64_t value) {
  if (what == Operator::negate) return static_cast<std::int64_t>(0 - static_cast<std::uint64_t>(value));
  return what == Operator::complement ? ~value : static_cast<std::int64_t>(value == 0);
}

// Arithmetic wraps. A divisor of 0 gives 0, for the sake of inactive lanes.
std::int64_t apply_binary(Operator what, std::int64_t a, std::int64_t b) {
  const auto wrapped = [](auto value) { return static_cast<std::int64_t>(value); };
  const auto left = static_cast<std::uint64_t>(a);
  const auto right = static_cast<std::uint64_t>(b);
  // clang-format off
  switch (what) {
    case Operator::add: return wrapped(left + right);
    case Operator::subtract: return wrapped(left - right);
    case Operator::multiply: return wrapped(left * right);
    case Operator::divide: return b == 0 || b == -1 ? wrapped(left * right) : a / b;
    case Operator::remainder: return b == 0 || b == -1 ? 0 : a % b;
    case Operator::shift_left: return right < 64 ? wrapped(left << right) : 0;
    case Operator::shift_right: return a >> std::min<std::uint64_t>(right, 63);
    case Operator::bit_and: return a & b;
    case Operator::bit_or: return a | b;
    case Operator::bit_xor: return a ^ b;
    case Operator::equal: return wrapped(a == b);
    case Operator::not_equal: return wrapped(a != b);
    case Operator::less: return wrapped(a < b);
    case Operator::less_equal: return wrapped(a <= b);
    case Operator::greater: return wrapped(a > b);
    case Operator::greater_equal: return wrapped(a >= b);
    case Operator::logical_and: return wrapped(a != 0 && b != 0);
    case Operator::logical_or: return wrapped(a != 0 || b != 0);
    case Operator::minimum: return std::min(a, b);
    default: return std::max(a, b);
  }
  // clang-format on
}

}  // namespace

const LaneValues& Evaluator::evaluate(const Expression& expression, const WarpContext& context, LaneMask active) {
  depth_ = 0;
  for (const Term& term : expression.terms) {
    if (term.what < Operator::list) {
      push_variable(term, context);
    } else if (term.what == Operator::list) {
      gather_list(term, active);
    } else if (term.what == Operator::random) {
      draw_random(term, context, active);
    } else if (term.what < Operator::random) {
      for (std::int64_t& value : stack_[depth_ - 1].lanes) value = apply_unary(term.what, value);
    } else {
      combine(term, active);
    }
  }
  return stack_.front();
}

LaneValues& Evaluator::push() {
  if (depth_ == stack_.size()) stack_.emplace_back();
  stack_[depth_].uniform = true;
  return stack_[depth_++];
}

void Evaluator::push_variable(const Term& term, const WarpContext& context) {
  LaneValues& values = push();
  const std::uint64_t first_tid = std::uint64_t{context.warp} * kWarpSize;
  const auto set = [&](auto value) { values.lanes[0] = static_cast<std::int64_t>(value); };
  const auto count_from = [&](std::uint64_t first) { fill_lanes(values, [&](unsigned lane) { return first + lane; }); };
  // clang-format off
  switch (term.what) {
    case Operator::lane: return count_from(0);
    case Operator::tid: return count_from(first_tid);
    case Operator::thread: return count_from(context.block * context.shape->block.count() + first_tid);
    case Operator::warp: return set(context.warp);
    case Operator::block: return set(context.block);
    case Operator::block_axis: return set(coordinate(context.block, context.shape->grid, term.value));
    case Operator::iteration: return set(context.iterations[term.value]);
    case Operator::tid_axis:
      return fill_lanes(values, [&](unsigned lane) { return coordinate(first_tid + lane, context.shape->block, term.value); });
    default: return set(term.value);
  }
  // clang-format on
}

void Evaluator::gather_list(const Term& term, LaneMask active) {
  const auto count = static_cast<unsigned>(term.value);
  if (count != kWarpSize && count != count_bits(active)) {
    source_.fail(term.position, fmt::format("this list has {} entries but {} lanes are active; give one entry for each "
                                            "active lane, or all 32",
                                            count, count_bits(active)));
  }
  LaneValues picked{.uniform = false};
  std::size_t entry = depth_ - count;
  for_each_bit(count == kWarpSize ? kAllLanes : active,
               [&](unsigned lane) { picked.lanes[lane] = stack_[entry++][lane]; });
  depth_ -= count;
  push() = picked;
}

// The draw depends only on the lane, the loop counters and the term's own seed, so it is the same on every GPU.
void Evaluator::draw_random(const Term& term, const WarpContext& context, LaneMask active) {
  LaneValues& limit = stack_[depth_ - 1];
  std::uint64_t seed = scramble(scramble(term.value + 1) + context.block) + context.warp;
  for (const std::int64_t iteration : context.iterations) seed = scramble(seed) + iteration;
  for_each_bit(active, [&](unsigned lane) {
    if (limit[lane] <= 0) source_.fail(term.position, "random(n) needs an n of at least 1");
  });
  fill_lanes(limit,
             [&](unsigned lane) { return scramble(scramble(seed) + lane) % std::max<std::int64_t>(limit[lane], 1); });
}

void Evaluator::combine(const Term& term, LaneMask active) {
  const LaneValues& right = stack_[--depth_];
  LaneValues& left = stack_[depth_ - 1];
  if (term.what == Operator::divide || term.what == Operator::remainder) {
    for_each_bit(active, [&](unsigned lane) {
      if (right[lane] == 0) source_.fail(term.position, "this divides by zero");
    });
  }
  if (left.uniform && right.uniform) {
    left.lanes[0] = apply_binary(term.what, left[0], right[0]);
  } else {
    fill_lanes(left, [&](unsigned lane) { return apply_binary(term.what, left[lane], right[lane]); });
  }
}

}  // namespace warpsim::formats
