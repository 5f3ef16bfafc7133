#include "models/memory/tag_array.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <utility>

namespace warpsim::test {
namespace {

TEST(TagArray, ItsOwnLruAgreesWithAListAndWithThePolicyOfThatName) {
  const Config config;
  Counters counters;
  std::mt19937 random(1);
  for (const unsigned ways : {1U, 3U, 16U, 17U, 32U, 48U, 64U}) {
    TagArray tags(config, "lru", 1, ways);
    const auto policy = make_policy<ReplacementPolicy>("lru", {config, 1, ways});
    std::vector<Address> by_age;
    std::vector<Address> by_way;
    for (int trial = 0; trial < 3000; ++trial) {
      const Address line = (1 + random() % (ways + ways / 2 + 1)) * 128;
      const bool present = std::erase(by_age, line) != 0;
      ASSERT_EQ(tags.look_for(line, 0).find() != nullptr, present) << ways << " ways, trial " << trial;
      by_age.push_back(line);
      if (!present) {
        CacheLine evicted{};
        tags.look_for(line, 0).insert(counters, 0, 0, &evicted);
        if (by_way.size() < ways) {
          by_way.push_back(line);
        } else {
          ASSERT_EQ(evicted.address(), by_age.front());
          ASSERT_EQ(std::exchange(by_way[policy->victim(0, counters)], line), by_age.front());
          by_age.erase(by_age.begin());
        }
      }
      policy->on_hit(0, static_cast<unsigned>(std::ranges::find(by_way, line) - by_way.begin()));
    }
  }
}

TEST(TagArray, AnErasedLinesWayIsFilledBeforeAnyIsEvicted) {
  const Config config;
  Counters counters;
  for (const std::string& policy : names_of<ReplacementPolicy>()) {
    TagArray tags(config, policy, 1, 4);
    const auto evicted_by = [&](Address line) {
      CacheLine evicted{};
      tags.look_for(line, 0).insert(counters, 0, 0, &evicted);
      return evicted.address();
    };
    for (const Address line : {128, 256, 384, 512}) ASSERT_EQ(evicted_by(line), 0U) << policy;
    tags.look_for(384, 0).erase();
    EXPECT_EQ(evicted_by(640), 0U) << policy;
    const Address evicted = evicted_by(768);
    EXPECT_TRUE(policy == "lru" ? evicted == 128 : evicted != 0) << policy;
  }
}

}  // namespace
}  // namespace warpsim::test
