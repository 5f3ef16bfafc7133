#include "traces/formats/accelsim/import.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "traces/formats/accelsim/kernel_file.h"
#include "traces/formats/accelsim/opcodes.h"

namespace warpsim::formats::accelsim {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMaxCopyBytes = std::uint64_t{1} << 40;

bool is_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

bool names_a_kernel(std::string_view name) {
  const std::string lower = lower_case(name);
  return std::ranges::any_of(std::array{".traceg", ".traceg.xz", ".trace", ".trace.xz", ".tracez"},
                             [&](std::string_view ending) { return lower.ends_with(ending); });
}

bool starts_a_kernel(std::string_view text) {
  return text.starts_with("-kernel ") || text.starts_with("#traces format");
}

// The tracer writes into a folder named traces.
std::optional<fs::path> list_in(const fs::path& folder) {
  for (const char* name : {"kernelslist.g", "traces/kernelslist.g", "kernelslist", "traces/kernelslist"}) {
    if (is_file(folder / name)) return folder / name;
  }
  return std::nullopt;
}

class Import {
 public:
  Import(File scratch, std::vector<fs::path>& inputs) : writer_(std::move(scratch)), inputs_(inputs) {}

  std::shared_ptr<const Recording> run(const fs::path& given) && {
    const fs::path path = list_in(given).value_or(given);
    writer_.catalogue().origin = "the Accel-Sim trace " + path.filename().string();
    const bool one_kernel =
        names_a_kernel(path.string()) || starts_a_kernel(LineReader(path).next_filled().value_or(""));
    one_kernel ? add_kernel(path) : add_list(path);
    warn_of_unknown_opcodes();
    return std::move(writer_).finish();
  }

 private:
  void add_list(const fs::path& path) {
    inputs_.push_back(path);
    LineReader lines(path);
    while (const auto line = lines.next_filled()) {
      if (line->starts_with('#')) continue;
      if (line->find(',') != std::string_view::npos && !names_a_kernel(*line)) {
        add_call(lines, *line);
      } else {
        add_kernel(listed_file(lines, path.parent_path(), *line));
      }
    }
    if (writer_.catalogue().launches.empty()) lines.fail("the list names no kernel trace");
  }

  // People compress or unpack the files and leave the list as it was.
  static fs::path listed_file(const LineReader& lines, const fs::path& folder, std::string_view name) {
    const fs::path path = folder / name;
    for (const fs::path& candidate : {path, fs::path(path) += ".xz",
                                      path.extension() == ".xz" ? folder / fs::path(name).replace_extension() : path}) {
      if (is_file(candidate)) return candidate;
    }
    lines.fail_at(name, fmt::format("there is no file {}; the names in a list are relative to it", path.string()));
  }

  void add_call(const LineReader& lines, std::string_view line) {
    Fields fields(lines, line);
    const std::string_view name = fields.word("a call");
    const std::string call = lower_case(name);
    if (call != "memcpyhtod" && call != "memcpydtoh") {
      const bool harmless = call == "cudamalloc" || call == "cudafree";
      if (!harmless && skipped_calls_.emplace(name).second) {
        writer_.catalogue().warnings.push_back(fmt::format("the list's {} lines are not simulated", name));
      }
      return;
    }
    CopyCall copy{.kind = call == "memcpyhtod" ? Transfer::host_to_device : Transfer::device_to_host};
    copy.destination = fields.number<Address>("an address", 16) & ((Address{1} << 48) - 1);
    const std::string_view size = fields.rest();
    copy.bytes = fields.number<std::uint64_t>("a size in bytes");
    if (copy.bytes > kMaxCopyBytes || !fields.rest().empty())
      fields.fail(size, "a size of at most 1 TiB, and nothing after it");
    writer_.catalogue().calls.emplace_back(copy);
  }

  void add_kernel(const fs::path& path) {
    inputs_.push_back(path);
    ImportedKernel kernel = import_kernel(path, writer_);
    writer_.catalogue().architecture = std::max(writer_.catalogue().architecture, kernel.architecture);
    writer_.add_launch(std::move(kernel.launch), streams_.try_emplace(kernel.stream, streams_.size()).first->second);
  }

  void warn_of_unknown_opcodes() {
    std::set<std::string> unknown;
    for (const Code& code : writer_.catalogue().codes) {
      for (const ListedOp& listed : code.listing.ops) {
        if (is_unknown(listed.site))
          unknown.insert(fmt::format("{} as {}", listed.site.opcode, name_of(listed.op.kind)));
      }
    }
    if (unknown.empty()) return;
    writer_.catalogue().warnings.push_back(
        fmt::format("unknown opcodes are timed as the nearest class, and counted in trace.unknown_opcodes: {}",
                    fmt::join(unknown, ", ")));
  }

  RecordingWriter writer_;
  std::vector<fs::path>& inputs_;
  std::map<std::uint64_t, std::uint32_t> streams_{{0, 0}};
  std::set<std::string> skipped_calls_;
};

}  // namespace

bool recognises(const fs::path& path, std::string_view head) {
  return list_in(path) || names_a_kernel(path.string()) ||
         lower_case(path.filename().string()).starts_with("kernelslist") || starts_a_kernel(head) ||
         head.starts_with("MemcpyHtoD,") || path.extension() == ".g";
}

std::shared_ptr<const Recording> import_trace(const fs::path& path, File scratch, std::vector<fs::path>& inputs) {
  return Import(std::move(scratch), inputs).run(path);
}

}  // namespace warpsim::formats::accelsim
