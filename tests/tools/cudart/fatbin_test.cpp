#include "sim/cuda/fatbin.h"

#include <gmock/gmock.h>
#include <lz4.h>
#include <zstd.h>

#include <cstring>
#include <random>

#include "sim/cuda/ptx_link.h"
#include "tests/support/scratch.h"
#include "traces/base/elf.h"
#include "traces/base/text_file.h"
#include "traces/ptx/module.h"

namespace warpsim::cudart {
namespace {

using Packing = FatbinEntry::Packing;
using test::refusal_of;

template <typename T>
void put(std::string& bytes, std::size_t offset, T value) {
  std::memcpy(&bytes[offset], &value, sizeof(value));
}

std::string entry(unsigned target, const std::string& text, Packing packing = Packing::stored, std::uint16_t kind = 1) {
  std::string payload = text;
  payload.resize(text.size() + 100);
  std::size_t packed = text.size();
  if (packing == Packing::zstd) packed = ZSTD_compress(payload.data(), payload.size(), text.data(), text.size(), 1);
  if (packing == Packing::lz4) {
    packed = LZ4_compress_default(text.data(), payload.data(), static_cast<int>(text.size()),
                                  static_cast<int>(payload.size()));
  }
  payload.resize(packed + 8 - packed % 8);
  std::string header(80, '\0');
  put(header, 0, kind);
  put(header, 4, static_cast<std::uint32_t>(header.size()));
  put(header, 8, payload.size());
  put(header, 16, static_cast<std::uint32_t>(packed));
  put(header, 28, target);
  put(header, 40, std::array{0, 0x2000, 0x8000}.at(static_cast<std::size_t>(packing)));
  put(header, 56, text.size());
  return header + payload;
}

std::string container(const std::string& entries) {
  std::string header(16, '\0');
  put(header, 0, 0x00100001BA55ED50);
  put(header, 8, entries.size());
  return header + entries;
}

std::string ptx_for(const std::string& bytes, unsigned architecture) {
  const std::vector<FatbinContainer> containers = read_fatbins(bytes, "app");
  const FatbinEntry* chosen = containers.empty() ? nullptr : choose_ptx(containers.back(), architecture);
  return chosen == nullptr ? "none" : unpack(*chosen, "app");
}

std::string mixed() {
  return container(entry(75, "seventy-five", Packing::lz4) + entry(80, "machine code", Packing::stored, 2) +
                   entry(86, "another kind", Packing::stored, 8) + entry(90, "ninety", Packing::zstd) +
                   entry(80, "eighty"));
}

TEST(Fatbin, TheHighestSupportedPtxIsChosenOrElseTheLowestWhateverItsCompression) {
  EXPECT_EQ(ptx_for(mixed(), 70), "seventy-five");
  EXPECT_EQ(ptx_for(mixed(), 80), "eighty");
  EXPECT_EQ(ptx_for(mixed(), 89), "eighty");
  EXPECT_EQ(ptx_for(mixed(), 90), "ninety");
  EXPECT_EQ(ptx_for(mixed() + std::string(8, '\0') + container(entry(90, "code", Packing::stored, 2)), 90), "none");
}

// The same entry, for sm_90a in place of sm_90.
std::string specific(std::string bytes) {
  put(bytes, 40, 0x100000);
  return bytes;
}

// On Hopper, each of these is what an H200 chose.
TEST(Fatbin, CodeForOneArchitectureWinsThereUnlessPlainMachineCodeWouldRun) {
  const std::string plain = entry(90, "90");
  const std::string hopper = specific(entry(90, "90a"));
  const std::string cubin = entry(90, "code", Packing::stored, 2);
  for (const std::string& both : {plain + hopper, hopper + plain}) {
    EXPECT_EQ(ptx_for(container(both), 90), "90a");
    EXPECT_EQ(ptx_for(container(specific(cubin) + cubin + both), 90), "90a");
    EXPECT_EQ(ptx_for(container(cubin + specific(cubin) + both), 90), "90a");
    EXPECT_EQ(ptx_for(container(cubin + both), 90), "90");
    EXPECT_EQ(ptx_for(container(both), 80), "90");
    EXPECT_EQ(ptx_for(container(both), 100), "90");
  }
  EXPECT_EQ(ptx_for(container(cubin + entry(80, "80") + hopper), 90), "80");
  EXPECT_EQ(ptx_for(container(cubin + hopper), 90), "90a");  // there is nothing else to run
}

TEST(Elf, AProgramNamesItsLoaderAndLibrariesAndDamageIsRefusedOrReadWithinBounds) {
  const auto read = [](const std::string& bytes) {
    const ElfFile elf(bytes, "app");
    return std::pair(std::string(elf.interpreter()), elf.needed_libraries());
  };
  const std::string whole = read_bytes("/bin/true", kLargestTextFile);
  EXPECT_THAT(read(whole).first, testing::HasSubstr("/ld-"));
  EXPECT_THAT(read(whole).second, testing::Contains("libc.so.6"));
  std::mt19937 random(4);
  unsigned refused = 0;
  for (unsigned trial = 0; trial < 500; ++trial) {
    const std::string cut = whole.substr(0, 1 + random() % (whole.size() - 1));
    EXPECT_THAT(refusal_of([&] { return read(cut); }), testing::HasSubstr("app is damaged")) << cut.size();
    // The table of sections is at the end.
    std::string bytes = whole;
    for (int hit = 0; hit < 20; ++hit) bytes[bytes.size() - 1 - random() % 2000] = static_cast<char>(random());
    refused += refusal_of([&] { return read(bytes); }).empty() ? 0 : 1;
  }
  EXPECT_GT(refused, 50);
}

TEST(Fatbin, EveryTruncationIsRefused) {
  const std::string whole = mixed();
  for (std::size_t size = 1; size < whole.size(); ++size) {
    EXPECT_THAT(refusal_of([&] { return ptx_for(whole.substr(0, size), 90); }), testing::HasSubstr("app is damaged"));
  }
}

TEST(Fatbin, RandomDamageIsReadOrRefusedWithinBounds) {
  std::mt19937 random(3);
  unsigned refused = 0;
  for (unsigned trial = 0; trial < 3000; ++trial) {
    std::string bytes = mixed();
    for (int hit = 0; hit < 3; ++hit) bytes[random() % bytes.size()] = static_cast<char>(random());
    refused += refusal_of([&] { return ptx_for(bytes, trial % 2 == 0 ? 70 : 90); }).empty() ? 0 : 1;
  }
  EXPECT_GT(refused, 500);
}

TEST(PtxLink, FilesKeepTheirOwnPrivateNamesAndSourcesAndShareWeakVariables) {
  const auto unit = [](const std::string& source) {
    return ".version 8.0\n.target sm_70\n.address_size 64\n.global .align 1 .b8 $str[1] = {1};\n"
           ".weak .global .u32 shared;\n.weak .func helper()\n{\nret;\n}\n.file 1 \"" +
           source + "\"\n";
  };
  const ptx::Module module = ptx::parse_module(link_ptx({unit("a.cu"), unit("b.cu")}), "linked");
  EXPECT_EQ(module.variables.size(), 3);
  EXPECT_EQ(module.functions.size(), 2);
  EXPECT_EQ(module.files.size(), 2);
}

TEST(PtxLink, ASourceKeepsANameThatIsNotAscii) {
  const std::string unit = R"(.version 8.0
.target sm_70
.address_size 64
.file 1 "caf\303\251\\101.cu"
)";
  EXPECT_EQ(ptx::parse_module(link_ptx({unit}), "linked").files.at(1), "café\\101.cu");
}

}  // namespace
}  // namespace warpsim::cudart
