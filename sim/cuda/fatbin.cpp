#include "sim/cuda/fatbin.h"

#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <tuple>

#include "traces/base/byte_reader.h"
#include "traces/sass/cubin.h"
#include "traces/sass/cubin_module.h"

namespace warpsim::cudart {
namespace {

constexpr std::uint32_t kContainerMagic = 0xBA55ED50;
constexpr std::uint64_t kLz4Flag = 0x2000, kZstdFlag = 0x8000, kSpecificFlag = 0x100000;
constexpr std::uint64_t kLargestEntry = std::uint64_t{1} << 30;

struct ContainerHeader {
  std::uint32_t magic;
  std::uint16_t version, header_bytes;
  std::uint64_t entry_bytes;
};

struct EntryHeader {
  std::uint16_t kind, version;
  std::uint32_t header_bytes;
  std::uint64_t padded_bytes;
  std::uint32_t packed_bytes, options_offset, code_version, target;
  std::uint64_t name_place, flags, unused, unpacked_bytes;
};
static_assert(sizeof(EntryHeader) == 64);

FatbinEntry entry_of(const EntryHeader& header, const ByteReader& payload) {
  FatbinEntry entry{.kind = static_cast<FatbinEntry::Kind>(header.kind),
                    .target = header.target,
                    .specific = (header.flags & kSpecificFlag) != 0};
  if ((header.flags & (kLz4Flag | kZstdFlag)) == 0) {
    entry.payload = payload.slice(0, payload.size());
    return entry;
  }
  entry.packing = (header.flags & kZstdFlag) != 0 ? FatbinEntry::Packing::zstd : FatbinEntry::Packing::lz4;
  entry.payload = payload.slice(0, header.packed_bytes);
  entry.unpacked_bytes = header.unpacked_bytes;
  return entry;
}

std::string_view assembler_options(const EntryHeader& header, const ByteReader& whole_header) {
  struct Place {
    std::uint32_t offset, bytes;
  };
  if (header.kind != 1 || header.options_offset == 0) return {};
  const auto place = whole_header.at<Place>(header.options_offset);
  return whole_header.slice(place.offset, place.bytes);
}

FatbinContainer read_entries(const ByteReader& entries) {
  FatbinContainer container;
  for (std::uint64_t offset = 0; offset < entries.size();) {
    const auto header = entries.at<EntryHeader>(offset);
    if (header.header_bytes < sizeof(EntryHeader)) entries.damaged("an entry's header is too short");
    const ByteReader payload = entries.part(offset + header.header_bytes, header.padded_bytes);
    if (header.kind == 1 || header.kind == 2) {
      container.emplace_back(entry_of(header, payload)).assembler_options =
          assembler_options(header, entries.part(offset, header.header_bytes));
    }
    offset += header.header_bytes + header.padded_bytes;
  }
  return container;
}

std::string decompress(const FatbinEntry& entry, const ByteReader& reader) {
  // Neither format packs anything tighter than this, so a damaged size is refused before memory is spent on it.
  const std::uint64_t ratio = entry.packing == FatbinEntry::Packing::lz4 ? 256 : 32768;
  if (entry.payload.size() > kLargestEntry ||
      entry.unpacked_bytes > std::min(kLargestEntry, ratio * entry.payload.size())) {
    reader.damaged("an entry claims an impossible size");
  }
  std::string bytes(entry.unpacked_bytes, '\0');
  if (entry.packing == FatbinEntry::Packing::zstd) {
    const std::size_t size = ZSTD_decompress(bytes.data(), bytes.size(), entry.payload.data(), entry.payload.size());
    if (size != bytes.size()) reader.damaged("an entry is not valid zstd data");
  } else {
    const int size = LZ4_decompress_safe(entry.payload.data(), bytes.data(), static_cast<int>(entry.payload.size()),
                                         static_cast<int>(bytes.size()));
    if (size != static_cast<int>(bytes.size())) reader.damaged("an entry is not valid LZ4 data");
  }
  return bytes;
}

std::string device_code_of(const std::string& name) { return "the device code of " + name; }

}  // namespace

std::vector<FatbinContainer> read_fatbins(std::string_view bytes, const std::string& name) {
  const ByteReader reader(bytes, device_code_of(name));
  std::vector<FatbinContainer> containers;
  for (std::uint64_t offset = bytes.find_first_not_of('\0'); offset != std::string_view::npos;) {
    const auto header = reader.at<ContainerHeader>(offset);
    if (header.magic != kContainerMagic || header.header_bytes < sizeof(header)) reader.damaged("it is not a fatbin");
    containers.push_back(read_entries(reader.part(offset + header.header_bytes, header.entry_bytes)));
    offset = bytes.find_first_not_of('\0', offset + header.header_bytes + header.entry_bytes);
  }
  return containers;
}

std::vector<FatbinContainer> fatbins_in(std::string_view file, const std::string& name) {
  // Libraries keep some in sections of other names, so they are found by their header.
  constexpr std::string_view kStart("\x50\xed\x55\xba\x01\x00\x10\x00", 8);
  const ByteReader reader(file, name);
  std::vector<FatbinContainer> containers;
  for (std::size_t start = file.find(kStart); start != std::string_view::npos; start = file.find(kStart, start + 1)) {
    const std::uint64_t bytes = reader.at<ContainerHeader>(start).entry_bytes;
    if (start % alignof(ContainerHeader) != 0 || bytes > file.size() - start) continue;
    containers.push_back(read_entries(reader.part(start + sizeof(ContainerHeader), bytes)));
    start += bytes;
  }
  return containers;
}

const FatbinEntry* choose_cubin(const FatbinContainer& container, unsigned architecture) {
  const FatbinEntry* best = nullptr;
  for (const FatbinEntry& entry : container) {
    const bool runs = entry.specific ? entry.target == architecture
                                     : entry.target / 10 == architecture / 10 && entry.target <= architecture;
    if (entry.kind != FatbinEntry::Kind::cubin || !runs) continue;
    if (best == nullptr || std::pair(entry.target, entry.specific) >= std::pair(best->target, best->specific))
      best = &entry;
  }
  return best;
}

const FatbinEntry* nearest_cubin(const FatbinContainer& container, unsigned architecture) {
  const auto distance = [&](const FatbinEntry& entry) {
    const bool is_supported = entry.target >= sass::kFirstArchitecture && entry.target <= sass::kLastArchitecture;
    return std::tuple(!is_supported, entry.target > architecture,
                      std::max(entry.target, architecture) - std::min(entry.target, architecture), !entry.specific);
  };
  const FatbinEntry* best = nullptr;
  for (const FatbinEntry& entry : container) {
    if (entry.kind == FatbinEntry::Kind::cubin && (best == nullptr || distance(entry) <= distance(*best)))
      best = &entry;
  }
  return best;
}

const FatbinEntry* choose_ptx(const FatbinContainer& container, unsigned architecture) {
  const FatbinEntry* const cubin = choose_cubin(container, architecture);
  const auto distance = [&](const FatbinEntry& entry) {
    const bool newer = entry.target > architecture;
    const bool wants_specific = entry.target == architecture && (cubin == nullptr || cubin->specific);
    return std::tuple(newer, !newer && entry.specific && !wants_specific,
                      newer ? entry.target - architecture : architecture - entry.target,
                      entry.specific != wants_specific);
  };
  const FatbinEntry* best = nullptr;
  for (const FatbinEntry& entry : container) {
    if (entry.kind == FatbinEntry::Kind::ptx && (best == nullptr || distance(entry) <= distance(*best))) best = &entry;
  }
  return best;
}

std::string unpack(const FatbinEntry& entry, const std::string& name) {
  std::string bytes = entry.packing == FatbinEntry::Packing::stored
                          ? std::string(entry.payload)
                          : decompress(entry, {entry.payload, device_code_of(name)});
  if (entry.kind == FatbinEntry::Kind::ptx) bytes.resize(bytes.find_last_not_of('\0') + 1);
  return bytes;
}

RegisterCounts register_counts(std::string_view cubin, const std::string& name) {
  RegisterCounts counts;
  for (const sass::Cubin machine_code{std::string(cubin), device_code_of(name)};
       const sass::KernelFacts& kernel : machine_code.kernels()) {
    counts.emplace(kernel.header.name, kernel.registers);
  }
  return counts;
}

}  // namespace warpsim::cudart
