#include "tests/traces/sass/listing_rig.h"

#include <fmt/core.h>

#include <cstring>
#include <sstream>

#include "sim/config/load.h"
#include "sim/session/executed_kernel.h"
#include "sim/session/session.h"
#include "traces/base/text_file.h"
#include "traces/sass/cubin_module.h"

namespace warpsim::test {
namespace {

constexpr const char* kStart = R"(
  S2R R0, SR_TID.X # result=0
  MOV R4, 0x4 # waits=1
  IMAD.WIDE R2, R0, R4, c[0x0][0x168]
  MOV R4, RZ
)";

std::uint64_t control_bits(const std::string& line) {
  const auto field = [&](const std::string& name, std::uint64_t fallback) {
    const std::size_t place = line.find(" " + name + "=");
    return place == std::string::npos ? fallback : std::stoull(line.substr(place + name.size() + 2));
  };
  return field("stall", 1) << 41 | (1 - field("yields", 0)) << 45 | field("result", 7) << 46 |
         field("operands", 7) << 49 | field("waits", 0) << 52;
}

std::string listing_of(const std::string& lines) {
  std::string listing = "\t.section\t.text.saxpy,\n saxpy:\n";
  std::istringstream stream(kStart + lines + "\nSTG.E [R2.64], R4\nEXIT");
  unsigned offset = 0;
  for (std::string line; std::getline(stream, line);) {
    if (trimmed(line).empty() || line.ends_with(':')) {
      listing += line + "\n";
      continue;
    }
    listing += fmt::format("/*{:04x}*/ {} ; /* 0x0 */\n/* {:#x} */\n", offset, line.substr(0, line.find('#')),
                           control_bits(line));
    offset += kOpBytes;
  }
  return listing;
}

struct OneWarp {
  explicit OneWarp(const std::string& lines)
      : launch{std::make_shared<exec::LoadedModule>(module_of(lines), memory),
               {.kernel = "saxpy", .block = {kWarpSize}},
               std::vector<std::byte>(24)} {
    std::memcpy(&launch.parameters[8], &out, sizeof out);
  }

  std::shared_ptr<exec::DeviceMemory> memory = std::make_shared<exec::DeviceMemory>();
  Address out = memory->allocate(4096, "out").value_or(0);
  exec::Launch launch;
};

struct CycleCounter : SessionListener {
  void on_launch(const LaunchReport& report) override { cycles = report.result ? report.result->cycles : 0; }
  std::uint64_t cycles = 0;
};

}  // namespace

std::shared_ptr<const ptx::Module> module_of(const std::string& lines) {
  const auto print = [listing = listing_of(lines)](const sass::Cubin&, std::span<const std::uint32_t>) {
    return listing;
  };
  return sass::load_cubin(read_bytes("tools/fuzz/seeds/fatbin/saxpy.cubin", 1 << 20), "test.cubin", print,
                          sass::Wanted::all_kernels);
}

std::vector<std::uint32_t> lane_results(const std::string& lines) {
  const OneWarp warp(lines);
  exec::run_functional(warp.launch);
  std::vector<std::uint32_t> words(kWarpSize);
  std::memcpy(words.data(), warp.memory->host_pointer(warp.out, 128), 128);
  return words;
}

std::uint64_t cycles_of(const std::string& lines, const std::vector<std::string>& settings) {
  const OneWarp warp(lines);
  const Config config = load_config("a100", settings);
  CycleCounter counter;
  Session(config, {.listener = &counter}).run([&](Client& client) {
    client.enqueue(default_stream(), executed_kernel(warp.launch, client));
  });
  return counter.cycles;
}

}  // namespace warpsim::test
