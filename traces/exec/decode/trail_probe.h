// Fills a WarpTrail from operations that go before each instruction of a private copy of the kernel. Other launches
// run code without them, so following a warp costs them nothing.
#pragma once

#include <memory>

#include "traces/exec/operation.h"
#include "traces/exec/warp_trail.h"

namespace warpsim::exec {

class Decoder;
class TrailWriter;

std::shared_ptr<TrailWriter> make_trail_writer(std::shared_ptr<WarpTrail> trail);

// To be run for all active lanes, whatever the instruction's guard.
Operation trail_probe(Decoder& decoder, const std::shared_ptr<TrailWriter>& writer);

}  // namespace warpsim::exec
