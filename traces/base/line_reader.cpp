#include "traces/base/line_reader.h"

#include <fmt/core.h>
#include <lzma.h>

#include <array>
#include <memory>
#include <utility>

#include "traces/base/error.h"
#include "traces/base/file.h"

namespace warpsim::formats {
namespace {

constexpr std::size_t kReadBytes = 64 << 10;
constexpr std::size_t kLongestLine = 64 << 20;  // PTX puts a whole table's initial value on one line
constexpr std::uint64_t kMostBlankLines = 1'000'000;
constexpr std::uint64_t kXzMemory = 256 << 20;  // `xz -9` needs 65 MiB

class Source {
 public:
  explicit Source(const std::filesystem::path& path)
      : file_(File::open(path)), compressed_(file_.read(0, kXzMagic.size()) == kXzMagic) {
    if (compressed_ && lzma_stream_decoder(&xz_, kXzMemory, LZMA_CONCATENATED) != LZMA_OK) throw std::bad_alloc();
  }
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() { lzma_end(&xz_); }

  std::size_t read(char* out, std::size_t size) {
    if (!compressed_) return take(size).copy(out, size);
    xz_.next_out = reinterpret_cast<std::uint8_t*>(out);
    xz_.avail_out = size;
    while (xz_.avail_out > 0 && !ended_) decompress_some();
    return size - xz_.avail_out;
  }

 private:
  static constexpr std::string_view kXzMagic =
      "\xfd"
      "7zXZ";

  const std::string& take(std::size_t size) {
    input_ = file_.read(offset_, size);
    offset_ += input_.size();
    return input_;
  }

  void decompress_some() {
    if (xz_.avail_in == 0) {
      xz_.next_in = reinterpret_cast<const std::uint8_t*>(take(kReadBytes).data());
      xz_.avail_in = input_.size();
    }
    const lzma_ret result = lzma_code(&xz_, input_.empty() ? LZMA_FINISH : LZMA_RUN);
    ended_ = result == LZMA_STREAM_END;
    if (result == LZMA_OK || ended_) return;
    const char* cause = result == LZMA_BUF_ERROR        ? "is cut short; copy the file again"
                        : result == LZMA_MEMLIMIT_ERROR ? "needs over 256 MiB to decompress; run unxz on it first"
                                                        : "is damaged; copy the file again";
    throw InputError(fmt::format("{}: at byte {}: the xz stream {}", file_.name(), xz_.total_in, cause));
  }

  File file_;
  bool compressed_;
  bool ended_ = false;
  std::uint64_t offset_ = 0;
  std::string input_;
  lzma_stream xz_{};
};

}  // namespace

LineReader::LineReader(const std::filesystem::path& path)
    : name_(path.string()), read_([source = std::make_shared<Source>(path)](char* out, std::size_t size) {
        return source->read(out, size);
      }) {
  refill();
  decode_if_needed();
}

LineReader::LineReader(std::string name, std::string text) : name_(std::move(name)), buffer_(std::move(text)) {}

LineReader::LineReader(std::string name, std::function<std::size_t(char*, std::size_t)> read)
    : name_(std::move(name)), read_(std::move(read)) {}

// UTF-8 streams as it is. What an editor saved in another way is small enough to decode whole.
void LineReader::decode_if_needed() {
  if (buffer_.starts_with("\xef\xbb\xbf")) start_ = 3;
  const bool wide = buffer_.find('\0') < 4 || buffer_.starts_with("\xff\xfe") || buffer_.starts_with("\xfe\xff");
  const bool old_mac = buffer_.find('\n') == std::string::npos && buffer_.find('\r') != std::string::npos;
  if (!wide && !old_mac) return;
  while (refill()) {
    if (buffer_.size() > kLargestTextFile) fail("a trace of this size must be UTF-8 with LF or CRLF line ends");
  }
  buffer_ = decode_text(std::move(buffer_), name_);
}

bool LineReader::refill() {
  if (!read_) return false;
  buffer_.erase(0, std::exchange(start_, 0));
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + kReadBytes);
  buffer_.resize(kept + read_(buffer_.data() + kept, kReadBytes));
  return buffer_.size() > kept;
}

std::optional<std::string_view> LineReader::next() {
  line_ = {};
  std::size_t end = buffer_.find('\n', start_);
  while (end == std::string::npos) {
    const std::size_t searched = buffer_.size() - start_;
    if (searched > kLongestLine) fail(fmt::format("the next line is longer than {} MiB", kLongestLine >> 20));
    if (refill()) {
      end = buffer_.find('\n', searched);
    } else if (searched == 0) {
      return std::nullopt;
    } else {
      end = buffer_.size();
    }
  }
  line_ = std::string_view(buffer_).substr(start_, end - start_);
  start_ = std::min(end + 1, buffer_.size());
  ++number_;
  if (line_.ends_with('\r')) line_.remove_suffix(1);
  return line_;
}

std::optional<std::string_view> LineReader::next_filled() {
  for (std::uint64_t blanks = 0; next(); ++blanks) {
    if (const std::string_view filled = trimmed(line_); !filled.empty()) return filled;
    if (blanks == kMostBlankLines) fail(fmt::format("more than {} lines in a row are blank", kMostBlankLines));
  }
  return std::nullopt;
}

void LineReader::fail(std::string_view message) const {
  throw InputError(fmt::format("{}:{}: {}", name_, std::max<std::uint64_t>(number_, 1), message));
}

void LineReader::fail_at(std::string_view part, std::string_view message) const {
  last_line().fail(part.data() - line_.data(), message);
}

}  // namespace warpsim::formats
