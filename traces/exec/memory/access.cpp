#include "traces/exec/memory/access.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "traces/exec/memory/copy_bytes.h"
#include "traces/exec/memory/row_access.h"
#include "traces/exec/memory/spaces.h"
#include "traces/exec/simt/cluster.h"

namespace warpsim::exec {
namespace {

using ptx::StateSpace;

constexpr Address kNullPage = 4096;
constexpr Address kDevicePage = Address{2} << 20;  // a card maps memory in these, and sees no error within one

struct Spaced {
  StateSpace space;
  Address address;
};

Spaced without_generic(StateSpace space, Address address) {
  // On a card, parameters lie in global memory, and machine code may read them as such.
  if (space == StateSpace::global && in_window(kParameterWindow, address)) space = StateSpace::generic;
  if (space != StateSpace::generic) return {space, address};
  if (in_window(kSharedWindow, address)) return {StateSpace::shared_cluster, address - kSharedWindow};
  if (in_window(kLocalWindow, address)) return {StateSpace::local, address - kLocalWindow};
  if (in_window(kParameterWindow, address)) return {StateSpace::param, address - kParameterWindow};
  return {StateSpace::global, address};
}

bool is_shared(StateSpace space) { return space == StateSpace::shared || space == StateSpace::shared_cluster; }

// Null if the cluster has no such block. A negative offset also ends up there.
Block* owner_of(const WarpRunner& warp, Spaced at) {
  const Address selector = at.address >> kRankShift;
  std::vector<Block>& blocks = warp.block->cluster().blocks;
  if (warp.execution().is_machine_code) {
    if (selector >= blocks.size()) return nullptr;
    return at.space == StateSpace::shared ? warp.block : &blocks[selector];
  }
  if (selector == 0) return warp.block;
  return selector <= blocks.size() && blocks.size() > 1 ? &blocks[selector - 1] : nullptr;
}

std::string describe_nearest(const DeviceMemory& memory, Address address) {
  if (address < kNullPage) return "that is a null pointer";
  const Allocation* nearest = memory.nearest(address);
  if (nearest == nullptr) return "no device memory is allocated";
  const std::string what = fmt::format("the nearest allocation{}{} ({} bytes at {:#x})",
                                       nearest->name.empty() ? "" : ", ", nearest->name, nearest->bytes, nearest->base);
  const Address end = nearest->base + nearest->bytes;
  if (address < DeviceMemory::kFirstAddress / 2 || address >= DeviceMemory::kLastAddress) {
    if (std::min(address - end, nearest->base - address) > kDevicePage)
      return "that is not a device address (is it a host pointer?), and is far from " + what;
  }
  if (address < nearest->base) return fmt::format("that is {} bytes before {}", nearest->base - address, what);
  if (address < end) return "that runs over the end of " + what;
  return fmt::format("that is {} bytes after {}", address - end, what);
}

bool shares_a_page_with_an_allocation(const DeviceMemory& memory, Address address) {
  // The first allocation may follow the driver's own, so a little before one is forgiven too.
  const Allocation* nearest = memory.nearest(address);
  return nearest != nullptr && address + kDevicePage >= nearest->base &&
         address < round_up(nearest->base + nearest->bytes + 1, kDevicePage);
}

struct Miss {
  std::string_view memory;
  std::string where;
  bool card_would_pass = false;
};

Miss describe_miss(const WarpRunner& warp, Spaced at) {
  const Execution& execution = warp.execution();
  const auto bounded = [&](std::string_view memory, std::string_view owner, std::size_t bytes) {
    constexpr Address kSlack = Address{1} << 16;
    return Miss{memory, fmt::format("{} has {} bytes", owner, bytes),
                static_cast<std::uint32_t>(at.address + kSlack) < bytes + 2 * kSlack};
  };
  if (is_shared(at.space)) return bounded("shared", "the block's shared memory", warp.shared.size());
  if (at.space == StateSpace::local) return bounded("local", "the thread's stack", execution.stack_bytes);
  if (at.space == StateSpace::constant) return bounded("constant", "constant memory", execution.constant_bank.bytes);
  if (at.space == StateSpace::param) return bounded("parameter", "the parameter list", execution.parameters.bytes);
  if (!execution.may_reach(at.address))
    return {"global", "that is in another GPU's memory; call cudaDeviceEnablePeerAccess first"};
  return {"global", describe_nearest(execution.memory, at.address),
          shares_a_page_with_an_allocation(execution.memory, at.address)};
}

// Returns only for a read that may pass.
void report_miss(const WarpRunner& warp, Spaced at, unsigned lane, std::size_t bytes, Intent intent) {
  const Execution& execution = warp.execution();
  const bool is_below_stack = at.space == StateSpace::local && static_cast<std::int32_t>(at.address) < 0;
  if (execution.is_machine_code && execution.code.unbounded_stack && is_below_stack) stack_overflow(warp, lane);
  const Miss miss = describe_miss(warp, at);
  const bool is_stray_read = intent == Intent::read && miss.card_would_pass;
  const bool passes = is_stray_read && execution.launch.options.warn_on_stray_reads;
  if (passes && warp.domain->has_warned(warp.current->place)) return;
  const std::string_view verb = std::array{"read", "write", "atomic update"}[static_cast<unsigned>(intent)];
  const std::string what = fmt::format("out-of-bounds {} of {} bytes at {} address {:#x}: {}", verb, bytes, miss.memory,
                                       at.address, miss.where);
  if (!passes) {
    warp.fault(FaultKind::illegal_address, lane,
               what + (is_stray_read ? " (a card might let this read pass: see exec.stray_reads)" : ""));
  }
  warp.domain->warn(warp.current->place,
                    fmt::format("{}; zeros were read; in kernel {}, {}, at {}", what, execution.kernel_name(),
                                warp.describe_thread(lane), execution.describe_place(warp.current->place)));
}

std::byte* within(std::byte* first, std::size_t size, Address offset, std::size_t bytes) {
  return offset <= size && bytes <= size - offset ? first + offset : nullptr;
}

std::byte* find_host(const WarpRunner& warp, Spaced at, unsigned lane, std::size_t bytes, Intent intent) {
  const Execution& execution = warp.execution();
  if (at.space == StateSpace::global) {
    const Reach& reach = warp.domain->global_reach(warp.current->place, at.address);
    return within(reach.host, reach.bytes, at.address - reach.base, bytes);
  }
  if (is_shared(at.space)) {
    const Block* owner = owner_of(warp, at);
    return owner == nullptr ? nullptr
                            : within(owner->shared().data(), warp.shared.size(), at.address & kSharedOffsetMask, bytes);
  }
  if (at.space == StateSpace::local) return within(warp.stack_of(lane), execution.stack_bytes, at.address, bytes);
  if (intent != Intent::read)
    warp.fault(FaultKind::illegal_address, lane, "write to constant memory or to a kernel's parameter");
  const Reach& reach = at.space == StateSpace::param ? execution.parameters : execution.constant_bank;
  return within(reach.host, reach.bytes, at.address, bytes);
}

}  // namespace

Placed place_address(const WarpRunner& warp, StateSpace space, Address address) {
  const Spaced at = without_generic(space, address);
  if (at.space == StateSpace::global) return {Space::global, at.address};
  if (!is_shared(at.space)) return {at.space == StateSpace::local ? Space::local : Space::constant, at.address};
  const Block* owner = owner_of(warp, at);
  const auto offset = static_cast<std::uint32_t>(at.address & kSharedOffsetMask);
  if (owner == nullptr || owner == warp.block) return {Space::shared, offset};
  return {Space::remote_shared, remote_shared_address(owner->rank(), offset)};
}

Target resolve(const WarpRunner& warp, StateSpace space, Address address, unsigned lane, std::size_t bytes,
               Intent intent) {
  const Spaced at = without_generic(space, address);
  std::byte* host = find_host(warp, at, lane, bytes, intent);
  // The remembered reach may be only a part of a very large allocation.
  if (host == nullptr && at.space == StateSpace::global && warp.execution().may_reach(at.address))
    host = warp.execution().memory.host_pointer(at.address, bytes);
  if (host == nullptr) report_miss(warp, at, lane, bytes, intent);
  return {host, at.space == StateSpace::global && warp.stream != nullptr};
}

SharedPlace resolve_shared(const WarpRunner& warp, StateSpace space, Address address, unsigned lane,
                           std::size_t bytes) {
  const Spaced at = without_generic(space, address);
  if (!is_shared(at.space)) {
    warp.fault(FaultKind::illegal_address, lane,
               fmt::format("address {:#x} is not in shared memory, as it must be", address));
  }
  resolve(warp, at.space, at.address, lane, bytes, Intent::write);
  return {owner_of(warp, at), static_cast<std::uint32_t>(at.address & kSharedOffsetMask)};
}

LaneAddresses Warp::addresses(const AddressOperand& operand) const {
  LaneAddresses lanes;
  const auto offset = static_cast<Address>(operand.offset);
  if (operand.wide) {
    const Address* base = row<Address>(operand.base);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) lanes[lane] = base[lane] + offset;
  } else {
    const std::uint32_t* base = row<std::uint32_t>(operand.base);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) lanes[lane] = base[lane] + static_cast<std::uint32_t>(offset);
  }
  return lanes;
}

