// A recording as a trace that can be run.
#pragma once

#include "traces/formats/recording/recording.h"

namespace warpsim::formats {

// Parses the recording's PTX. Throws InputError.
Trace replay_of(const std::shared_ptr<const Recording>& recording);

}  // namespace warpsim::formats
