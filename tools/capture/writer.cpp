#include "tools/capture/writer.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <zstd.h>

#include <cerrno>
#include <cstring>
#include <memory>

#include "tools/capture/driver.h"
#include "traces/formats/capture/encoding.h"

namespace warpsim::capturing {
namespace {

[[noreturn]] void cannot_write() { throw Refusal(std::string("the file cannot be written: ") + std::strerror(errno)); }

}  // namespace

void Writer::open() {
  const std::string fresh = setting("WARPSIM_CAPTURE_NEW"), file = setting("WARPSIM_CAPTURE_FILE");
  descriptor_ = ::open(fresh.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  // Only one process can rename it.
  if (descriptor_ < 0 || rename(fresh.c_str(), file.c_str()) != 0) {
    descriptor_ = ::open(file.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    throw Refusal("a second process launched kernels, and a capture holds only one; capture each by itself");
  }
  append(wcap::kFirstLine);
  write(describe_origin());
}

void Writer::append(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) cannot_write();
    bytes.remove_prefix(written < 0 ? 0 : static_cast<std::size_t>(written));
  }
}

void Writer::write(const wcap::Record& record) const {
  std::string fields;
  std::visit([&](const auto& one) { wcap::encode(one, fields); }, record);
  if (fields.size() > wcap::kLargestRecord) throw Refusal("a module or a graph takes more than 1 GiB");

  static ZSTD_CCtx* const compressor = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
  ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, 1);
  wcap::FrameHeader header{static_cast<std::uint32_t>(record.index())};
  std::string frame(sizeof header + ZSTD_compressBound(fields.size()), '\0');
  const std::size_t size =
      ZSTD_compress2(compressor, &frame[sizeof header], frame.size() - sizeof header, fields.data(), fields.size());
  if (ZSTD_isError(size) != 0) throw Refusal(ZSTD_getErrorName(size));
  header.bytes = static_cast<std::uint32_t>(size);
  header.check = header.expected_check();
  std::memcpy(frame.data(), &header, sizeof header);
  append(std::string_view(frame).substr(0, sizeof header + size));
}

void Writer::add_pages(std::string_view bytes, wcap::Pages& pages) {
  for (std::size_t start = 0; start < bytes.size(); start += wcap::kPageBytes) {
    const std::string_view page = bytes.substr(start, wcap::kPageBytes);
    if (page.find_first_not_of('\0') == std::string_view::npos) {
      pages.push_back(0);
      continue;
    }
    const auto [known, is_new] = pages_.try_emplace(std::hash<std::string_view>{}(page), pages_.size() + 1);
    if (is_new) write(wcap::Page{std::string(page)});
    pages.push_back(known->second);
  }
}

}  // namespace warpsim::capturing
