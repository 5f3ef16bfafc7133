#include <fmt/core.h>
#include <gmock/gmock.h>
#include <lzma.h>
#include <zstd.h>

#include "tests/support/scratch.h"
#include "tests/traces/formats/issued.h"
#include "traces/formats/recording/bytes.h"
#include "traces/formats/trace_file.h"

namespace warpsim::formats {
namespace {

using namespace test;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::string header(const std::string& version, const std::string& more = "") {
  return "-kernel name = k\n-grid dim = (1,1,1)\n-block dim = (32,1,1)\n-nregs = 16\n-a later key = 1\n"
         "-shmem base_addr = 0x00007f0000000000\n-local mem base_addr = 0x00007f0002000000\n" +
         (version.empty() ? "" : "-accelsim tracer version = " + version + "\n") + more + "\n#traces format = ...\n\n";
}

std::string block(const std::vector<std::string>& lines, const std::string& where = "0,0,0") {
  std::string text = fmt::format("#BEGIN_TB\n\nthread block = {}\n\nwarp = 0\ninsts = {}\n", where, lines.size());
  for (const std::string& line : lines) text += line + " \n";
  return text + "\n#END_TB\n";
}

std::string xz(const std::string& text) {
  std::string packed(lzma_stream_buffer_bound(text.size()), '\0');
  std::size_t size = 0;
  EXPECT_EQ(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, nullptr, reinterpret_cast<const std::uint8_t*>(text.data()),
                                    text.size(), reinterpret_cast<std::uint8_t*>(packed.data()), &size, packed.size()),
            LZMA_OK);
  return packed.substr(0, size);
}

// A .tracez file of one warp. Each frame is some lines, without the last line end.
std::string tracez(const std::string& head, const std::vector<std::string>& frames,
                   const std::string& dictionary = "") {
  const auto put = [](std::string& out, std::initializer_list<std::size_t> words) {
    for (const std::size_t word : words) put_word(out, static_cast<std::uint32_t>(word));
  };
  std::string file = head + '\0', stored, counts;
  put(file, {dictionary.size(), 2048});
  file += dictionary;
  std::size_t lines = 0;
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd(ZSTD_createCCtx(), ZSTD_freeCCtx);
  for (const std::string& frame : frames) {
    std::string packed(ZSTD_compressBound(frame.size()), '\0');
    packed.resize(ZSTD_compress_usingDict(zstd.get(), packed.data(), packed.size(), frame.data(), frame.size(),
                                          dictionary.data(), dictionary.size(), 1));
    put(stored, {packed.size()});
    stored += packed;
    const auto count = static_cast<std::size_t>(std::ranges::count(frame, '\n')) + 1;
    put(counts, {count});
    lines += count;
  }
  const std::size_t warp_start = file.size();
  put(file, {lines, frames.size()});
  file += stored;
  const std::size_t index_start = file.size();
  put(file, {1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, lines, frames.size(), warp_start, 0});
  file += counts;
  put(file, {index_start, 0});
  return file;
}

class AccelSim : public testing::Test {
 protected:
  Trace import(const std::string& text, const std::string& name = "kernel-1.traceg") {
    return TraceFile(scratch_.write(name, text)).trace();
  }
  std::vector<Issued> run(const std::string& text, const std::string& name = "kernel-1.traceg") {
    return issued_by(*listed_source(import(text, name).launches.at(0).listed()));
  }
  Issued only(const std::string& line) { return run(header("5") + block({line})).at(0); }
  std::string refusal(const std::string& text, const std::string& name = "kernel-1.traceg") {
    return refusal_of([&] { import(text, name); });
  }

