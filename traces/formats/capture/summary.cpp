#include "traces/formats/capture/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "traces/formats/capture/reader.h"
#include "traces/stream/kernel_name.h"

namespace warpsim::wcap {
namespace {

constexpr std::size_t kMostKernelsShown = 20;

double in_mebibytes(std::uint64_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

class Counter {
 public:
  Counter(Reader& reader, bool checks_pages) : reader_(reader), checks_pages_(checks_pages) {
    while (const std::optional<Record> record = reader.next())
      std::visit([this](const auto& one) { add(one); }, *record);
  }

  [[nodiscard]] std::string summary() const {
    std::string text = fmt::format("origin   {} on {} (sm_{}, {} SMs)\n", origin_.program, origin_.gpu,
                                   origin_.architecture, origin_.sms);
    text +=
        fmt::format("work     {} launches of {} kernels, {} copies and fills\n", launches_, kernels_.size(), copies_);
    if (left_out_ != 0) text += fmt::format("left out {} launches before or between them\n", left_out_);
    text += fmt::format("memory   {:.1f} MiB stored as {} distinct pages\n", in_mebibytes(memory_bytes_),
                        reader_.page_count());
    text += fmt::format("checks   {} samples of the card's results\n", samples_);
    text += fmt::format("file     {:.2f} MiB\n", in_mebibytes(reader_.file().size()));
    if (listings_ == 0 && launches_ != 0) text += "code     not disassembled, so replaying needs nvdisasm\n";
    text += warnings_;
    if (!end_) text += "warning  the capture was cut short, and holds the launches that had finished\n";
    if (end_ && !end_->refusal.empty()) text += fmt::format("stopped  {}\n", end_->refusal);

    std::vector<std::pair<std::string, std::uint64_t>> kernels(kernels_.begin(), kernels_.end());
    std::ranges::stable_sort(kernels, std::greater{}, [](const auto& kernel) { return kernel.second; });
    kernels.resize(std::min(kernels.size(), kMostKernelsShown));
    for (const auto& [name, count] : kernels) text += fmt::format("{:7}  {:.100}\n", count, short_kernel_name(name));
    return text;
  }

 private:
  void add(const Origin& origin) { origin_ = origin; }
  void add(const Listing& /*listing*/) { ++listings_; }
  void add(const Warning& warning) { warnings_ += fmt::format("warning  {}\n", warning.message); }
  void add(const End& end) {
    if (!end_ || end_->refusal.empty()) end_ = end;
  }
  void add(const Gap& gap) { left_out_ += gap.launches; }
  void add(const Copy& copy) { add(copy.transfer); }
  void add(const auto& /*other*/) {}

  void add(const Contents& contents) {
    memory_bytes_ += contents.bytes;
    check(contents.pages, contents.bytes);
  }

  void add(const Kernel& kernel) {
    ++launches_;
    ++kernels_[kernel.name];
  }

  void add(const Transfer& transfer) {
    ++copies_;
    if (!transfer.pages.empty()) check(transfer.pages, transfer.width * transfer.rows);
  }

  void add(const Launch& launch) {
    add(launch.kernel);
    samples_ += launch.samples.size();
  }

  void add(const GraphLaunch& graph) {
    for (const GraphNode& node : graph.nodes) {
      for (const Kernel& kernel : node.kernel) add(kernel);
      for (const Transfer& transfer : node.transfer) add(transfer);
    }
    samples_ += graph.samples.size();
  }

  // A page's first use is of the highest number so far, which lets each be read once.
  void check(const Pages& pages, std::uint64_t bytes) {
    for (std::size_t index = 0; index < pages.size() && index * kPageBytes < bytes; ++index) {
      if (!checks_pages_ || pages[index] <= last_checked_) continue;
      last_checked_ = pages[index];
      reader_.read_pages({pages[index]}, std::span(page_).first(std::min(kPageBytes, bytes - index * kPageBytes)),
                         true);
    }
  }

  Reader& reader_;
  bool checks_pages_;
  Origin origin_;
  std::optional<End> end_;
  std::map<std::string, std::uint64_t> kernels_;
  std::string warnings_;
  std::uint64_t launches_ = 0, left_out_ = 0, copies_ = 0, samples_ = 0, listings_ = 0, memory_bytes_ = 0,
                last_checked_ = 0;
  std::vector<std::byte> page_ = std::vector<std::byte>(kPageBytes);
};

}  // namespace

std::string summary_of(const std::filesystem::path& capture, bool checks_pages) {
  Reader reader(capture);
  return Counter(reader, checks_pages).summary();
}

}  // namespace warpsim::wcap
