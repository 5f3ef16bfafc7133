// One lane's view of a call to a function that the driver provides.
#pragma once

#include <algorithm>
#include <cstring>

#include "traces/exec/simt/warp_runner.h"

namespace warpsim::exec {

class CallFrame {
 public:
  CallFrame(Warp& warp, const Operation& op, unsigned lane) : site_(&op.kept<CallSite>()) {
    const WarpRunner& runner = runner_of(warp);
    const KernelCode& code = runner.execution().code;
    frame_ = runner.stack_of(lane) + (code.has_stack ? warp.row<std::uint32_t>(code.frame)[lane] : 0);
  }

  template <typename T = std::uint64_t>
  [[nodiscard]] T argument(std::size_t index) const {
    T value{};
    std::memcpy(&value, frame_ + site_->arguments[index].offset,
                std::min<std::size_t>(site_->arguments[index].bytes, sizeof value));
    return value;
  }

  void give(std::uint64_t value) const {
    if (site_->results.empty()) return;
    std::memcpy(frame_ + site_->results[0].offset, &value,
                std::min<std::size_t>(site_->results[0].bytes, sizeof value));
  }

 private:
  const CallSite* site_;
  std::byte* frame_ = nullptr;
};

}  // namespace warpsim::exec