  Scratch scratch_;
};

TEST_F(AccelSim, EveryTracerVersionGivesTheSameLoad) {
  const std::string load = "0010 00000003 1 R2 LDG.E 1 R4 4 2 0x1000 64";
  const std::vector<std::string> files = {
      header("") + block({"0 0 0 0 " + load}),
      header("") + block({load}),
      header("1.2") + block({"0 0 0 0 " + load}),
      header("3") + block({load + " 7 -8 9"}),
      header("4", "-enable lineinfo = 0\n") + block({load}),
      header("4", "-enable lineinfo = 1\n") + block({"12 " + load + " -5"}),
      header("5") + block({load + " 0"}),
      header("6") +
          block({load + " 0 0 Val 1 0x5 1 0x7"}, "0,0,0\ncluster id = 0,0,0\ncluster cta = 0,0,0\ncluster rank = 0"),
      header("5") + "0 0 0 0 " + load + " 0\n",
      header("5") + "0 0 0 0 17 3 " + load + " 0\n",
      header("6") + "0 0 0 0 0 0 0 0 0 0 0 " + load + " 0 0 NoVal\n",
      header("6") + "0 0 0 0 0 0 0 0 0 0 0 17 3 " + load + " 0 0 NoVal\n",
      header("6", "-enable lineinfo = 1\n") + "0 0 0 0 0 0 0 0 0 0 0 0000 ffffffff 0 REPLAY_START 0 0 0 0\n" +
          "0 0 0 0 0 0 0 0 0 0 0 12 " + load + " 0 0 NoVal\n",
      header("6") +
          block({"0000 ffffffff 0 REPLAY_START 0 0 0 0", load + " 0 0 NoVal", "0000 ffffffff 0 REPLAY_END 0 0 0 0"}),
      "\xef\xbb\xbf#BEGIN_TB\r\nthread block = 3,1,0\r\nwarp = 0\r\ninsts = 1\r\n" + load + "\t\r\n#END_TB",
  };
  for (const std::string& file : files) {
    const auto issued = run(file);
    ASSERT_EQ(issued.size(), 1) << file;
    EXPECT_EQ(issued[0].op.kind, OpClass::load) << file;
    EXPECT_THAT(issued[0].addresses, ElementsAre(0x1000, 0x1040)) << file;
  }
}

TEST_F(AccelSim, AddressModesFollowTheActiveLanes) {
  EXPECT_THAT(only("0 00000015 1 R2 LDG.E 1 R4 4 0 0x30 0x10 0x2000 0").addresses, ElementsAre(0x30, 0x10, 0x2000));
  EXPECT_THAT(only("0 00000070 1 R2 LDG.E 1 R4 4 1 0x30 -8 0").addresses, ElementsAre(0x30, 0x28, 0x20));
  EXPECT_THAT(only("0 80000101 1 R2 LDG.E 1 R4 4 2 0x30 8 -16 99").addresses, ElementsAre(0x30, 0x38, 0x28));
  EXPECT_THAT(only("0 00000100 1 R2 LDG.E 1 R4 4 2 0x30 99").addresses, ElementsAre(0x30));
  EXPECT_EQ(only("0 00000000 1 R2 LDG.E 1 R4 4 1 0x0 0 0").mask, 0);
}

TEST_F(AccelSim, GenericAddressesFindTheirSpace) {
  const Issued shared = only("0 00000001 1 R2 LD.E 1 R4 4 2 0x7f0000000040 0");
  EXPECT_EQ(shared.record.space, Space::shared);
  EXPECT_THAT(shared.addresses, ElementsAre(0x40));
  EXPECT_EQ(only("0 00000001 1 R2 LD.E 1 R4 4 2 0x7f0002fffcc0 0").record.space, Space::local);
  EXPECT_EQ(only("0 00000001 1 R2 LD.E 1 R4 4 2 0x7f1000000000 0").record.space, Space::global);
}

TEST_F(AccelSim, OpcodesGiveClassesAndOperandWidths) {
  EXPECT_EQ(only("0 ffffffff 1 R2 IMAD.WIDE 2 R1 R255 0 0").op.kind, OpClass::int_multiply_wide);
  EXPECT_EQ(only("0 ffffffff 1 R2 IADD3 2 R255 UR4 0 0").op.sources[0], kNoReg);
  EXPECT_EQ(only("0 ffffffff 1 R4 LDG.E.128 1 R2 16 1 0x0 16 0").op.result_width, 4);
  EXPECT_EQ(only("0 ffffffff 1 R4 HMMA.16816.F32 3 R8 R12 R4 0 0").op.amount, 16 * 8 * 16);
  EXPECT_EQ(only("0 ffffffff 1 R4 HMMA.884.F32.F32.STEP0 3 R8 R12 R4 0 0").op.amount, 256);
  EXPECT_EQ(only("0 ffffffff 1 R24 HGMMA.64x128x16.F32 2 UR4 R24 1 0 0 0 NoVal").op.amount, 16 * 128 * 16);
}

TEST_F(AccelSim, OnlyATakenBranchJumps) {
  const auto issued =
      run(header("3") + block({"0000 00000000 0 BRA 0 0", "0010 ffffffff 0 BRA 0 0", "0000 ffffffff 0 BRA 0 0"}));
  EXPECT_FALSE(issued.at(1).jumped);
  EXPECT_TRUE(issued.at(2).jumped);
}

TEST_F(AccelSim, AnUnknownOpcodeGetsTheNearestClassAndOneWarning) {
  const std::string text = header("5") + block({"0 ffffffff 1 R2 FNEW 0 0 0", "10 ffffffff 1 R2 FNEW 0 0 0",
                                                "20 00000001 1 R2 FETCH 1 R4 4 2 0x40 0"});
  EXPECT_THAT(import(text).warnings, ElementsAre(AllOf(HasSubstr("FNEW as fp32"), HasSubstr("FETCH as load"))));
  EXPECT_EQ(run(text).at(2).op.kind, OpClass::load);
}

TEST_F(AccelSim, ARawTraceIsSortedByWarpAndKeepsTheGlobalHalfOfACopy) {
  const auto source = listed_source(import("-grid dim = (2,1,1)\n-block dim = (32,1,1)\n-accelsim tracer version = 3\n"
                                           "1 0 0 0 0000 00000001 0 LDGSTS.E.128 2 R1 R2 16 2 0x10\n"
                                           "0 0 0 0 0010 ffffffff 0 EXIT 0 0\n"
                                           "1 0 0 0 0000 00000001 0 LDGSTS.E.128 2 R1 R2 16 2 0x9000\n"
                                           "1 0 0 0 0010 ffffffff 0 EXIT 0 0\n",
                                           "kernel-1.trace")
                                        .launches.at(0)
                                        .listed());
  EXPECT_EQ(issued_by(*source, 0).size(), 1);
  ASSERT_EQ(issued_by(*source, 1).size(), 2);
  EXPECT_THAT(issued_by(*source, 1)[0].addresses, ElementsAre(0x9000));
}

TEST_F(AccelSim, AListKeepsCopiesAndStreamsAndFindsCompressedFiles) {
  const std::string body = block({"0 ffffffff 0 EXIT 0 0"});
  scratch_.write("my traces/kernel-1.traceg.xz", xz(header("3") + body));
  scratch_.write("my traces/kernel 2.traceg", header("3", "-cuda stream id = 94557243109888\n") + body);
  scratch_.write("my traces/kernelslist.g",
                 "MemcpyHtoD,0x00007f0000001000,512\r\nkernel-1.traceg\n\nkernel 2.traceg\n");
  const TraceFile file(scratch_.path("my traces"));
  const Trace trace = file.trace();
  ASSERT_EQ(trace.calls.size(), 3);
  EXPECT_EQ(std::get<CopyCall>(trace.calls[0]).bytes, 512);
  EXPECT_EQ(std::get<LaunchCall>(trace.calls[1]).stream, 0);
  EXPECT_EQ(std::get<LaunchCall>(trace.calls[2]).stream, 1);
  EXPECT_EQ(file.inputs().size(), 3);
}

TEST_F(AccelSim, AFolderGivesTheListOfTheContextThatHasKernels) {
  const auto open = [&] { return TraceFile(scratch_.path("app")).trace(); };
  scratch_.write("app/traces/kernel-1-ctx_0x2.trace", header("6") + "0 0 0 0 0 0 0 0 0 0 0 0 ffffffff 0 EXIT 0 0\n");
  scratch_.write("app/traces/kernelslist_ctx_0x1", "MemcpyHtoD,0x1000,4\n");
  scratch_.write("app/traces/kernelslist_ctx_0x2", "kernel-1-ctx_0x2.trace.xz\n");
  EXPECT_EQ(open().launches.size(), 1);
  EXPECT_THAT(open().warnings, testing::IsEmpty());

  scratch_.write("app/traces/kernel-1-ctx_0x3.tracez", tracez(header("6"), {"0 ffffffff 0 EXIT 0 0"}));
  const std::string third = scratch_.write("app/traces/kernelslist_ctx_0x3", "kernel-1-ctx_0x3.trace.xz\n");
  EXPECT_THAT(refusal_of(open), HasSubstr("kernelslist_ctx_0x2, kernelslist_ctx_0x3; give the one"));
  EXPECT_EQ(TraceFile(third).trace().launches.size(), 1);

  scratch_.write("app/traces/kernelslist.g", "kernel-1-ctx_0x3.tracez\nkernel-1-ctx_0x3.tracez\n");
  scratch_.write("app/traces/kernelslist_ctx_0x2.g", "kernel-1-ctx_0x2.trace\n");
  EXPECT_EQ(open().launches.size(), 2);
  EXPECT_THAT(open().warnings, ElementsAre(HasSubstr("kernelslist_ctx_0x2.g; only the first")));
}

TEST_F(AccelSim, ATracezFileIsReadWithOrWithoutADictionary) {
  const std::string load = "0010 00000003 1 R2 LDG.E 1 R4 4 2 0x1000 64 0 0 NoVal ";
  std::string longer_than_a_buffer = load;
  for (unsigned line = 1; line < 3000; ++line) longer_than_a_buffer += '\n' + load;
  for (const std::string& dictionary : {std::string(), load + load}) {
    const auto issued =
        run(tracez(header("6"), {longer_than_a_buffer, "0020 ffffffff 0 EXIT 0 0 0 0 NoVal"}, dictionary),
            "kernel-1.tracez");
    ASSERT_EQ(issued.size(), 3001);
    EXPECT_THAT(issued[2999].addresses, ElementsAre(0x1000, 0x1040));
    EXPECT_EQ(issued[3000].opcode, "EXIT");
  }
  EXPECT_TRUE(run(tracez(header("6"), {}), "kernel-1.tracez").empty());
}

TEST_F(AccelSim, ATracezFileThatIsCutOrDamagedIsRefusedWithItsByte) {
  const std::string head = "-grid dim = (1,1,1)\n", whole = tracez(head, {"0 ffffffff 0 EXIT 0 0"});
  EXPECT_EQ(refusal(whole, "k.tracez"), "");
  for (std::size_t size = 0; size < whole.size(); ++size)
    EXPECT_THAT(refusal(whole.substr(0, size), "k.tracez"), HasSubstr("k.tracez: at byte")) << size;
  const auto changed = [&](std::size_t after_header, int by) {
    std::string file = whole;
    file[head.size() + 1 + after_header] = static_cast<char>(file[head.size() + 1 + after_header] + by);
    return refusal(file, "k.tracez");
  };
  EXPECT_THAT(changed(3, 1), HasSubstr("runs past the end"));
  EXPECT_THAT(changed(3, 2), HasSubstr("larger than 16 MiB"));
  EXPECT_THAT(changed(8, 1), HasSubstr("differs from its index entry"));
  EXPECT_THAT(changed(16, -1), HasSubstr("does not have its stated size"));
  EXPECT_THAT(changed(20, 1), HasSubstr("zstd says"));
}

TEST_F(AccelSim, BlocksAreCountedClusterByCluster) {
  const auto grid = [](unsigned architecture, unsigned last_place) {
    std::string text = fmt::format("-grid dim = (2,4,1)\n-block dim = (32,1,1)\n-binary version = {}\n", architecture);
    for (unsigned number = 0; number < 8; ++number) {
      const unsigned x = number % 2, y = number / 2, place = number == 7 ? last_place : y % 2;
      text += fmt::format("{0} {1} 0 0 {0} {2} 0 0 {3} 0 {3} {4:x}0 ffffffff 0 EXIT 0 0\n", x, y, y / 2, place, number);
    }
    return text;
  };
  const auto source = listed_source(import(grid(90, 1), "k.trace").launches.at(0).listed());
  EXPECT_EQ(source->shape().cluster, (Dim3{1, 2, 1}));
  std::vector<std::uint32_t> numbers;
  for (unsigned index = 0; index < 8; ++index) numbers.push_back(issued_by(*source, index).at(0).op.pc / kOpBytes);
  EXPECT_THAT(numbers, ElementsAre(0, 2, 1, 3, 4, 6, 5, 7));
  EXPECT_EQ(import(grid(80, 1), "k.trace").launches.at(0).shape.cluster, Dim3{});
  EXPECT_THAT(refusal(grid(90, 0), "k.trace"), HasSubstr("no cluster of at most 32 blocks fits"));
}

TEST_F(AccelSim, EmptyWarpsAndBlocksAreAccepted) {
  const Trace trace =
      import("-grid dim = (3,1,1)\n" + block({}) + "#BEGIN_TB\nthread block = 1,0,0\n#END_TB\n#BEGIN_TB\n#END_TB\n");
  EXPECT_TRUE(issued_by(*listed_source(trace.launches.at(0).listed())).empty());
}

TEST_F(AccelSim, ATraceCutAnywhereIsRefusedWithItsLine) {
  const std::string whole = "-grid dim = (2,1,1)\n-accelsim tracer version = 3\n" +
                            block({"0 00000003 1 R2 LDG.E 1 R4 4 2 0x30 8"}) +
                            block({"0 ffffffff 0 EXIT 0 0"}, "1,0,0");
  EXPECT_EQ(refusal(whole), "");
  for (std::size_t size = 0; size + 1 < whole.size(); ++size) {
    EXPECT_THAT(refusal(whole.substr(0, size)), testing::ContainsRegex("kernel-1.traceg:[0-9]+:")) << size;
  }
  EXPECT_THAT(refusal(xz(whole).substr(0, 60), "kernel-1.traceg.xz"),
              HasSubstr("at byte 60: the xz stream is cut short"));
}

TEST_F(AccelSim, DamageIsNamed) {
  EXPECT_THAT(refusal(header("3") + block({"0 fffffzff 0 EXIT 0 0"})), HasSubstr(":18:3: expected a mask"));
  EXPECT_THAT(refusal(header("3") + block({"0 00000003 1 R2 LDG.E 1 R4 4 0 0x30"})), HasSubstr("an address for each"));
  EXPECT_THAT(refusal(header("3") + block({"0 ffffffff 1 Q2 MOV 0 0"})), HasSubstr("expected a register"));
  EXPECT_THAT(refusal(header("3") + block({}, "1,0,0")), HasSubstr("within the grid"));
  EXPECT_THAT(refusal(header("3") + block({}) + block({})), HasSubstr("has already ended"));
  EXPECT_THAT(refusal(header("7") + block({})), HasSubstr("tracer version 7 is newer"));
  EXPECT_THAT(refusal("kernel-9.traceg\n", "kernelslist.g"), HasSubstr("kernelslist.g:1:1: there is no file"));
  EXPECT_THAT(refusal(header("6"), "kernel-1.tracez"), HasSubstr("its header has no end"));
  EXPECT_THAT(refusal(xz(std::string(2'000'000, '\n')), "kernel-1.traceg.xz"), HasSubstr("lines in a row are blank"));
}

}  // namespace
}  // namespace warpsim::formats
