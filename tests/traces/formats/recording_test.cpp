#include "traces/formats/recording/recording.h"

#include <gmock/gmock.h>

#include <random>

#include "tests/support/scratch.h"
#include "tests/traces/formats/issued.h"
#include "traces/formats/trace_file.h"

namespace warpsim::formats {
namespace {

using namespace test;
using testing::AllOf;
using testing::HasSubstr;

constexpr std::string_view kScript = R"(
  stream 2 priority=-1 blocking=0
  copy host_to_device bytes=64 to=0x1000 stream=2
  kernel "odd \"name\"" grid=3 block=48 shared=256 {
    repeat 300 {
      @(lane != iteration) ld.global.f32 %f1, [4 * random(1 GiB)]
      st.shared.f32 [4 * tid], %f1
    }
    bar.sync 1, 32
  }
  record event=4
  wait event=4 stream=2
  sync stream=2
)";

// Masks and addresses, op by op.
std::vector<std::uint64_t> digest(const Trace& trace) {
  std::vector<std::uint64_t> all;
  const auto source = listed_source(trace.launches.at(0).listed());
  for (unsigned warp = 0; warp < 6; ++warp) {
    for (const Issued& issued : issued_by(*source, warp / 2, warp % 2)) {
      all.insert(all.end(),
                 {issued.mask, static_cast<std::uint64_t>(issued.op.kind), issued.op.result, issued.op.sources[0]});
      all.insert(all.end(), issued.addresses.begin(), issued.addresses.end());
    }
  }
  return all;
}

class Recordings : public testing::Test {
 protected:
  std::string convert(const std::string& from, const std::string& to) {
    save_recording(TraceFile(scratch_.path(from)).recording(), scratch_.path(to));
    return scratch_.read(to);
  }
  std::string small(const std::string& name) {
    scratch_.write("small.wtrace", "kernel k grid=2 { ld.global.f32 %f1, [4 * thread] }");
    return convert("small.wtrace", name);
  }
  std::string refusal(const std::string& name, const std::string& bytes) {
    return refusal_of([&] { return TraceFile(scratch_.write(name, bytes)).trace(); });
  }

  Scratch scratch_;
};

// Any mix of shapes and masks, with extreme values.
Record random_record(std::mt19937_64& random, std::vector<Address>& lists) {
  const auto number = [&] { return random() >> random() % 64; };
  const auto small = [&] { return static_cast<std::int32_t>(number()); };
  const auto mask = static_cast<LaneMask>(number());
  const std::size_t list = lists.size();
  switch (random() % 4) {
    case 0:
      return {number(), small(),       small(),        mask,
              8,        Space::shared, Shape::strided, static_cast<std::uint8_t>(random() % 6)};
    case 1:
      for (unsigned lane = 0; lane < kWarpSize; ++lane) lists.push_back((mask >> lane & 1) != 0 ? number() : 0);
      return Record::listed(Space::mixed, 4, mask, list);
    case 2:
      lists.insert(lists.end(), {number(), 16, number(), 4096});
      return Record::runs(Space::global, list, 2);
    default:
      return Record::wait(static_cast<std::uint32_t>(number()), static_cast<std::uint32_t>(number()), small());
  }
}

TEST(StreamCodec, AnyStreamComesBackAsItWentIn) {
  const std::vector<formats::Run> runs = {{0, 0, 1, 0}, {0, 1, 2, 1}, {0, 2, 50, 40}};
  std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp): repeatable
  ptx::WarpChunk written;
  for (unsigned i = 0; i < 300; ++i) {
    const auto run = static_cast<std::uint32_t>(random() % runs.size());
    written.visits.push_back(
        {run, static_cast<LaneMask>(random() | 1), static_cast<std::uint32_t>(written.records.size())});
    for (unsigned record = 0; record < runs[run].records; ++record)
      written.records.push_back(random_record(random, written.lists));
  }
  StreamEncoder encoder(runs);
  encoder.add(written);
  const std::string bytes = encoder.take();
  StreamDecoder decoder(runs, [piece = std::string_view(bytes)]() mutable { return std::exchange(piece, {}); });
  ptx::WarpChunk read;
  while (decoder.peek() == StreamDecoder::Item::visit) decoder.read_visit(read);
  EXPECT_EQ(read.visits.size(), written.visits.size());
  EXPECT_TRUE(read.records == written.records);
  EXPECT_TRUE(read.lists == written.lists);
}

