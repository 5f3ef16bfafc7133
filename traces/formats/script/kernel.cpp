#include "traces/formats/script/kernel.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpsim::formats {
namespace {

constexpr std::size_t kVisitsPerPull = 32;
constexpr std::size_t kRecordsPerPull = 16;
constexpr std::uint64_t kMaxIdleIterations = 10'000'000;

struct SpaceLimit {
  Address bytes;
  std::string_view description;
};

SpaceLimit limit_of(Space space, const LaunchShape& shape) {
  constexpr Address kConstantBytes = 64 << 10;
  constexpr Address kLargestShared = 1 << 20;
  if (space == Space::local) return {shape.local_bytes, "local memory; raise local= on the kernel's line"};
  if (space == Space::constant) return {kConstantBytes, "constant memory"};
  if (space != Space::shared) return {kGlobalBytes, "global memory"};
  if (shape.shared_bytes() == 0) return {kLargestShared, "shared memory, where addresses start at 0"};
  return {shape.shared_bytes(), "shared memory; raise shared= on the kernel's line"};
}

// Walks the statement tree for one warp.
class WarpWalk {
 public:
  WarpWalk(const ScriptKernel& kernel, Evaluator& evaluator, std::uint64_t block, unsigned warp)
      : kernel_(kernel), evaluator_(evaluator), block_(block), warp_(warp) {
    frames_.push_back({.body = kernel.body, .mask = lanes_of_warp(kernel.shape, warp)});
  }

  // Adds one visit, unless the warp has finished.
  bool advance(ptx::WarpChunk& chunk) {
    for (std::uint64_t idle = 0; !frames_.empty();) {
      Frame& frame = frames_.back();
      if (frame.mask == 0 || frame.next == frame.body.size()) {
        if (frame.loop != nullptr && ++idle > kMaxIdleIterations) {
          fail(frame.loop->value, fmt::format("{} iterations in a row ran no instruction", kMaxIdleIterations));
        }
        leave(frame);
        continue;
      }
      const Statement& statement = frame.body[frame.next++];
      if (statement.kind == Statement::Kind::run) {
        emit(statement, frame.mask, chunk);
        return true;
      }
      statement.kind == Statement::Kind::repeat ? enter_loop(statement) : enter_condition(statement);
    }
    return false;
  }

 private:
  struct Frame {
    std::span<const Statement> body;
    std::size_t next = 0;
    LaneMask mask = 0;
    std::int64_t weight = 1;  // the product of the counts of this loop and those around it
    const Statement* loop = nullptr;
  };

  const LaneValues& evaluate(const Expression& expression, LaneMask active) {
    return evaluator_.evaluate(expression, {&kernel_.shape, block_, warp_, iterations_}, active);
  }

  [[noreturn]] void fail(const Expression& at, std::string_view message) const {
    kernel_.source->fail(at.position, fmt::format("{} (block {}, warp {})", message, block_, warp_));
  }

  LaneMask chosen_lanes(const Statement& statement, LaneMask active) {
    const LaneValues& values = evaluate(statement.value, active);
    LaneMask chosen = 0;
    for_each_bit(active, [&](unsigned lane) {
      if (statement.value_is_mask && (values[lane] > kAllLanes || values[lane] < ~std::int64_t{kAllLanes})) {
        fail(statement.value, "a mask has 32 bits");
      }
      if ((statement.value_is_mask ? values[lane] >> lane & 1 : values[lane]) != 0) chosen |= 1U << lane;
    });
    return chosen;
  }

  void enter_condition(const Statement& statement) {
    const Frame outer = frames_.back();
    const LaneMask chosen = chosen_lanes(statement, outer.mask);
    frames_.push_back({.body = statement.otherwise, .mask = outer.mask & ~chosen, .weight = outer.weight});
    frames_.push_back({.body = statement.body, .mask = chosen, .weight = outer.weight});
  }

  void enter_loop(const Statement& statement) {
    const Frame outer = frames_.back();
    const LaneValues& counts = counts_.emplace_back(evaluate(statement.value, outer.mask));
    std::int64_t most = 1;
    for_each_bit(outer.mask, [&](unsigned lane) {
      if (counts[lane] < 0) fail(statement.value, fmt::format("cannot repeat {} times", counts[lane]));
      most = std::max(most, counts[lane]);
    });
    if (most > kMaxIterations / outer.weight) {
      fail(statement.value, fmt::format("a repeat, times those around it, may run {} iterations", kMaxIterations));
    }
    iterations_.push_back(0);
    frames_.push_back({statement.body, 0, still_looping(outer.mask), outer.weight * most, &statement});
  }

