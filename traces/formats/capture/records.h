// The records of a capture (.wcap), which tools/capture writes and sim/capture replays. docs/captures.md has the
// format. The capturing side builds alone, so this needs nothing but the standard library.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

// Lists a record's members in the order in which they are stored.
#define WARPSIM_FIELDS(...)                       \
  auto fields() { return std::tie(__VA_ARGS__); } \
  [[nodiscard]] auto fields() const { return std::tie(__VA_ARGS__); }

namespace warpsim::wcap {

inline constexpr std::string_view kMagic = "warpsim capture ", kFirstLine = "warpsim capture 1\n";
inline constexpr std::uint64_t kPageBytes = 64 << 10;
inline constexpr std::uint64_t kLargestRecord = std::uint64_t{1} << 30;

using Number = std::uint64_t;
using Size3 = std::array<std::uint32_t, 3>;
// Pages are numbered from 1, in the order of their records. Page 0 is all zeros, and has none.
using Pages = std::vector<Number>;

struct Origin {
  std::string program, gpu;
  std::uint32_t architecture = 0, sms = 0;
  WARPSIM_FIELDS(program, gpu, architecture, sms)
};

struct Page {
  std::string bytes;
  WARPSIM_FIELDS(bytes)
};

struct Variable {
  std::string name;
  Number address = 0, bytes = 0;
  WARPSIM_FIELDS(name, address, bytes)
};

// Modules are numbered from 0.
struct Module {
  std::string cubin;
  std::vector<Variable> variables{};
  WARPSIM_FIELDS(cubin, variables)
};

// What nvdisasm printed for one kernel.
struct Listing {
  Number module = 0;
  std::string text{};
  WARPSIM_FIELDS(module, text)
};

struct Allocate {
  Number address = 0, bytes = 0;
  WARPSIM_FIELDS(address, bytes)
};

struct Free {
  Number address = 0;
  WARPSIM_FIELDS(address)
};

// What memory holds from here on.
struct Contents {
  Number address = 0, bytes = 0;
  Pages pages{};
  bool was_in_use = false;  // so the work before has to end first
  WARPSIM_FIELDS(address, bytes, pages, was_in_use)
};

struct Stream {
  Number id = 0;  // 0 for the legacy default stream
  std::int32_t priority = 0;
  bool blocking = true;
  WARPSIM_FIELDS(id, priority, blocking)
};

// An access policy window.
struct Window {
  Number address = 0, bytes = 0, set_aside_bytes = 0;
  std::uint32_t hit_percent = 0, hit = 0, miss = 0;  // the last two as CUaccessProperty
  WARPSIM_FIELDS(address, bytes, set_aside_bytes, hit_percent, hit, miss)
};

struct Kernel {
  Number module = 0;
  std::string name{};
  Size3 grid{}, block{}, cluster{1, 1, 1};
  std::uint32_t dynamic_shared_bytes = 0;
  std::int32_t carveout_percent = -1;
  bool cooperative = false;
  Window window{};
  std::string parameters{};
  std::string ranges{};  // the open NVTX ranges, outermost first, with "/" between them
  WARPSIM_FIELDS(module, name, grid, block, cluster, dynamic_shared_bytes, carveout_percent, cooperative, window,
                 parameters, ranges)
};

enum class Direction : std::uint8_t { to_device, to_host, on_device, fill };

struct Transfer {
  Direction direction = Direction::to_device;
  Number to = 0, from = 0, width = 0, rows = 1, to_pitch = 0, from_pitch = 0;
  bool pinned = true;
  bool moves_data = false;  // otherwise nothing in the capture reads the result, and it only takes time
  Pages pages{};            // the rows that go to the device, one after another
  std::string pattern{};    // of a fill
  WARPSIM_FIELDS(direction, to, from, width, rows, to_pitch, from_pitch, pinned, moves_data, pages, pattern)
};

// Bytes that the card held after a launch, near where one of its parameters points.
struct Sample {
  Number address = 0;
  std::string bytes{};
  bool changed = false;  // by the launch
  WARPSIM_FIELDS(address, bytes, changed)
};

struct Launch {
  Stream stream;
  Kernel kernel;
  std::vector<Sample> samples{};
  WARPSIM_FIELDS(stream, kernel, samples)
};

struct Copy {
  Stream stream;
  Transfer transfer;
  WARPSIM_FIELDS(stream, transfer)
};

// It has a kernel, a transfer, or neither.
struct GraphNode {
  std::vector<Number> after;  // earlier nodes
  std::vector<Kernel> kernel{};
  std::vector<Transfer> transfer{};
  WARPSIM_FIELDS(after, kernel, transfer)
};

struct GraphLaunch {
  Stream stream;
  std::vector<GraphNode> nodes{};
  std::vector<Sample> samples{};
  WARPSIM_FIELDS(stream, nodes, samples)
};

struct EventUse {
  Stream stream;
  Number event = 0;
  bool waits = false;  // or else the stream records it
  WARPSIM_FIELDS(stream, event, waits)
};

enum class Scope : std::uint8_t { device, stream, event };

struct HostWait {
  Scope scope = Scope::device;
  Number id = 0;
  WARPSIM_FIELDS(scope, id)
};

struct Warning {
  std::string message;
  WARPSIM_FIELDS(message)
};

// The last record: the program ended, or did something that cannot be captured.
struct End {
  std::string refusal;
  WARPSIM_FIELDS(refusal)
};

// A record's kind is its place here, so new kinds go at the end.
using Record = std::variant<Origin, Page, Module, Listing, Allocate, Free, Contents, Launch, Copy, GraphLaunch,
                            EventUse, HostWait, Warning, End>;

// Before each record's zstd frame.
struct FrameHeader {
  std::uint32_t kind = 0, bytes = 0, check = 0;

  [[nodiscard]] std::uint32_t expected_check() const { return ~(bytes ^ kind * 0x9e3779b1U); }
};

}  // namespace warpsim::wcap
