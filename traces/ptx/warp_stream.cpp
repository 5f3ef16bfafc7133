#include "traces/ptx/warp_stream.h"

#include <utility>

namespace warpsim::ptx {

void WarpChunk::take(WarpChunk& more) {
  if (visits.empty()) {
    std::swap(*this, more);
  } else {
    for (Visit visit : more.visits) {
      visit.first_record += static_cast<std::uint32_t>(records.size());
      visits.push_back(visit);
    }
    for (Record record : more.records) {
      if (record.uses_list()) record.base += lists.size();
      records.push_back(record);
    }
    lists.insert(lists.end(), more.lists.begin(), more.lists.end());
  }
  more.clear();
}

void WarpChunk::clear() {
  visits.clear();
  records.clear();
  lists.clear();
}

}  // namespace warpsim::ptx
