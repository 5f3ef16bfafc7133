#include <zstd.h>

#include <algorithm>
#include <cstring>

#include "tools/fuzz/targets.h"
#include "traces/base/text_file.h"
#include "traces/formats/capture/records.h"
#include "traces/formats/recording/sections.h"

namespace warpsim::fuzz {
namespace {

namespace fs = std::filesystem;
using formats::SectionKind;

constexpr std::string_view kSectionMark = "\n@section";

std::vector<fs::path> files_in(const fs::path& folder, std::string_view extension) {
  std::vector<fs::path> files;
  if (!is_directory(folder)) return files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().string().ends_with(extension)) files.push_back(entry);
  }
  std::sort(files.begin(), files.end());
  return files;
}

SectionKind kind_of(const formats::SectionReader& sections, std::uint32_t number) {
  constexpr std::uint64_t kKindAndSizes = 9;
  return static_cast<SectionKind>(sections.file().read(sections.offset_of(number) - kKindAndSizes, 1).front());
}

template <typename Visit>
void for_each_section(std::string_view open_form, const Visit& visit) {
  for (std::size_t at = open_form.find(kSectionMark); at != std::string_view::npos;) {
    const std::size_t start = at + kSectionMark.size();
    at = open_form.find(kSectionMark, start);
    const std::string_view section = open_form.substr(start, at - start);
    if (!section.empty()) visit(section.front(), section.substr(1));
  }
}

}  // namespace

std::vector<std::string> seeds_of(const Target& target) {
  std::vector<fs::path> files = files_in(fs::path("tools/fuzz/seeds") / target.name, "");
  std::ranges::copy(files_in(target.samples, target.extension), std::back_inserter(files));
  std::vector<std::string> seeds;
  for (const fs::path& file : files) {
    seeds.push_back(read_bytes(file, kLargestTextFile));
    if (file.extension() == ".wtz") seeds.push_back(unpack_sections(file));
    if (file.extension() == ".wcap") seeds.push_back(unpack_records(file));
  }
  return seeds;
}

std::string unpack_sections(const fs::path& trace) {
  const formats::SectionReader sections(formats::File::open(trace));
  std::string open_form;
  for (std::uint32_t number = 0; number < sections.count(); ++number) {
    const SectionKind kind = kind_of(sections, number);
    open_form.append(kSectionMark).append(1, static_cast<char>(kind)).append(sections.read(number, kind));
  }
  return open_form;
}

std::string pack_sections(std::string_view open_form, const fs::path& folder) {
  formats::SectionWriter sections(formats::File::scratch(folder, "a packed trace"));
  for_each_section(open_form,
                   [&](char kind, std::string_view bytes) { sections.write(static_cast<SectionKind>(kind), bytes); });
  const formats::File packed = std::move(sections).release();
  return packed.read(0, packed.size());
}

std::string unpack_records(const fs::path& capture) {
  std::string open_form;
  const std::string file = read_bytes(capture, kLargestTextFile);
  wcap::FrameHeader header;
  for (std::size_t at = wcap::kFirstLine.size(); at < file.size(); at += sizeof header + header.bytes) {
    std::memcpy(&header, &file[at], sizeof header);
    const char* const frame = &file[at + sizeof header];
    std::string fields(ZSTD_getFrameContentSize(frame, header.bytes), '\0');
    ZSTD_decompress(fields.data(), fields.size(), frame, header.bytes);
    open_form.append(kSectionMark).append(1, static_cast<char>(header.kind)).append(fields);
  }
  return open_form;
}

std::string pack_records(std::string_view open_form) {
  std::string file(wcap::kFirstLine);
  for_each_section(open_form, [&](char kind, std::string_view fields) {
    std::string frame(ZSTD_compressBound(fields.size()), '\0');
    frame.resize(ZSTD_compress(frame.data(), frame.size(), fields.data(), fields.size(), 1));
    wcap::FrameHeader header{static_cast<std::uint32_t>(kind), static_cast<std::uint32_t>(frame.size())};
    header.check = header.expected_check();
    file.append(reinterpret_cast<const char*>(&header), sizeof header).append(frame);
  });
  return file;
}

}  // namespace warpsim::fuzz
