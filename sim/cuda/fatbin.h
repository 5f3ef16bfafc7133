// The containers in which nvcc embeds device code. Every function throws InputError if one is damaged.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace warpsim::cudart {

struct FatbinEntry {
  enum class Kind : std::uint8_t { ptx = 1, cubin = 2 };
  enum class Packing : std::uint8_t { stored, lz4, zstd };

  Kind kind = Kind::ptx;
  unsigned target = 0;    // 90 for sm_90
  bool specific = false;  // as sm_90a is: it may use what only that architecture has
  Packing packing = Packing::stored;
  std::string_view payload;
  std::uint64_t unpacked_bytes = 0;
  std::string_view assembler_options{};  // of PTX, as given with -Xptxas
};

using FatbinContainer = std::vector<FatbinEntry>;

// Containers that follow one another, with any zero padding between them. Entries of other kinds are left out.
std::vector<FatbinContainer> read_fatbins(std::string_view bytes, const std::string& name);

// The same from a fatbin file, or from a program or library.
std::vector<FatbinContainer> fatbins_in(std::string_view file, const std::string& name);

// The machine code that a card of that architecture would run. Null if there is none.
const FatbinEntry* choose_cubin(const FatbinContainer& container, unsigned architecture);
// That, or else the machine code for the nearest architecture that warpsim executes.
const FatbinEntry* nearest_cubin(const FatbinContainer& container, unsigned architecture);
// The PTX with the highest target that the GPU supports, or else the lowest there is. Null if there is none.
// As on a card, compute_90a wins over compute_90, unless the machine code that would run is of plain sm_90.
const FatbinEntry* choose_ptx(const FatbinContainer& container, unsigned architecture);

std::string unpack(const FatbinEntry& entry, const std::string& name);

// Registers per thread, by function name.
using RegisterCounts = std::map<std::string, unsigned, std::less<>>;
RegisterCounts register_counts(std::string_view cubin, const std::string& name);

}  // namespace warpsim::cudart
