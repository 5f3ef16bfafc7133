#include "traces/exec/simt/call_stack.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "traces/exec/memory/copy_bytes.h"
#include "traces/exec/simt/warp_runner.h"

namespace warpsim::exec {
namespace {

using LaneOffsets = std::array<std::uint32_t, kWarpSize>;

LaneOffsets frames_of(const WarpRunner& warp) {
  return load_as<LaneOffsets>(warp.bytes_of(warp.execution().code.frame));
}

void pass(const WarpRunner& warp, LaneMask lanes, const LaneOffsets& to_frames, const std::vector<FramePart>& to,
          const LaneOffsets& from_frames, const std::vector<FramePart>& from) {
  for (std::size_t index = 0; index < std::min(to.size(), from.size()); ++index) {
    const std::uint32_t bytes = std::min(to[index].bytes, from[index].bytes);
    for_each_bit(lanes, [&](unsigned lane) {
      std::byte* const stack = warp.stack_of(lane);
      copy_bytes(stack + to_frames[lane] + to[index].offset, stack + from_frames[lane] + from[index].offset, bytes);
    });
  }
}

}  // namespace

void copy_lanes(std::byte* to, const std::byte* from, Width width, LaneMask lanes) {
  if (lanes == kAllLanes) {
    std::copy_n(from, row_bytes(width), to);
  } else if (width == Width::predicate) {
    LaneMask& held = *reinterpret_cast<LaneMask*>(to);
    held = (held & ~lanes) | (load_as<LaneMask>(from) & lanes);
  } else {
    const std::size_t bytes = width == Width::narrow ? 4 : 8;
    for (std::size_t half = 0; half < row_bytes(width); half += bytes * kWarpSize) {
      for_each_bit(lanes,
                   [&](unsigned lane) { copy_bytes(to + half + lane * bytes, from + half + lane * bytes, bytes); });
    }
  }
}

void CallStack::push(WarpRunner& warp, const CallSite& site, const FunctionCode& callee, LaneMask lanes) {
  Call& call = calls_.emplace_back(Call{&site, &callee, lanes});
  std::size_t saved_bytes = 0;
  for (const Row& row : site.saved) saved_bytes += row_bytes(row.width);
  call.saved.reserve(saved_bytes);
  for (const Row& row : site.saved) {
    call.saved.insert(call.saved.end(), warp.bytes_of(row.slot), warp.bytes_of(row.slot) + row_bytes(row.width));
  }
  const Execution& execution = warp.execution();
  const LaneOffsets caller_frames = frames_of(warp);
  auto* const frames = warp.row<std::uint32_t>(execution.code.frame);
  auto* const tops = warp.row<std::uint32_t>(execution.code.stack_top);
  for_each_bit(lanes, [&](unsigned lane) {
    const std::uint64_t frame =
        (std::uint64_t{tops[lane]} + callee.frame_alignment - 1) & -std::uint64_t{callee.frame_alignment};
    if (frame + callee.frame_bytes > execution.stack_bytes) stack_overflow(warp, lane);
    frames[lane] = static_cast<std::uint32_t>(frame);
    tops[lane] = frames[lane] + callee.frame_bytes;
  });
  pass(warp, lanes, frames_of(warp), callee.parameters, caller_frames, site.arguments);
}

CallStack::Return CallStack::pop(WarpRunner& warp, LaneMask lanes) {
  const auto call =
      std::find_if(calls_.rbegin(), calls_.rend(), [&](const Call& open) { return (open.lanes & lanes) != 0; });
  const CallSite& site = *call->site;
  lanes &= call->lanes;
  const LaneOffsets callee_frames = frames_of(warp);
  const std::byte* saved = call->saved.data();
  for (const Row& row : site.saved) {
    copy_lanes(warp.bytes_of(row.slot), saved, row.width, lanes);
    saved += row_bytes(row.width);
  }
  pass(warp, lanes, frames_of(warp), site.results, callee_frames, call->callee->results);
  call->lanes &= ~lanes;
  if (call->lanes == 0) calls_.erase(std::prev(call.base()));
  return {lanes, site.resume};
}

std::uint64_t CallStack::digest(std::uint64_t seed) const {
  for (const Call& call : calls_) seed = digest_of(call.saved, seed + call.site->resume);
  return seed;
}

void stack_overflow(const WarpRunner& warp, unsigned lane) {
  warp.fault(FaultKind::stack_overflow, lane,
             fmt::format("the thread's stack of {} bytes overflowed (raise it with cudaLimitStackSize)",
                         warp.execution().launch.options.stack_bytes));
}

}  // namespace warpsim::exec
