// What each of the driver's calls means for the capture.
#pragma once

#include <string_view>

#include "tools/capture/recorder.h"

namespace warpsim::capturing {

struct Call {
  std::string_view name;  // without _v2, _ptsz and the like
  const void* arguments = nullptr;
  bool is_per_thread = false;  // stream 0 is then the thread's own

  template <typename Arguments>
  [[nodiscard]] const Arguments& as() const {
    return *static_cast<const Arguments*>(arguments);
  }
  [[nodiscard]] CUstream stream(CUstream given = nullptr) const {
    return given == nullptr && is_per_thread ? CU_STREAM_PER_THREAD : given;
  }
};

struct CallHandler {
  using Function = void (*)(Recorder& recorder, const Call& call);

  Function before = nullptr;  // with one of these, Recorder::finish follows the call
  Function after = nullptr;   // only if the call succeeded
};

CallHandler handler_for(std::string_view name);

}  // namespace warpsim::capturing
