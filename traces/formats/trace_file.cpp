#include "traces/formats/trace_file.h"

#include <fmt/core.h>

#include "traces/base/error.h"
#include "traces/formats/accelsim/import.h"
#include "traces/formats/recording/replay.h"
#include "traces/formats/recording/text_form.h"
#include "traces/formats/recording/writer.h"
#include "traces/formats/script/script.h"

namespace warpsim::formats {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kHeadBytes = 4096, kCopyBytes = 1 << 20;
constexpr std::uint64_t kLargestHandWritten = 64 << 20;  // it is parsed whole, into some twenty times its size

std::optional<TraceKind> kind_by_name(const fs::path& path) {
  const std::string name = lower_case(path.filename().string());
  if (name.ends_with(".wtz")) return TraceKind::binary;
  if (name.ends_with(".wtrace") || name.ends_with(".wtrace.txt")) return TraceKind::text;
  return std::nullopt;
}

bool is_text_recording(const fs::path& path) {
  LineReader lines(path);
  std::optional<std::string_view> line = lines.next_filled();
  while (line && (line->starts_with('#') || line->starts_with("//"))) line = lines.next_filled();
  const SourceText first = lines.last_line();
  Cursor cursor(first);
  return parse_version(cursor) && cursor.accept_word("recording");
}

}  // namespace

std::optional<TraceKind> trace_kind(const fs::path& path, std::string_view head) {
  if (head.starts_with(kBinaryTraceMagic.substr(0, 4))) return TraceKind::binary;
  if (head.starts_with("wtrace ")) return TraceKind::text;
  if (const auto kind = kind_by_name(path)) return kind;
  return accelsim::recognises(path, head) ? std::optional(TraceKind::accelsim) : std::nullopt;
}

std::optional<TraceKind> trace_kind(const fs::path& path) {
  std::error_code error;
  return trace_kind(path, fs::is_directory(path, error) ? "" : File::open(path).read(0, kHeadBytes));
}

TraceFile::TraceFile(const fs::path& path, const fs::path& scratch_folder)
    : path_(path), scratch_folder_(scratch_folder) {
  const std::optional<TraceKind> kind = trace_kind(path);
  if (!kind) {
    throw InputError(
        fmt::format("{}: this is not a trace: expected a .wtrace or .wtz file, or an Accel-Sim "
                    "kernelslist.g, its folder, or a .traceg or .tracez file",
                    path.string()));
  }
  if (kind == TraceKind::accelsim) {
    recording_ = accelsim::import_trace(path, File::scratch(scratch_folder, path.string()), inputs_);
    return;
  }
  inputs_.push_back(path);
  if (kind == TraceKind::text) {
    open_text();
  } else {
    recording_ = std::make_shared<const Recording>(File::open(path));
  }
}

void TraceFile::open_text() {
  if (is_text_recording(path_)) {
    LineReader lines(path_);
    recording_ = read_text_recording(lines, File::scratch(scratch_folder_, path_.string()));
  } else {
    hand_written_ = parse_script(read_text(path_, kLargestHandWritten), path_.string());
  }
}

Trace TraceFile::trace() const { return recording_ ? replay_of(recording_) : hand_written_; }

std::shared_ptr<const Recording> TraceFile::recording() const {
  return recording_ ? recording_ : record_listed(hand_written_, File::scratch(scratch_folder_, path_.string()));
}

bool is_recording(const fs::path& path) {
  try {
    return File::open(path).read(0, kBinaryTraceMagic.size()) == kBinaryTraceMagic || is_text_recording(path);
  } catch (const InputError&) {
    return false;
  }
}

TraceKind kind_to_save_as(const fs::path& path) {
  if (const auto kind = kind_by_name(path)) return *kind;
  throw InputError(fmt::format("{}: a trace's name ends in .wtz (binary) or .wtrace (text)", path.string()));
}

void save_recording(const std::shared_ptr<const Recording>& recording, const fs::path& path,
                    const std::function<void()>& on_progress) {
  const TraceKind kind = kind_to_save_as(path);
  File::replace(path, [&](File& out) {
    if (kind == TraceKind::text) return write_text_recording(recording, out, on_progress);
    const File& source = recording->sections().file();
    for (std::uint64_t offset = 0; offset < source.size(); offset += kCopyBytes)
      out.append(source.read(offset, kCopyBytes));
  });
}

}  // namespace warpsim::formats
