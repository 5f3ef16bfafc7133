#include "traces/formats/recording/race_finder.h"

namespace warpsim::formats {
namespace {

constexpr Address kLineBytes = 128, kWordBytes = 4;

}  // namespace

void add_touches(const Role& role, std::span<const Record> records, const Address* lists, std::uint64_t block,
                 std::vector<Touch>& touches) {
  for (std::size_t i = 0; i < records.size(); ++i) {
    const Record& record = records[i];
    const Effect effect = role.effects[i];
    if (record.space != Space::global || record.shape > Shape::listed || effect == Effect::none ||
        effect == Effect::update) {
      continue;
    }
    const std::size_t first = touches.size();
    const std::uint32_t words = (1U << divide_up<Address>(record.bytes, kWordBytes)) - 1;
    for_each_bit(record.mask, [&](unsigned lane) {
      const Address address = record.address(lane, lists);
      if (touches.size() == first || touches.back().line != address / kLineBytes) {
        touches.push_back({address / kLineBytes, static_cast<std::uint32_t>(block), 0, effect != Effect::read});
      }
      touches.back().words |= words << (address % kLineBytes / kWordBytes);
    });
  }
}

void RaceFinder::add(const Touch& touch) {
  Line& line = pages_[touch.line / kLinesPerPage][touch.line % kLinesPerPage];
  if (line.block != touch.block) {
    line = {touch.block, 0, 0, line.others_read | line.read, line.others_written | line.written};
  }
  (touch.writes ? line.written : line.read) |= touch.words;
  found_ |= (touch.words & (line.others_written | (touch.writes ? line.others_read : 0))) != 0;
}

}  // namespace warpsim::formats