TEST_F(Recordings, ConversionInBothDirectionsLosesNothing) {
  scratch_.write("a.wtrace", kScript);
  convert("a.wtrace", "b.wtz");
  const std::string text = convert("b.wtz", "c.wtrace");
  convert("c.wtrace", "d.wtz");
  EXPECT_TRUE(convert("d.wtz", "e.wtrace") == text);
  EXPECT_THAT(text,
              AllOf(HasSubstr("stream 2 priority=-1 blocking=0\ncopy host_to_device bytes=64 to=0x1000 stream=2\n"),
                    HasSubstr("record event=4\nwait event=4 stream=2\nsync stream=2\n")));
  const Trace replayed = TraceFile(scratch_.path("d.wtz")).trace();
  EXPECT_EQ(replayed.launches.at(0).shape.kernel, "odd \"name\"");
  EXPECT_TRUE(digest(replayed) == digest(TraceFile(scratch_.path("a.wtrace")).trace()));
}

TEST_F(Recordings, AStridedLoopTakesNextToNoSpace) {
  scratch_.write("a.wtrace", "kernel k block=64 { repeat 50000 { ld.global.f32 %f1, [4 * tid + 256 * iteration] } }");
  EXPECT_LT(convert("a.wtrace", "a.wtz").size(), 2000);
}

TEST_F(Recordings, ABinaryTraceCutAnywhereIsRefusedWithThePosition) {
  const std::string whole = small("a.wtz");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(refusal("cut.wtz", whole.substr(0, size)),
                HasSubstr("cut.wtz: at byte " + std::to_string(size) + ": the trace is truncated"));
  }
  EXPECT_THAT(refusal("long.wtz", whole + '\0'), HasSubstr("other data follows"));
}

TEST_F(Recordings, AChangeToAnyByteOfABinaryTraceIsNoticed) {
  const std::string whole = small("a.wtz");
  for (std::size_t byte = 0; byte < whole.size(); ++byte) {
    std::string damaged = whole;
    damaged[byte] = static_cast<char>(damaged[byte] ^ 1 << byte % 8);
    EXPECT_THAT(refusal("bad.wtz", damaged), HasSubstr("bad.wtz: at byte ")) << byte;
  }
}

TEST_F(Recordings, ANewerVersionIsRefusedAndLeftAlone) {
  std::string newer = small("a.wtz");
  newer[kBinaryTraceMagic.size()] = 2;
  EXPECT_THAT(refusal("new.wtz", newer), HasSubstr("at byte 8: this trace has version 2, newer than the version 1"));
  EXPECT_EQ(scratch_.read("new.wtz"), newer);
  EXPECT_THAT(refusal("new.wtrace", "wtrace 2 recording\n"), HasSubstr("new.wtrace:1:8: this trace has version 2"));
}

TEST_F(Recordings, ATextRecordingCutAnywhereIsRefusedWithTheLine) {
  const std::string whole = small("a.wtrace");
  for (std::size_t size = 0; size + 1 < whole.size(); ++size) {
    EXPECT_THAT(refusal("cut.wtrace", whole.substr(0, size)), testing::ContainsRegex("cut.wtrace:[0-9]+:")) << size;
  }
}

TEST_F(Recordings, TextReadsTheSameHoweverItWasSaved) {
  const std::string original = small("a.wtrace");
  std::string crlf = "\xef\xbb\xbf";
  std::string utf16 = "\xff\xfe";
  for (const char c : original) {
    crlf += c == '\n' ? " \r\n" : std::string(1, c);
    utf16 += {c, '\0'};
  }
  for (const std::string& saved : {crlf, utf16}) {
    scratch_.write("größe 1.wtrace", saved);
    EXPECT_EQ(convert("größe 1.wtrace", "b.wtrace"), original);
  }
}

TEST_F(Recordings, AFailedSaveLeavesTheOldFileAndNothingElse) {
  scratch_.write("out/old.wtz", "old");
  const auto fail_midway = [](File& file) {
    file.append("new");
    throw InputError("no space");
  };
  EXPECT_EQ(refusal_of([&] { File::replace(scratch_.path("out/old.wtz"), fail_midway); }), "no space");
  EXPECT_EQ(scratch_.read("out/old.wtz"), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch_.path("out")), {}), 1);
}

}  // namespace
}  // namespace warpsim::formats
