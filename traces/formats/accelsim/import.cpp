#include "traces/formats/accelsim/import.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "traces/base/error.h"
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

// The tracer writes a list for each CUDA context, into a folder named traces. Post-processing adds lists that end in
// .g, and names the first of them kernelslist.g. Those are taken if there are any.
std::vector<fs::path> lists_in(const fs::path& given) {
  for (const bool grouped : {true, false}) {
    for (const fs::path& folder : {given, given / "traces"}) {
      std::vector<fs::path> lists;
      std::error_code error;
      for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
        const std::string stem = entry.path().stem().string();
        const bool is_list = stem == "kernelslist" || stem.starts_with("kernelslist_ctx_");
        if (is_list && entry.path().extension() == (grouped ? ".g" : "") && is_file(entry)) lists.push_back(entry);
      }
      std::ranges::sort(lists);
      if (!lists.empty()) return lists;
    }
  }
  return {};
}

bool is_call(std::string_view line) { return line.find(',') != std::string_view::npos && !names_a_kernel(line); }

bool lists_a_kernel(const fs::path& list) {
  LineReader lines(list);
  while (const auto line = lines.next_filled()) {
    if (!line->starts_with('#') && !is_call(*line)) return true;
  }
  return false;
}

class Import {
 public:
  Import(File scratch, std::vector<fs::path>& inputs) : writer_(std::move(scratch)), inputs_(inputs) {}

  std::shared_ptr<const Recording> run(const fs::path& given) && {
    const fs::path path = chosen_in(given);
    writer_.catalogue().origin = "the Accel-Sim trace " + path.filename().string();
    const bool one_kernel =
        names_a_kernel(path.string()) || starts_a_kernel(LineReader(path).next_filled().value_or(""));
    one_kernel ? add_kernel(path) : add_list(path);
    warn_of_unknown_opcodes();
    return std::move(writer_).finish();
  }

 private:
  // Nothing says how the work of two contexts was ordered, so one is replayed.
  fs::path chosen_in(const fs::path& given) {
    const std::vector<fs::path> lists = lists_in(given);
    if (lists.size() < 2) return lists.empty() ? given : lists[0];
    std::vector<std::string> names;
    for (const fs::path& list : lists) {
      if (lists_a_kernel(list)) names.push_back(list.filename().string());
    }
    if (names.size() > 1) {
      const std::string several =
          fmt::format("{}: there are lists for several CUDA contexts: {}", given.string(), fmt::join(names, ", "));
      if (names[0].starts_with("kernelslist_ctx_")) throw InputError(several + "; give the one to replay");
      writer_.catalogue().warnings.push_back(several + "; only the first is replayed, so give the others by name");
    }
    return names.empty() ? lists[0] : lists[0].parent_path() / names[0];
  }

  void add_list(const fs::path& path) {
    inputs_.push_back(path);
    LineReader lines(path);
    while (const auto line = lines.next_filled()) {
      if (line->starts_with('#')) continue;
      if (is_call(*line)) {
        add_call(lines, *line);
      } else {
        add_kernel(listed_file(lines, path.parent_path(), *line));
      }
    }
    if (writer_.catalogue().launches.empty()) lines.fail("the list names no kernel trace");
  }

  // People compress, unpack or group the files and leave the list as it was.
  static fs::path listed_file(const LineReader& lines, const fs::path& folder, std::string_view name) {
    const fs::path path = folder / name;
    if (is_file(path)) return path;
    const fs::path plain = path.extension() == ".xz" ? fs::path(path).replace_extension() : path;
    for (const char* ending : {"", ".xz", "z", "g", "g.xz"}) {
      if (fs::path candidate = fs::path(plain) += ending; is_file(candidate)) return candidate;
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
    copy.destination = fields.number<Address>("an address", 16) & kGlobalMask;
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
    if (std::ranges::any_of(unknown, [](const std::string& opcode) { return opcode.starts_with("SYNCS"); })) {
      writer_.catalogue().warnings.emplace_back(
          "the trace lacks the register values of its mbarriers, so nothing waits on them; trace the program again "
          "with "
          "a current tracer and ALLOW_REG_VAL_TRACING=1");
    }
  }

  RecordingWriter writer_;
  std::vector<fs::path>& inputs_;
  std::map<std::uint64_t, std::uint32_t> streams_{{0, 0}};
  std::set<std::string> skipped_calls_;
};

}  // namespace

bool recognises(const fs::path& path, std::string_view head) {
  return !lists_in(path).empty() || names_a_kernel(path.string()) ||
         lower_case(path.filename().string()).starts_with("kernelslist") || starts_a_kernel(head) ||
         head.starts_with("MemcpyHtoD,") || path.extension() == ".g";
}

std::shared_ptr<const Recording> import_trace(const fs::path& path, File scratch, std::vector<fs::path>& inputs) {
  return Import(std::move(scratch), inputs).run(path);
}

}  // namespace warpsim::formats::accelsim
