// Warp streams at the level of PTX: what the executor produces, a recording keeps and lowering consumes.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "traces/ptx/program.h"
#include "traces/stream/source.h"

namespace warpsim::ptx {

// Whole visits of one warp, in order. Indices (first_record, list_index) point into this chunk.
struct WarpChunk {
  std::vector<Visit> visits;
  std::vector<Record> records;
  std::vector<Address> lists;

  // Moves `more` to the end, adjusting its indices, and leaves it empty. A swap if this chunk is empty.
  void take(WarpChunk& more);
  void clear();
  [[nodiscard]] std::size_t bytes() const {
    return visits.size() * sizeof(Visit) + records.size() * sizeof(Record) + lists.size() * sizeof(Address);
  }

  // Thousands of warps each need much room, but only now and then. So a thread lends it: what was returned last is
  // still in the host's cache. Both are for an empty chunk, and do nothing if it has some room, or little.
  void borrow_room();
  void return_room();
};

enum class Supply : std::uint8_t {
  more,      // at least one visit was added
  held,      // nothing was added: the next visit is timed, or waits for another warp or for a commit
  finished,  // nothing was added, and nothing will be
};

class BlockVisits {
 public:
  virtual ~BlockVisits() = default;
  // Adds the warp's next visits to `chunk`. `reached` is given when the timing model has issued everything supplied
  // so far, and lets one timed segment run at that cycle; without it the caller is only looking ahead.
  virtual Supply pull(unsigned warp, std::optional<Cycle> reached, WarpChunk& chunk) = 0;
  [[nodiscard]] virtual std::string describe_wait(unsigned /*warp*/) const { return {}; }
};

// One launch of a PTX kernel, executed or replayed.
class VisitSource : public LaunchSource {
 public:
  [[nodiscard]] virtual const std::shared_ptr<const Program>& program() const = 0;
  virtual std::unique_ptr<BlockVisits> start_block(const BlockPlace& place) = 0;
};

}  // namespace warpsim::ptx
