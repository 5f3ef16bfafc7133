// Replays a recorded PTX launch. It holds warps back exactly where the executor does, so lowering and the timing model
// cannot tell the two apart.
#pragma once

#include "traces/formats/recording/recorded_kernel.h"
#include "traces/formats/recording/recording.h"

namespace warpsim::formats {

std::shared_ptr<ptx::VisitSource> replay_visits(LaunchReader reader, std::shared_ptr<const RecordedKernel> kernel);

}  // namespace warpsim::formats
