#include "traces/ptx/warp_stream.h"

#include <utility>

namespace warpsim::ptx {
namespace {

constexpr std::size_t kLeastBytesLent = 2048, kMostSpareChunks = 256;

std::vector<WarpChunk>& spare_chunks() {
  thread_local std::vector<WarpChunk> spares;
  return spares;
}

}  // namespace

void WarpChunk::take(WarpChunk& more) {
  if (visits.empty()) {
    std::swap(*this, more);
  } else {
    for (Visit& visit : more.visits) visit.first_record += static_cast<std::uint32_t>(records.size());
    if (!lists.empty()) {
      for (Record& record : more.records) record.base += record.uses_list() ? lists.size() : 0;
    }
    visits.insert(visits.end(), more.visits.begin(), more.visits.end());
    records.insert(records.end(), more.records.begin(), more.records.end());
    lists.insert(lists.end(), more.lists.begin(), more.lists.end());
  }
  more.clear();
}

void WarpChunk::clear() {
  visits.clear();
  records.clear();
  lists.clear();
}

void WarpChunk::borrow_room() {
  if (visits.capacity() != 0) return;
  std::vector<WarpChunk>& spares = spare_chunks();
  if (spares.empty()) return;
  *this = std::move(spares.back());
  spares.pop_back();
}

void WarpChunk::return_room() {
  const std::size_t room =
      visits.capacity() * sizeof(Visit) + records.capacity() * sizeof(Record) + lists.capacity() * sizeof(Address);
  if (room < kLeastBytesLent) return;
  WarpChunk returned = std::exchange(*this, {});
  if (spare_chunks().size() < kMostSpareChunks) spare_chunks().push_back(std::move(returned));
}

}  // namespace warpsim::ptx
