#include "models/memory/tag_array.h"

#include <gtest/gtest.h>

#include <random>

namespace warpsim::test {
namespace {

// One set, whose lines are numbered from 1.
class OneSet {
 public:
  OneSet(const std::string& policy, unsigned ways) : tags_(Config(), policy, "l1.replacement", 1, ways) {}

  // Returns the line that it evicts, or 0.
  Address use(Address line, Eviction hint = Eviction::normal, std::uint32_t pc = 0) {
    const Request request{.pc = pc};
    Address evicted = 0;
    if (tags_.find(place_of(line), request, hint) != nullptr) return 0;
    tags_.insert(place_of(line), request, counters_, hint,
                 [&](const CacheLine& old) { evicted = old.address() / 128; });
    return evicted;
  }
  [[nodiscard]] bool holds(Address line) const { return tags_.peek(place_of(line)) != nullptr; }
  void erase(Address line) { tags_.erase(place_of(line)); }

 private:
  static TagArray::Place place_of(Address line) { return {line * 128, 0}; }

  TagArray tags_;
  Counters counters_;
};

TEST(TagArray, LruAgreesWithAList) {
  std::mt19937 random(1);
  for (const unsigned ways : {1U, 3U, 16U, 17U, 32U, 48U, 64U}) {
    OneSet set("lru", ways);
    std::vector<Address> by_age;
    for (int trial = 0; trial < 3000; ++trial) {
      const Address line = 1 + random() % (ways + ways / 2 + 1);
      ASSERT_EQ(set.holds(line), std::erase(by_age, line) != 0) << ways << " ways, trial " << trial;
      const Address oldest = by_age.size() == ways ? by_age.front() : 0;
      ASSERT_EQ(set.use(line), oldest) << ways << " ways, trial " << trial;
      std::erase(by_age, oldest);
      by_age.push_back(line);
    }
  }
}

TEST(TagArray, AnErasedLinesWayIsFilledBeforeAnyIsEvicted) {
  for (const std::string& policy : names_of<ReplacementPolicy>()) {
    OneSet set(policy, 4);
    for (const Address line : {1, 2, 3, 4}) ASSERT_EQ(set.use(line), 0U) << policy;
    set.erase(3);
    EXPECT_EQ(set.use(5), 0U) << policy;
    const Address evicted = set.use(6);
    EXPECT_TRUE(policy == "lru" ? evicted == 1 : evicted != 0) << policy;
  }
}

TEST(TagArray, AnEvictFirstLineGoesBeforeOlderOnes) {
  OneSet set("lru", 4);
  for (const Address line : {1, 2, 3, 4}) set.use(line, line == 3 ? Eviction::first : Eviction::normal);
  EXPECT_EQ(set.use(5), 3U);
  EXPECT_EQ(set.use(6), 1U);
}

TEST(TagArray, EvictLastLinesStayButTakeThreeQuartersOfASetAtMost) {
  OneSet set("lru", 4);
  for (const Address line : {1, 2, 3, 4}) set.use(line, Eviction::last);
  EXPECT_EQ(set.use(5), 1U) << "the fourth took the first one's place among the kept";
  for (Address line = 6; line < 20; ++line) EXPECT_EQ(set.use(line), line - 1);
}

// Whether two lines that have had hits outlast a scan by another instruction.
bool outlast_a_scan(const std::string& policy, Address length) {
  OneSet set(policy, 4);
  for (const Address line : {1, 2, 1, 2}) set.use(line);
  for (Address line = 10; line < 10 + length; ++line) set.use(line, Eviction::normal, kOpBytes);
  return set.holds(1) && set.holds(2);
}

TEST(Replacement, SrripKeepsUsedLinesThroughAShortScanThatLruLosesThemTo) {
  EXPECT_TRUE(outlast_a_scan("lru", 2));
  EXPECT_FALSE(outlast_a_scan("lru", 3));
  EXPECT_TRUE(outlast_a_scan("srrip", 6));
  EXPECT_FALSE(outlast_a_scan("srrip", 100));
}

TEST(Replacement, ShipLearnsWhichInstructionScansAndKeepsThemThroughALongOne) {
  EXPECT_TRUE(outlast_a_scan("ship", 100));
}

}  // namespace
}  // namespace warpsim::test
