// The probes that `warpsim calibrate` fits a config to. They time themselves, so they run on a card and on warpsim
// alike. usage: suite [--once] [SECTION...] Prints `name value` lines. A name such as fp32.chain/256 is one point of a
// series.
#include "bandwidth.cuh"
#include "latency.cuh"
#include "pipes.cuh"

void probe_device(const Bench& bench) {
  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  std::printf("device.name %s\n", device.name);
  report("device.architecture", device.major * 10 + device.minor);
  report("device.sms", bench.sms);
  report("device.warps_per_sm", device.maxThreadsPerMultiProcessor / 32);
  report("device.blocks_per_sm", device.maxBlocksPerMultiProcessor);
  report("device.registers_per_sm", device.regsPerMultiprocessor);
  report("device.l2_bytes", bench.l2_bytes);
  report("device.memory_mib", device.totalGlobalMem >> 20);
  report("device.memory_mhz", attribute(cudaDevAttrMemoryClockRate) / 1e3);
  report("device.memory_bus_bits", device.memoryBusWidth);
}

struct Section {
  const char* name;
  void (*probe)(const Bench&);
};

// The TLB probe frees gigabytes, which the driver then clears in the background, so it goes last.
constexpr Section kSections[] = {{"device", probe_device}, {"clock", probe_clock},     {"pipes", probe_pipes},
                                 {"tensor", probe_tensor}, {"code", probe_code},       {"latency", probe_latency},
                                 {"l1", probe_l1_size},    {"port", probe_port},       {"l2", probe_l2},
                                 {"dram", probe_dram},     {"atomics", probe_atomics}, {"blocks", probe_blocks},
                                 {"tlb", probe_tlb}};

int main(int argc, char** argv) {
  Bench bench;
  std::vector<std::string> wanted(argv + 1, argv + argc);
  if (!wanted.empty() && wanted.front() == "--once") {
    bench.tries = 1;
    wanted.erase(wanted.begin());
  }
  for (const std::string& name : wanted) {
    if (std::any_of(std::begin(kSections), std::end(kSections),
                    [&](const Section& section) { return name == section.name; }))
      continue;
    std::fprintf(stderr, "probes: there is no section %s\n", name.c_str());
    return 2;
  }
  for (const Section& section : kSections) {
    if (wanted.empty() || std::count(wanted.begin(), wanted.end(), section.name) > 0) section.probe(bench);
  }
  check(cudaDeviceSynchronize());
}
