// What an SM asks of the memory system.
#pragma once

#include <array>
#include <cstdint>

#include "models/core/launch.h"

namespace warpsim {

inline constexpr unsigned kSectorBytes = 32;
inline constexpr unsigned kSectorShift = 5;
using SectorMask = std::uint8_t;

// `sectors` is below 256.
inline unsigned count_sectors(unsigned sectors) {
  static constexpr auto kCounts = [] {
    std::array<std::uint8_t, 256> counts{};
    for (unsigned bits = 0; bits < counts.size(); ++bits) counts[bits] = static_cast<std::uint8_t>(count_bits(bits));
    return counts;
  }();
  return kCounts[sectors];
}

// The part of a warp's access that falls in one L1 line.
struct alignas(8) LineAccess {
  Address line = 0;  // of its first byte
  SectorMask sectors = 0;
  SectorMask partial = 0;           // sectors of which only some bytes are written
  std::uint16_t partial_bytes = 0;  // written in those
  std::uint8_t repeats = 0;         // lanes that name a word which an earlier lane named
  bool floating = false;            // an atomic on floating-point numbers
};

// copy: a read straight into shared memory, which holds no line of L1. fetch: instructions and constants.
enum class RequestKind : std::uint8_t { read, copy, fetch, write, atomic, reduction };

constexpr bool reads_data(RequestKind kind) { return kind <= RequestKind::copy; }
constexpr bool carries_data(RequestKind kind) { return kind >= RequestKind::write; }
constexpr bool returns_data(RequestKind kind) { return kind != RequestKind::write && kind != RequestKind::reduction; }

enum class Translation : std::uint8_t {
  hit,
  miss,    // in the SM's TLB
  recent,  // a hit on an entry whose page walk may not have ended
};

struct CacheLine;

struct alignas(64) Request {
  LineAccess access;
  Launch* launch = nullptr;
  CacheLine* fills = nullptr;  // in the SM
  Cycle sent = 0;
  // When the request leaves the SM's crossbar port; once served, when its data or acknowledgement can be used.
  Cycle reply = 0;
  std::uint16_t sm = 0;
  RequestKind kind = RequestKind::read;
  Translation translation = Translation::hit;
  bool multicast = false;  // shares the reply to another SM's request
  std::uint32_t walk = 0;  // cycles spent on translation

  // Pieces of 32 bytes on the way to L2. Byte masks and atomic opcodes take one of their own.
  [[nodiscard]] unsigned flits_out() const {
    if (!carries_data(kind)) return 0;
    const bool header = kind == RequestKind::write ? access.partial != 0 : kind == RequestKind::atomic;
    return count_sectors(access.sectors) + (header ? 1 : 0);
  }
  [[nodiscard]] unsigned flits_in() const { return returns_data(kind) ? count_sectors(access.sectors) : 0; }
};

}  // namespace warpsim