  [[nodiscard]] LaneMask still_looping(LaneMask mask) const {
    const LaneValues& counts = counts_.back();
    if (counts.uniform) return iterations_.back() < counts[0] ? mask : 0;
    for_each_bit(mask, [&](unsigned lane) {
      if (iterations_.back() >= counts[lane]) mask &= ~(1U << lane);
    });
    return mask;
  }

  void leave(Frame& frame) {
    if (frame.loop != nullptr) {
      ++iterations_.back();
      frame.next = 0;
      frame.mask = still_looping(frame.mask);
      if (frame.mask != 0) return;
      iterations_.pop_back();
      counts_.pop_back();
    }
    frames_.pop_back();
  }

  void emit(const Statement& statement, LaneMask mask, ptx::WarpChunk& chunk) {
    if (!statement.value.empty()) mask = chosen_lanes(statement, mask);
    chunk.visits.push_back({statement.run, mask, static_cast<std::uint32_t>(chunk.records.size())});
    if (mask == 0) return;
    for (const RecordRecipe& recipe : statement.records) {
      chunk.records.push_back(recipe.address.empty() ? recipe.form : access(recipe, mask & recipe.form.mask, chunk));
    }
  }

  Record access(const RecordRecipe& recipe, LaneMask mask, ptx::WarpChunk& chunk) {
    const LaneValues& values = evaluate(recipe.address, mask);
    const SpaceLimit limit = limit_of(recipe.form.space, kernel_.shape);
    const unsigned bytes = recipe.form.bytes;
    LaneAddresses addresses{};
    for_each_bit(mask, [&](unsigned lane) {
      const Address address = addresses[lane] = values[lane];
      if (address >= limit.bytes || address + bytes > limit.bytes) {
        fail(recipe.address, fmt::format("lane {}'s address {:#x} is outside the {} bytes of {}", lane, values[lane],
                                         limit.bytes, limit.description));
      }
      if ((address & (bytes - 1)) != 0) {
        fail(recipe.address,
             fmt::format("lane {0}'s address {1:#x} is not a multiple of {2}; addresses count bytes, so "
                         "consecutive elements are {2} * lane apart",
                         lane, address, bytes));
      }
    });
    return access_record(recipe.form.space, bytes, mask, addresses, chunk.lists);
  }

  const ScriptKernel& kernel_;
  Evaluator& evaluator_;
  std::uint64_t block_;
  unsigned warp_;
  std::vector<Frame> frames_;
  std::vector<std::int64_t> iterations_;  // of the open loops
  std::vector<LaneValues> counts_;        // beside `iterations_`
};

class ScriptBlock final : public ptx::BlockVisits {
 public:
  ScriptBlock(const ScriptKernel& kernel, std::uint64_t block) : evaluator_(*kernel.source) {
    for (unsigned warp = 0; warp < kernel.shape.warps_per_block(); ++warp) {
      warps_.emplace_back(kernel, evaluator_, block, warp);
    }
  }

  ptx::Supply pull(unsigned warp, std::optional<Cycle> /*reached*/, ptx::WarpChunk& chunk) override {
    const std::size_t record_limit = chunk.records.size() + kRecordsPerPull;
    std::size_t added = 0;
    while (added < kVisitsPerPull && chunk.records.size() < record_limit && warps_[warp].advance(chunk)) ++added;
    return added == 0 ? ptx::Supply::finished : ptx::Supply::more;
  }

 private:
  Evaluator evaluator_;
  std::vector<WarpWalk> warps_;
};

class ScriptLaunch final : public ListedLaunch {
 public:
  explicit ScriptLaunch(std::shared_ptr<const ScriptKernel> kernel) : kernel_(std::move(kernel)) {}

  [[nodiscard]] const LaunchShape& shape() const override { return kernel_->shape; }
  [[nodiscard]] const Listing& listing() const override { return kernel_->listing; }
  std::unique_ptr<ptx::BlockVisits> start_block(const BlockPlace& place) override {
    return std::make_unique<ScriptBlock>(*kernel_, place.index);
  }

 private:
  std::shared_ptr<const ScriptKernel> kernel_;
};

}  // namespace

std::shared_ptr<ListedLaunch> script_launch(std::shared_ptr<const ScriptKernel> kernel) {
  return std::make_shared<ScriptLaunch>(std::move(kernel));
}

}  // namespace warpsim::formats
