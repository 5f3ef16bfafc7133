// Reads a source as the timing model would, and keeps everything that it issues.
#pragma once

#include <string>
#include <vector>

#include "traces/stream/source.h"

namespace warpsim::test {

struct Issued {
  Op op;
  std::string opcode;
  LaneMask mask = 0;
  Record record;                   // the op's first, if it has one
  std::vector<Address> addresses;  // of that record's lanes
  bool jumped = false;
};

inline std::vector<Issued> issued_by(KernelSource& source, std::uint64_t block = 0, unsigned warp = 0) {
  std::vector<Issued> all;
  const auto stream = source.start_block({.index = block});
  for (Step step; stream->next(warp, 0, step) == Fetch::ready;) {
    for (const Op& op : step.ops) {
      const Visit& visit = step.visits[op.visit];
      Issued& issued = all.emplace_back(Issued{op, source.sites()[op.site].opcode, visit.mask});
      issued.jumped = step.jumped && &op == step.ops.data();
      if (op.record == kNoRecord || visit.mask == 0) continue;
      issued.record = step.records[visit.first_record + op.record];
      if (issued.record.shape != Shape::strided && issued.record.shape != Shape::listed) continue;
      for_each_bit(issued.record.mask,
                   [&](unsigned lane) { issued.addresses.push_back(issued.record.address(lane, step.lists)); });
    }
  }
  return all;
}

}  // namespace warpsim::test
