// Device memory, the heap and the write log on their own.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

#include "traces/exec/device_memory.h"
#include "traces/exec/memory/device_heap.h"
#include "traces/exec/memory/write_log.h"

namespace warpsim::exec {
namespace {

TEST(DeviceMemory, AccessesMustLieInOneAllocation) {
  DeviceMemory memory;
  const Address base = memory.allocate(512).value_or(0);
  const Address next = memory.allocate(512).value_or(0);
  EXPECT_TRUE(memory.fill(base, 512, std::byte{1}));
  EXPECT_FALSE(memory.fill(base, 513, std::byte{1}));
  EXPECT_FALSE(memory.fill(base - 1, 1, std::byte{1}));
  EXPECT_GT(next, base + 512);
  EXPECT_TRUE(memory.copy(next, base + 511, 1));
  EXPECT_EQ(*memory.host_pointer(next, 1), std::byte{1});
}

TEST(DeviceMemory, CapacityBoundsWhatIsAllocatedAtOnce) {
  DeviceMemory memory(1000);
  const Address base = memory.allocate(1000).value_or(0);
  EXPECT_FALSE(memory.allocate(1));
  EXPECT_FALSE(memory.free(base + 1));
  EXPECT_TRUE(memory.free(base));
  EXPECT_EQ(memory.find(base), nullptr);
  EXPECT_NE(memory.allocate(1000).value_or(base), base);
}

TEST(DeviceMemory, AHugeAllocationCanBeClearedAndUsedSparsely) {
  constexpr std::uint64_t kBytes = std::uint64_t{16} << 30;
  DeviceMemory memory;
  const std::optional<Address> base = memory.allocate(kBytes);
  if (!base) GTEST_SKIP() << "the host limits the address space";
  EXPECT_TRUE(memory.fill(*base + kBytes / 2, 1, std::byte{9}));
  EXPECT_TRUE(memory.fill(*base + 1, kBytes - 1, std::byte{0}));
  EXPECT_EQ(*memory.host_pointer(*base + kBytes / 2, 1), std::byte{0});
}

TEST(DeviceMemory, MappedMemoryIsTheCallersAndMayNotOverlap) {
  alignas(16) std::array<std::byte, 64> host{};
  DeviceMemory memory;
  ASSERT_TRUE(memory.map(0x7000, host));
  EXPECT_FALSE(memory.map(0x7030, host));
  EXPECT_FALSE(memory.map(0x6fd0, host));
  EXPECT_TRUE(memory.map(0x7040, host));
  EXPECT_TRUE(memory.fill(0x7003, 1, std::byte{5}));
  EXPECT_EQ(host[3], std::byte{5});
}

TEST(DeviceHeap, JoinsNeighboursThatAreFreed) {
  DeviceHeap heap(4096, 96);
  const std::array parts{heap.allocate(32), heap.allocate(32), heap.allocate(32)};
  EXPECT_TRUE(heap.free(parts[0]));
  EXPECT_TRUE(heap.free(parts[2]));
  EXPECT_EQ(heap.allocate(33), 0U);
  EXPECT_TRUE(heap.free(parts[1]));
  EXPECT_EQ(heap.allocate(96), 4096U);
}

// Whatever mix of stores, reductions and loads a domain makes, it sees and finally leaves what direct ones would.
TEST(WriteLog, BehavesLikeMemoryToItsOwnDomain) {
  constexpr std::size_t kBytes = 16384;
  std::mt19937 random(2);
  std::vector<std::byte> memory(kBytes);
  std::vector<std::byte> direct(kBytes);
  WriteLog log;
  for (unsigned window = 0; window < 60; ++window) {
    const std::vector<std::byte> before = memory;
    const std::size_t span = window % 2 == 0 ? 256 : kBytes - 256;
    for (int step = 0; step < 200; ++step) {
      const std::size_t at = random() % span;
      std::vector<std::byte> bytes(1 + random() % (step % 4 == 0 ? 200 : 8), static_cast<std::byte>(random()));
      if (const auto kind = random() % 3; kind == 0) {
        log.write(&memory[at], bytes.data(), bytes.size());
        std::ranges::copy(bytes, &direct[at]);
      } else if (kind == 1) {
        Update update{.combine = [](std::uint64_t old, std::uint64_t a, std::uint64_t) { return old * 3 + a; },
                      .a = random(),
                      .bytes = 4};
        update.cell = &memory[at / 4 * 4];
        log.update(update);
        update.cell = &direct[at / 4 * 4];
        update.apply();
      } else {
        ASSERT_TRUE(log.may_cover(&memory[at], bytes.size()) ||
                    std::equal(&memory[at], &memory[at + bytes.size()], &direct[at]));
        log.read(bytes.data(), &memory[at], bytes.size());
        ASSERT_TRUE(std::equal(bytes.begin(), bytes.end(), &direct[at]));
      }
    }
    ASSERT_EQ(memory, before);
    const unsigned shards = 1 + window % 3;
    for (unsigned shard = 0; shard < shards; ++shard) log.commit(shard, shards);
    log.clear();
    ASSERT_EQ(memory, direct);
  }
}

TEST(WriteLog, ForgetsEachWindowsLinesHoweverManyPass) {
  constexpr std::size_t kLines = 50;
  std::vector<std::byte> memory(kLines * WriteLog::kLineBytes);
  WriteLog log;
  for (unsigned window = 0; window < 6000; ++window) {
    const auto written = static_cast<std::byte>(1 + window % 255);
    const auto cell = [&](std::size_t line) { return &memory[line * WriteLog::kLineBytes]; };
    for (std::size_t line = window % 2; line < kLines; line += 2) log.write(cell(line), &written, 1);
    for (std::size_t line = 0; line < kLines; ++line) {
      std::byte seen{};
      log.read(&seen, cell(line), 1);
      ASSERT_EQ(seen, line % 2 == window % 2 ? written : std::byte{0}) << window;
    }
    log.clear();
  }
}

TEST(WriteLog, ShowsNoGuessAtAHiddenUpdate) {
  std::uint32_t cell = 1;
  std::uint32_t seen = 0;
  WriteLog log;
  log.update({.cell = reinterpret_cast<std::byte*>(&cell),
              .combine = [](std::uint64_t, std::uint64_t a, std::uint64_t) { return a; },
              .a = 2,
              .bytes = 4,
              .hidden = true});
  log.read(reinterpret_cast<std::byte*>(&seen), reinterpret_cast<std::byte*>(&cell), 4);
  EXPECT_EQ(seen, 1U);
  EXPECT_TRUE(log.commit(0, 1));
  EXPECT_EQ(cell, 2U);
}

}  // namespace
}  // namespace warpsim::exec
