#include "traces/stream/record.h"

#include <gtest/gtest.h>

#include <array>

namespace warpsim {

TEST(Record, AStrideMayBeNegative) {
  EXPECT_EQ(Record::strided(Space::global, 4, kAllLanes, 1000, -8).address(31, nullptr), 752U);
}

TEST(Record, RowsStartAtTheRowStride) {
  Record tile = Record::strided(Space::global, 4, kAllLanes, 0, 4);
  tile.row_bits = 4;
  tile.row_stride = 4096;
  EXPECT_EQ(tile.address(15, nullptr), 60U);
  EXPECT_EQ(tile.address(16, nullptr), 4096U);
}

TEST(Record, AListIsIndexedByLane) {
  std::array<Address, 64> lists{};
  lists[32 + 5] = 77;
  EXPECT_EQ(Record::listed(Space::shared, 4, kAllLanes, 32).address(5, lists.data()), 77U);
}

}  // namespace warpsim
