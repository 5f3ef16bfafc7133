// The file holds, with numbers of 32 bits unless said otherwise, all little-endian:
//   the header's text and a zero byte; the dictionary's size; the usual lines in a frame; the dictionary
//   for each warp: its lines; its frames; for each frame, its size and bytes
//   the index: its blocks; for each, ten numbers that place it, and its warps; for each warp, its lines, its frames,
//     where it starts (64 bits), and the lines of each frame
//   where the index starts (64 bits)
#include "traces/formats/accelsim/tracez.h"

#include <fmt/format.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <memory>

#include "traces/base/error.h"
#include "traces/base/file.h"
#include "traces/formats/recording/bytes.h"

namespace warpsim::formats::accelsim {
namespace {

constexpr std::size_t kLongestHeader = 1 << 20, kLargestDictionary = 16 << 20, kUnpackBytes = 64 << 10;
constexpr std::uint64_t kWordBytes = 4, kOffsetBytes = 8;

// A part of the file that is read from its start to its end.
class Stretch {
 public:
  Stretch(const File& file, std::uint64_t first, std::uint64_t end) : file_(&file), position_(first), end_(end) {}

  [[nodiscard]] std::uint64_t position() const { return position_; }
  [[nodiscard]] std::uint64_t left() const { return end_ - position_; }

  void skip(std::uint64_t count) {
    if (count > left()) fail("an entry runs past the end of its part");
    position_ += count;
  }
  std::string bytes(std::size_t count) {
    skip(count);
    std::string taken = file_->read(position_ - count, count);
    if (taken.size() < count) fail("it has become shorter");
    return taken;
  }
  std::uint32_t word() { return ByteReader(bytes(kWordBytes)).word(); }
  std::uint64_t offset() {
    const std::uint64_t low = word();
    return std::uint64_t{word()} << 32 | low;
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}: at byte {}: the .tracez file is truncated or damaged: {}; copy it again",
                                 file_->name(), position_, cause));
  }

 private:
  const File* file_;
  std::uint64_t position_, end_;
};

class Unpacker {
 public:
  explicit Unpacker(const std::filesystem::path& path) : file_(File::open(path)) {
    if (!zstd_) throw std::bad_alloc();
    text_ = file_.read(0, kLongestHeader);
    const std::size_t header_bytes = text_.find('\0');
    if (header_bytes == std::string::npos) warps_.fail("its header has no end");
    text_.resize(header_bytes);
    text_ += '\n';
    warps_.skip(header_bytes + 1);
    load_dictionary();
    find_index();
  }

  std::size_t read(char* out, std::size_t size) {
    std::size_t given = 0;
    while (given < size && (taken_ < text_.size() || make_text())) {
      const std::size_t copied = text_.copy(out + given, size - given, taken_);
      taken_ += copied;
      given += copied;
    }
    return given;
  }

 private:
  void load_dictionary() {
    const std::uint32_t size = warps_.word();
    warps_.skip(kWordBytes);
    if (size > kLargestDictionary) warps_.fail("its dictionary is larger than 16 MiB");
    const std::string dictionary = warps_.bytes(size);
    if (ZSTD_isError(ZSTD_DCtx_loadDictionary(zstd_.get(), dictionary.data(), dictionary.size())) != 0)
      warps_.fail("zstd does not accept its dictionary");
  }

  void find_index() {
    Stretch tail = warps_;
    tail.skip(std::max(tail.left(), kOffsetBytes) - kOffsetBytes);
    const std::uint64_t end = tail.position(), first = tail.offset();
    if (first < warps_.position() || first > end) tail.fail("it does not end with the place of its index");
    warps_ = {file_, warps_.position(), first};
    index_ = {file_, first, end};
    blocks_left_ = index_.word();
  }

  // Replaces the text with the next piece, which may be empty. False after the last.
  bool make_text() {
    text_.clear();
    taken_ = 0;
    if (in_frame_) {
      unpack_some();
    } else if (frames_left_ > 0) {
      start_frame();
    } else if (next_warp_ < warp_count_) {
      start_warp();
    } else if (std::exchange(in_block_, false)) {
      text_ = "#END_TB\n";
    } else if (blocks_left_ > 0) {
      start_block();
    } else {
      if (index_.left() > 0) index_.fail("other data follows its index");
      return false;
    }
    return true;
  }

  void start_block() {
    --blocks_left_;
    std::array<std::uint32_t, 10> place{};
    for (std::uint32_t& number : place) number = index_.word();
    const auto triple = [&](std::size_t first) { return fmt::join(&place[first], &place[first + 3], ","); };
    text_ = fmt::format("#BEGIN_TB\nthread block = {}\ncluster id = {}\ncluster cta = {}\ncluster rank = {}\n",
                        triple(0), triple(3), triple(6), place[9]);
    warp_count_ = index_.word();
    next_warp_ = 0;
    in_block_ = true;
  }

  void start_warp() {
    const std::uint32_t lines = index_.word();
    frames_left_ = index_.word();
    const std::uint64_t start = index_.offset();
    index_.skip(kWordBytes * frames_left_);
    if (start < warps_.position()) index_.fail("its index has warps that overlap");
    warps_.skip(start - warps_.position());
    if (warps_.word() != lines || warps_.word() != frames_left_) warps_.fail("a warp differs from its index entry");
    text_ = fmt::format("warp = {}\ninsts = {}\n", next_warp_++, lines);
  }

  void start_frame() {
    --frames_left_;
    frame_bytes_left_ = warps_.word();
    in_frame_ = true;
  }

  // A frame may hold a whole warp, so it is unpacked a piece at a time.
  void unpack_some() {
    if (input_.pos == input_.size) {
      packed_ = warps_.bytes(std::min(frame_bytes_left_, kUnpackBytes));
      frame_bytes_left_ -= packed_.size();
      input_ = {packed_.data(), packed_.size(), 0};
    }
    text_.resize(kUnpackBytes);
    ZSTD_outBuffer output{text_.data(), text_.size(), 0};
    const std::size_t wanted = ZSTD_decompressStream(zstd_.get(), &output, &input_);
    if (ZSTD_isError(wanted) != 0) warps_.fail(fmt::format("zstd says \"{}\"", ZSTD_getErrorName(wanted)));
    text_.resize(output.pos);
    in_frame_ = wanted != 0;
    const bool has_input = input_.pos < input_.size || frame_bytes_left_ > 0;
    if (in_frame_ ? !has_input && text_.empty() : has_input) warps_.fail("a frame does not have its stated size");
    if (!in_frame_) text_ += '\n';  // a frame's last line has no line end
  }

  File file_;
  Stretch warps_{file_, 0, file_.size()}, index_ = warps_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::uint32_t blocks_left_ = 0, warp_count_ = 0, next_warp_ = 0, frames_left_ = 0;
  std::size_t frame_bytes_left_ = 0;
  bool in_block_ = false, in_frame_ = false;
  std::string packed_;
  ZSTD_inBuffer input_{};
  std::string text_;
  std::size_t taken_ = 0;
};

}  // namespace

LineReader tracez_lines(const std::filesystem::path& path) {
  return {path.string(), [unpacker = std::make_shared<Unpacker>(path)](char* out, std::size_t size) {
            return unpacker->read(out, size);
          }};
}

}  // namespace warpsim::formats::accelsim
