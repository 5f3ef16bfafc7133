#include "models/sm/load_store_unit.h"

#include <algorithm>
#include <utility>

#include "models/sm/cycles_param.h"

namespace warpsim {
namespace {

// clang-format off
const auto kRemoteLatency = cycles_param("cluster.latency", 200, 1, "Load to use in another block's shared memory.");
const Param<unsigned> kSharedDepth{{.key = "lsu.shared_queue", .fallback = 8, .min = 1, .max = 1024,
    .doc = "Shared-memory, shuffle and constant instructions that a sub-core can have waiting."}};
const Param<unsigned> kGlobalDepth{{.key = "lsu.global_queue", .fallback = 16, .min = 1, .max = 1024,
    .doc = "Global and local memory instructions that a sub-core can have waiting for L1."}};
const Param<double> kConstantCycles{{.key = "constant.address_cycles", .fallback = 2, .min = 0, .max = 1000,
    .unit = Unit::cycles, .doc = "Time that each distinct address holds an SM's constant cache."}};
const Param<double> kRemoteCycles{{.key = "cluster.sector_cycles", .fallback = 1.8, .min = 0, .max = 1000,
    .unit = Unit::cycles, .doc = "Time that a sector holds an SM's link to its cluster. An atomic crosses twice."}};
const Param<bool> kAsyncCopy{{.key = "lsu.async_copy", .doc = "Whether asynchronous copies and mbarriers exist."}};
const Param<bool> kBulkCopy{{.key = "lsu.bulk_copy", .doc = "Whether bulk and tensor copies (TMA) exist."}};


const Counter kTensorWavefronts{{"shared.tensor_wavefronts", "wavefronts", "Cycles of the data banks spent on warpgroup operands."}};
// clang-format on

}  // namespace

// clang-format off
const Counter kConstantAccesses{{"constant.accesses", "addresses", "Distinct addresses in constant loads."}};
const Counter kConstantBusy{{"constant.busy", "1/1024 cycles", "Time that the constant caches were busy."}};
const Counter kSharedWavefronts{{"shared.wavefronts", "wavefronts",
    "Cycles of the data banks spent on shared memory, shuffles and reads of special registers.",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"}};
// clang-format on

bool has_async_copy(const Config& config) { return config[kAsyncCopy]; }
bool has_bulk_copy(const Config& config) { return config[kBulkCopy]; }

LoadStoreUnit::LoadStoreUnit(const Config& config, unsigned sm)
    : global_depth_(config[kGlobalDepth]),
      remote_latency_(config[kRemoteLatency]),
      wavefront_ticks_(wavefront_ticks(config)),
      constant_ticks_(to_ticks(config[kConstantCycles])),
      remote_sector_ticks_(to_ticks(config[kRemoteCycles])),
      path_(config, sm, data_port_),
      read_only_(config, path_.port()) {
  for (Ring& queue : std::span(shared_queues_).first(config[kSubCores])) queue = Ring(config[kSharedDepth]);
}

Cycle LoadStoreUnit::issue(const Instruction& instruction, TapeReader& tape) {
  unsigned parts = tape.peek<Route>() == Route::parts ? tape.read<PartedWork>().parts : 1;
  Cycle done = 0;
  for (; parts > 0; --parts) {
    switch (tape.peek<Route>()) {
      case Route::path:
        return use_path(instruction, tape, done);
      case Route::banks:
        done = std::max(
            done, use_banks(tape.read<BankWork>(), instruction.sub_core, instruction.now, instruction.stats.counters));
        break;
      case Route::constants:
        return read_constants(instruction, tape);
      case Route::link:
        done = std::max(done, cross_link(instruction, tape.read<LinkWork>()));
        break;
      default:
        if (tape.read<Route>() == Route::acquire) path_.cache().invalidate();
        return instruction.now + 1;
    }
  }
  return done;
}

// The work ends no sooner than `earliest`.
Cycle LoadStoreUnit::use_path(const Instruction& instruction, TapeReader& tape, Cycle earliest) {
  PathWork work = tape.read<PathWork>();
  if (work.action == PathWork::Action::fence) earliest = instruction.now + std::exchange(work.extra_latency, 0);
  return path_.submit(
      {work, instruction.ticket, instruction.stats.launch, earliest, instruction.pc, instruction.sub_core},
      tape.read_all<LineAccess>(work.lines).data(), instruction.now, instruction.stats.counters);
}

Cycle LoadStoreUnit::cross_link(const Instruction& instruction, const LinkWork& work) {
  const Cycle start = remote_port_.reserve(instruction.now, work.crossings * remote_sector_ticks_);
  if (work.queued) shared_queues_[instruction.sub_core].take(start);
  return remote_port_.free_at() + remote_latency_;
}

Cycle LoadStoreUnit::look_up_constants(Instruction instruction, ConstantWork work, std::span<const Address> offsets,
                                       Address bank, Cycle start) {
  Cycle ready = start;
  for (const Address offset : offsets) {
    ready = most(ready, read_only_.constant(*instruction.stats.launch, bank + offset, work.parameters, instruction.now,
                                            instruction.stats.counters));
  }
  if (ready < kUnanswered) return ready + work.latency;
  path_.await_reply(instruction.ticket, static_cast<std::uint32_t>(ready - kUnanswered), start + work.latency);
  return kNever;
}

Cycle LoadStoreUnit::read_for_tensor(std::uint32_t bytes, Cycle now, Counters& counters) {
  const unsigned wavefronts = divide_up(bytes, kWavefrontBytes);
  counters[kTensorWavefronts] += wavefronts;
  return data_port_.reserve(now, wavefronts * wavefront_ticks_) + wavefronts;
}

}  // namespace warpsim