void Warp::read(StateSpace space, Address address, unsigned lane, void* to, std::size_t bytes) {
  if (space == StateSpace::shared && address + bytes <= shared.size() && address < shared.size())
    return copy_bytes(to, &shared[address], bytes);
  const Target target = resolve(runner_of(*this), space, address, lane, bytes, Intent::read);
  if (target.host == nullptr) {
    std::memset(to, 0, bytes);
  } else if (target.logged) {
    runner_of(*this).domain->log.read(static_cast<std::byte*>(to), target.host, bytes);
  } else {
    copy_bytes(to, target.host, bytes);
  }
}

void Warp::write(StateSpace space, Address address, unsigned lane, const void* from, std::size_t bytes) {
  const WarpRunner& runner = runner_of(*this);
  const Target target = resolve(runner, space, address, lane, bytes, Intent::write);
  if (runner.execution().watching && std::memcmp(target.host, from, bytes) != 0) runner.execution().changed = true;
  if (target.logged) {
    runner.domain->log.write(target.host, static_cast<const std::byte*>(from), bytes);
  } else {
    copy_bytes(target.host, from, bytes);
  }
}

void Warp::check_alignment(Address address, std::size_t alignment, unsigned lane) const {
  if ((address & (alignment - 1)) == 0) return;
  const DeviceMemory& memory = runner_of(*this).execution().memory;
  const Allocation* holder = memory.find(address);
  const std::string where = holder == nullptr ? ""
                                              : fmt::format(" ({} bytes into the allocation of {} bytes at {:#x})",
                                                            address - holder->base, holder->bytes, holder->base);
  fault(FaultKind::misaligned_address, lane,
        fmt::format("misaligned access: address {:#x}{} is not a multiple of {}", address, where, alignment));
}

void Warp::record_access(StateSpace space, const LaneAddresses& addresses, LaneMask lanes, unsigned bytes) const {
  if (stream == nullptr) return;
  if (lanes == 0) return record({});
  const Address first = addresses[lowest_bit(lanes)];
  const Placed origin = place_address(runner_of(*this), space, first);
  // Lanes this close together are in one space, and in one block.
  constexpr Address kNear = Address{1} << (kRankShift - 2);
  if (record_nearby(*stream, {origin.space, origin.address - kNear, bytes, lanes}, addresses, first - kNear, 2 * kNear))
    return;
  std::array<Placed, kWarpSize> placed{};
  bool mixed = false;
  for_each_bit(lanes, [&](unsigned lane) {
    placed[lane] = place_address(runner_of(*this), space, addresses[lane]);
    mixed = mixed || placed[lane].space != origin.space;
  });
  record(Record::listed(mixed ? Space::mixed : origin.space, bytes, lanes, stream->lists.size()));
  for (const Placed& at : placed) stream->lists.push_back(mixed ? tag_address(at.space, at.address) : at.address);
}

}  // namespace warpsim::exec
