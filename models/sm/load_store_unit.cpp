#include "models/sm/load_store_unit.h"

#include <algorithm>

#include "models/memory/parameters.h"
#include "models/sm/cycles_param.h"

namespace warpsim {
namespace {

// clang-format off
const auto kSharedLatency = cycles_param("shared.latency", 19, 1, "Load to use in shared memory, without conflicts.");
const auto kShuffleLatency = cycles_param("shared.shuffle_latency", 22, 1, "Latency of a shuffle.");
const auto kSystemLatency = cycles_param("sm.system_register_latency", 24, 1, "Latency of reading a thread or block index.");
const auto kConstantLatency = cycles_param("constant.latency", 27, 1, "Load to use on a hit in the constant cache.");
const auto kReplayLatency = cycles_param("lsu.replay_cycles", 11, 1, "Added by each further distinct address of a constant load, or value of a match.");
const auto kRemoteLatency = cycles_param("cluster.latency", 200, 1, "Load to use in another block's shared memory.");
const auto kTextureLatency = cycles_param("l1.texture_cycles", 55, 1, "Added to a load by the texture unit.");
const auto kCopyLatency = cycles_param("lsu.async_copy_cycles", 38, 1, "Added to a load when it is an asynchronous copy to shared memory.");
const auto kBulkLatency = cycles_param("lsu.bulk_copy_cycles", 120, 1, "Added to a load when it is a bulk or tensor copy.");
const auto kFenceLatency = cycles_param("lsu.fence_cycles", 400, 1, "Least time that a device-wide fence takes. It also empties L1.");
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

const Counter kLoadRequests{{"l1.global_load_requests", "instructions", "Global loads with an active lane.",
    "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"}};
const Counter kStoreRequests{{"l1.global_store_requests", "instructions", "Global stores with an active lane.",
    "l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"}};
const Counter kLoadSectors{{"l1.global_load_sectors", "sectors", "Sectors that global loads touched.",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"}};
const Counter kStoreSectors{{"l1.global_store_sectors", "sectors", "Sectors that global stores touched.",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"}};
const Counter kAtomicSectors{{"l1.global_atomic_sectors", "sectors", "Sectors that global atomics with a result touched.",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_atom.sum"}};
const Counter kReductionSectors{{"l1.global_reduction_sectors", "sectors", "Sectors that those without a result touched.",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_red.sum"}};
const Counter kLocalLoadSectors{{"l1.local_load_sectors", "sectors", "Sectors that local loads touched.",
    "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum"}};
const Counter kLocalStoreSectors{{"l1.local_store_sectors", "sectors", "Sectors that local stores touched.",
    "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum"}};
const Counter kSharedRequests{{"shared.requests", "instructions", "Shared-memory accesses with an active lane."}};
const Counter kSharedWavefronts{{"shared.wavefronts", "wavefronts", "Cycles of the data banks spent on shared memory and shuffles.",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"}};
const Counter kBankConflicts{{"shared.bank_conflicts", "wavefronts", "Of those, the ones that bank conflicts added.",
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"}};
const Counter kTensorWavefronts{{"shared.tensor_wavefronts", "wavefronts", "Cycles of the data banks spent on warpgroup operands."}};
const Counter kRemoteSectors{{"cluster.sectors", "sectors", "Sectors of other blocks' shared memory that were accessed."}};
const Counter kConstantBusy{{"constant.busy", "1/1024 cycles", "Time that the constant caches were busy."}};
// clang-format on

constexpr unsigned kWavefrontBytes = 128;

GlobalPath::Action action_of(const Op& op) {
  using Action = GlobalPath::Action;
  const bool bypass = op.detail == static_cast<unsigned>(CacheHint::bypass_l1);
  switch (op.kind) {
    case OpClass::store:
      return bypass ? Action::store_to_l2 : Action::store;
    case OpClass::atomic:
      return Action::atomic;
    case OpClass::reduction:
      return Action::reduction;
    case OpClass::texture:
      return Action::load;
    default:
      return bypass ? Action::load_from_l2 : Action::load;
  }
}

bool is_atomic(const Op& op) { return op.kind == OpClass::atomic || op.kind == OpClass::reduction; }

// The lanes of `record` for which `belongs(address)` holds, as an access to `space`.
template <typename Belongs>
Record part_of(Record record, const Address* lists, Space space, const Belongs& belongs) {
  LaneMask mask = 0;
  for_each_bit(record.mask, [&](unsigned lane) { mask |= LaneMask{belongs(record.address(lane, lists))} << lane; });
  record.mask = mask;
  record.space = space;
  return record;
}

// Sorts the lanes' addresses, shifted right, to the front of `values` and returns how many are distinct.
unsigned distinct(const Record& record, const Address* lists, unsigned shift, std::array<Address, kWarpSize>& values) {
  const bool one_address = record.shape == Shape::strided && record.stride == 0 && record.row_bits == 5;
  Address* end = values.data();
  for_each_bit(one_address ? 1U : record.mask, [&](unsigned lane) { *end++ = record.address(lane, lists) >> shift; });
  std::sort(values.data(), end);
  return static_cast<unsigned>(std::unique(values.data(), end) - values.data());
}

}  // namespace

bool has_async_copy(const Config& config) { return config[kAsyncCopy]; }
bool has_bulk_copy(const Config& config) { return config[kBulkCopy]; }

LoadStoreUnit::LoadStoreUnit(const Config& config, unsigned sm)
    : path_(config, sm, data_port_),
      read_only_(config, path_.port()),
      coalescer_(config[kL1LineBytes]),
      banks_(config),
      shared_queues_(config[kSubCores], SharedQueue{std::vector<Cycle>(config[kSharedDepth])}),
      global_depth_(config[kGlobalDepth]),
      shared_latency_(config[kSharedLatency]),
      shuffle_latency_(config[kShuffleLatency]),
      system_latency_(config[kSystemLatency]),
      constant_latency_(config[kConstantLatency]),
      replay_latency_(config[kReplayLatency]),
      remote_latency_(config[kRemoteLatency]),
      texture_latency_(config[kTextureLatency]),
      copy_latency_(config[kCopyLatency]),
      bulk_latency_(config[kBulkLatency]),
      fence_latency_(config[kFenceLatency]),
      constant_ticks_(to_ticks(config[kConstantCycles])),
      remote_sector_ticks_(to_ticks(config[kRemoteCycles])) {}

Cycle LoadStoreUnit::issue(const Instruction& instruction) {
  const Op& op = instruction.op;
  if (instruction.mask == 0)
    return op.kind == OpClass::fence ? instruction.now + 1 : one_pass(instruction, shared_latency_);
  switch (op.kind) {
    case OpClass::system_register:
      if (op.result < general_reg(0)) return occupy(instruction, constant_port_, constant_ticks_) + system_latency_;
      return one_pass(instruction, system_latency_);
    case OpClass::shuffle:
      return one_pass(instruction, shuffle_latency_);
    case OpClass::warp_reduce:
    case OpClass::match: {
      // Both go through the constant cache's address logic: a match once per distinct value, a reduction once.
      const Cycle values = instruction.records != nullptr ? std::clamp<Cycle>(instruction.records->base, 1, 32) : 1;
      const Cycle replays = op.kind == OpClass::match ? values - 1 : 1;
      return occupy(instruction, constant_port_, values * constant_ticks_) + constant_latency_ +
             replays * replay_latency_;
    }
    case OpClass::constant_load:
      return constant(instruction, instruction.records);
    case OpClass::async_copy:
      return async_copy(instruction);
    case OpClass::bulk_load:
    case OpClass::bulk_store:
      return bulk_copy(instruction);
    case OpClass::fence:
      return fence(instruction);
    default:
      return access(instruction);
  }
}

// Shuffles, thread indices and accesses with no active lane all take one turn in the shared-memory pipeline.
Cycle LoadStoreUnit::one_pass(const Instruction& instruction, Cycle latency) {
  ++instruction.counters[kSharedWavefronts];
  return occupy(instruction, data_port_, kTicksPerCycle) + latency;
}

Cycle LoadStoreUnit::access(const Instruction& instruction) {
  const Op& op = instruction.op;
  Record record = instruction.records != nullptr ? *instruction.records
                                                 : Record::strided(Space::local, 4, instruction.mask, op.offset, 0);
  if (record.mask == 0) return one_pass(instruction, shared_latency_);
  if (op.amount != 0) record.bytes = static_cast<std::uint8_t>(std::min(op.amount, 16U));
  if (record.space == Space::constant) return constant(instruction, &record);
  ++instruction.site.requests;
  if (record.space == Space::shared) return shared(instruction, record);
  if (record.space == Space::remote_shared) return remote_shared(instruction, record);

  GlobalPath::Entry entry{.action = action_of(op), .extra_latency = op.kind == OpClass::texture ? texture_latency_ : 0};
  if (record.space != Space::mixed) {
    gather(instruction, record, entry);
    return enqueue(instruction, entry);
  }
  for (const Space space : {Space::shared, Space::remote_shared, Space::local, Space::global}) {
    const Record part = part_of(record, instruction.lists, space,
                                [&](Address address) { return address >> 56 == static_cast<Address>(space); });
    if (part.mask == 0) continue;
    if (space == Space::local || space == Space::global) {
      gather(instruction, part, entry);
    } else {
      entry.done =
          std::max(entry.done, space == Space::shared ? shared(instruction, part) : remote_shared(instruction, part));
    }
  }
  return enqueue(instruction, entry);
}

// Adds the record's lines to the entry, and counts them.
void LoadStoreUnit::gather(const Instruction& instruction, const Record& record, GlobalPath::Entry& entry) {
  std::vector<LineAccess>& lines = path_.lines();
  const std::size_t first = lines.size();
  entry.local = record.space == Space::local;
  const Footprint footprint = entry.local
                                  ? coalescer_.local(record, instruction.lists, instruction.stack, lines)
                                  : coalescer_.global(record, instruction.lists, instruction.launch.space, lines);
  entry.lines += static_cast<std::uint32_t>(lines.size() - first);
  // However few the addresses, the register file takes four bytes a lane in a cycle.
  const unsigned lane_bytes = count_bits(record.mask) * record.bytes;
  entry.wavefronts += std::max(footprint.wavefronts, divide_up(lane_bytes, kWavefrontBytes));
  instruction.site.sectors += footprint.sectors;
  instruction.site.ideal_sectors += std::min(footprint.sectors, divide_up(lane_bytes, kSectorBytes));

  Counters& counters = instruction.counters;
  const Op& op = instruction.op;
  if (is_atomic(op)) {
    counters[op.kind == OpClass::atomic ? kAtomicSectors : kReductionSectors] += footprint.sectors;
    const bool floating = op.detail == static_cast<unsigned>(AtomicKind::floating);
    for (std::size_t line = first; line < lines.size(); ++line) lines[line].floating = floating;
  } else if (entry.local) {
    counters[op.kind == OpClass::store ? kLocalStoreSectors : kLocalLoadSectors] += footprint.sectors;
  } else {
    ++counters[op.kind == OpClass::store ? kStoreRequests : kLoadRequests];
    counters[op.kind == OpClass::store ? kStoreSectors : kLoadSectors] += footprint.sectors;
  }
}

Cycle LoadStoreUnit::enqueue(const Instruction& instruction, const GlobalPath::Entry& entry) {
  GlobalPath::Entry whole = entry;
  whole.ticket = instruction.ticket;
  whole.launch = &instruction.launch;
  whole.sub_core = static_cast<std::uint8_t>(instruction.sub_core);
  whole.pc = instruction.op.pc;
  path_.push(whole, instruction.now);
  return kNever;
}

// Returns when the port starts on the instruction, which holds a place in its sub-core's queue until then.
Cycle LoadStoreUnit::occupy(const Instruction& instruction, Port& port, Ticks length) {
  const Cycle start = port.reserve(instruction.now, length);
  SharedQueue& queue = shared_queues_[instruction.sub_core];
  queue.starts[queue.next] = start;
  if (++queue.next == queue.starts.size()) queue.next = 0;
  return start;
}

Cycle LoadStoreUnit::shared(const Instruction& instruction, const Record& record) {
  const Op& op = instruction.op;
  const BankUse use = is_atomic(op) ? BankUse::atomic : op.kind == OpClass::load ? BankUse::load : BankUse::store;
  BankCost cost = banks_.cost(record, instruction.lists, use);
  if (is_atomic(op) && op.detail == static_cast<unsigned>(AtomicKind::compare_swap)) cost.wavefronts *= 2;
  ++instruction.counters[kSharedRequests];
  instruction.counters[kSharedWavefronts] += cost.wavefronts;
  instruction.counters[kBankConflicts] += cost.conflicts;
  instruction.site.bank_conflicts += cost.conflicts;
  const Cycle start = occupy(instruction, data_port_, cost.wavefronts * kTicksPerCycle);
  return start + shared_latency_ + kCyclesPerWavefront * (cost.wavefronts - 1);
}

Cycle LoadStoreUnit::remote_shared(const Instruction& instruction, const Record& record) {
  const auto is_own = [&](Address address) { return (address >> 24 & 0xff) == instruction.rank; };
  const Record own = part_of(record, instruction.lists, Space::shared, is_own);
  Record remote = record;
  remote.mask &= ~own.mask;
  const Cycle own_done = own.mask != 0 ? shared(instruction, own) : 0;
  if (remote.mask == 0) return own_done;
  std::array<Address, kWarpSize> values{};
  const unsigned sectors = distinct(remote, instruction.lists, kSectorShift, values);
  instruction.counters[kRemoteSectors] += sectors;
  occupy(instruction, remote_port_, Ticks{sectors} * (is_atomic(instruction.op) ? 2 : 1) * remote_sector_ticks_);
  return std::max(own_done, remote_port_.free_at() + remote_latency_);
}

Cycle LoadStoreUnit::constant(const Instruction& instruction, const Record* record) {
  if (record != nullptr && record->mask == 0) return instruction.now + 1;
  Launch& launch = instruction.launch;
  std::array<Address, kWarpSize> offsets;
  offsets[0] = instruction.op.offset;
  const unsigned count = record != nullptr ? distinct(*record, instruction.lists, 0, offsets) : 1;
  ++instruction.site.requests;
  instruction.counters[kConstantBusy] += count * constant_ticks_;
  const Cycle start = occupy(instruction, constant_port_, count * constant_ticks_);
  constexpr Address kOffsetMask = 0xfffff;
  const Address bank = record != nullptr ? launch.constants : launch.parameters;
  Cycle ready = start;
  for (unsigned index = 0; index < count; ++index) {
    ready = std::max(ready, read_only_.constant(launch, bank + (offsets[index] & kOffsetMask), record == nullptr,
                                                instruction.now, instruction.counters));
  }
  const Cycle through = constant_latency_ + Cycle{count - 1} * replay_latency_;
  if (ready < kUnanswered) return ready + through;
  path_.await_reply(instruction.ticket, static_cast<std::uint32_t>(ready - kUnanswered), start + through);
  return kNever;
}

Cycle LoadStoreUnit::async_copy(const Instruction& instruction) {
  if (instruction.records == nullptr) return instruction.now + 1;
  const Record& source = instruction.records[0];
  const Record& destination = instruction.records[1];
  if (destination.mask == 0) return instruction.now + 1;
  ++instruction.site.requests;
  GlobalPath::Entry entry{.action = action_of(instruction.op), .extra_latency = copy_latency_};
  if (source.mask != 0) gather(instruction, source, entry);
  // The data goes from L1 or L2 straight into the banks, in one pass.
  const BankCost cost = banks_.cost(destination, instruction.lists, BankUse::store);
  instruction.counters[kBankConflicts] += cost.conflicts;
  instruction.site.bank_conflicts += cost.conflicts;
  const bool through_l1 = entry.action == GlobalPath::Action::load;
  entry.wavefronts = through_l1 ? std::max(entry.wavefronts, cost.wavefronts) : cost.wavefronts;
  return enqueue(instruction, entry);
}

Cycle LoadStoreUnit::bulk_copy(const Instruction& instruction) {
  if (instruction.records == nullptr || instruction.records->mask == 0) return instruction.now + 1;
  const Record& record = *instruction.records;
  const bool load = instruction.op.kind == OpClass::bulk_load;
  ++instruction.site.requests;
  GlobalPath::Entry entry{.action = load ? GlobalPath::Action::load_from_l2 : GlobalPath::Action::store_to_l2,
                          .counted = false,
                          .extra_latency = load ? bulk_latency_ : 0};
  std::vector<LineAccess>& lines = path_.lines();
  const std::size_t first = lines.size();
  std::uint64_t bytes = 0;
  for (std::size_t run = 0; run < static_cast<std::size_t>(record.stride); ++run) {
    const Address* pair = instruction.lists + record.list_index() + 2 * run;
    bytes += pair[1];
    if (record.space != Space::global) continue;
    instruction.site.sectors +=
        coalescer_.range((pair[0] & kAddressMask) | instruction.launch.space, pair[1], lines).sectors;
  }
  const std::uint64_t sectors = divide_up<std::uint64_t>(bytes, kSectorBytes);
  if (record.space != Space::global) {
    instruction.counters[kRemoteSectors] += sectors;
    remote_port_.reserve(instruction.now, sectors * remote_sector_ticks_);
    return remote_port_.free_at() + remote_latency_;
  }
  instruction.site.ideal_sectors += sectors;
  entry.lines = static_cast<std::uint32_t>(lines.size() - first);
  entry.wavefronts = static_cast<std::uint32_t>(divide_up<std::uint64_t>(bytes, kWavefrontBytes));
  return enqueue(instruction, entry);
}

Cycle LoadStoreUnit::fence(const Instruction& instruction) {
  if (instruction.op.detail == static_cast<unsigned>(FenceScope::device)) {
    return enqueue(instruction, {.action = GlobalPath::Action::fence, .done = instruction.now + fence_latency_});
  }
  if (instruction.op.detail > static_cast<unsigned>(FenceScope::device)) {  // an acquire, which only empties L1
    path_.cache().invalidate();
    return instruction.now + 1;
  }
  // Within a block it only has to follow the accesses that are already queued for the banks.
  constexpr Cycle kBankCycles = 4;
  return occupy(instruction, data_port_, kBankCycles * kTicksPerCycle) + shared_latency_ / 2;
}

Cycle LoadStoreUnit::read_for_tensor(std::uint32_t bytes, Cycle now, Counters& counters) {
  const unsigned wavefronts = divide_up(bytes, kWavefrontBytes);
  counters[kTensorWavefronts] += wavefronts;
  return data_port_.reserve(now, wavefronts * kTicksPerCycle) + wavefronts;
}

}  // namespace warpsim
