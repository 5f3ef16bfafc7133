#include "traces/exec/simt/special_registers.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "traces/exec/memory/spaces.h"
#include "traces/exec/simt/cluster.h"

namespace warpsim::exec {
namespace {

using Context = const SpecialContext&;
using Value = std::uint64_t;
using enum SpecialScope;

Value along(Context at, const Dim3& size) { return std::array{size.x, size.y, size.z}[at.axis]; }
const LaunchShape& shape(Context at) { return at.execution.shape(); }

Value block_size(Context at) { return along(at, shape(at).block); }
Value grid_size(Context at) { return along(at, shape(at).grid); }
Value cluster_size(Context at) { return along(at, shape(at).cluster); }
Value cluster_count(Context at) { return grid_size(at) / cluster_size(at); }
Value block_id(Context at) { return along(at, at.warp->block->id()); }
Value cluster_id(Context at) { return block_id(at) / cluster_size(at); }
Value id_in_cluster(Context at) { return block_id(at) % cluster_size(at); }
Value lanes_below(Context at) { return (Value{1} << at.lane) - 1; }
Value lanes_up_to(Context at) { return (Value{2} << at.lane) - 1; }
Value warp_slots(Context at) { return at.execution.launch.options.warps_per_sm; }
Value warp_slot(Context at) {
  return (at.warp->block->seat() * shape(at).warps_per_block() + at.warp->index) % warp_slots(at);
}
Value cycles(Context at) { return at.warp->read_clock(); }
Value nanoseconds(Context at) {
  return static_cast<Value>(static_cast<double>(cycles(at)) * 1000 / at.execution.machine.clock_mhz);
}
Value reserve_start(Context at) { return at.execution.reserved_shared_start; }
Value reserve_end(Context at) { return reserve_start(at) + kReservedSharedBytes; }
Value zero(Context /*at*/) { return 0; }

// clang-format off
constexpr auto kSpecials = std::to_array<SpecialRegister>({
    {"%tid.x", thread}, {"%tid.y", thread}, {"%tid.z", thread},
    {"%ntid.x", launch, block_size}, {"%ntid.y", launch, block_size}, {"%ntid.z", launch, block_size},
    {"%ctaid.x", warp, block_id}, {"%ctaid.y", warp, block_id}, {"%ctaid.z", warp, block_id},
    {"%nctaid.x", launch, grid_size}, {"%nctaid.y", launch, grid_size}, {"%nctaid.z", launch, grid_size},
    {"%clusterid.x", warp, cluster_id}, {"%clusterid.y", warp, cluster_id}, {"%clusterid.z", warp, cluster_id},
    {"%nclusterid.x", launch, cluster_count}, {"%nclusterid.y", launch, cluster_count},
    {"%nclusterid.z", launch, cluster_count},
    {"%cluster_ctaid.x", warp, id_in_cluster}, {"%cluster_ctaid.y", warp, id_in_cluster},
    {"%cluster_ctaid.z", warp, id_in_cluster},
    {"%cluster_nctaid.x", launch, cluster_size}, {"%cluster_nctaid.y", launch, cluster_size},
    {"%cluster_nctaid.z", launch, cluster_size},
    {"%cluster_ctarank", warp, [](Context at) -> Value { return at.warp->block->rank(); }},
    {"%cluster_nctarank", launch, [](Context at) { return shape(at).cluster.count(); }},
    {"%is_explicit_cluster", launch, [](Context at) -> Value { return shape(at).cluster.count() > 1 ? 1 : 0; }},
    {"%laneid", launch, [](Context at) -> Value { return at.lane; }},
    {"%lanemask_eq", launch, [](Context at) { return Value{1} << at.lane; }},
    {"%lanemask_lt", launch, lanes_below},
    {"%lanemask_le", launch, lanes_up_to},
    {"%lanemask_gt", launch, [](Context at) { return kAllLanes & ~lanes_up_to(at); }},
    {"%lanemask_ge", launch, [](Context at) { return kAllLanes & ~lanes_below(at); }},
    {"%warpid", warp, warp_slot}, {"%nwarpid", launch, warp_slots},
    {"%smid", warp, [](Context at) -> Value { return at.warp->block->sm(); }},
    {"%nsmid", launch, [](Context at) -> Value { return at.execution.machine.sm_count; }},
    {"%dynamic_smem_size", launch, [](Context at) -> Value { return shape(at).dynamic_shared_bytes; }},
    {"%total_smem_size", launch, [](Context at) -> Value { return shape(at).shared_bytes(); }},
    {"%aggr_smem_size", launch, [](Context at) -> Value { return shape(at).shared_bytes() + kReservedSharedBytes; }},
    {"%reserved_smem_offset_begin", launch, reserve_start}, {"%reserved_smem_offset_0", launch, reserve_start},
    {"%reserved_smem_offset_1", launch, reserve_start}, {"%reserved_smem_offset_end", launch, reserve_end},
    {"%reserved_smem_offset_cap", launch, [](Context) -> Value { return kReservedSharedBytes; }},
    {"%gridid", launch, [](Context at) { return at.execution.launch.grid_id; }},
    {"%current_graph_exec", launch, zero}, {"%envreg0", launch, zero}, {"%pm0", launch, zero},
    // Cooperative groups find the grid's barrier through these two.
    {"%envreg1", launch, [](Context at) { return at.execution.grid_workspace >> 32; }},
    {"%envreg2", launch, [](Context at) { return at.execution.grid_workspace & 0xffffffffU; }},
    {"%clock", moment, cycles}, {"%clock64", moment, cycles},
    {"%clock_hi", moment, [](Context at) { return cycles(at) >> 32; }},
    {"%globaltimer", moment, nanoseconds}, {"%globaltimer_lo", moment, nanoseconds},
    {"%globaltimer_hi", moment, [](Context at) { return nanoseconds(at) >> 32; }},
});
// clang-format on

template <typename LaneValue>
void fill_by_lane(std::byte* first, Width width, LaneValue&& value_of) {
  if (width == Width::predicate) return fill_row(first, width, value_of(0));
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    if (width == Width::narrow) {
      reinterpret_cast<std::uint32_t*>(first)[lane] = static_cast<std::uint32_t>(value_of(lane));
    } else {
      reinterpret_cast<std::uint64_t*>(first)[lane] = value_of(lane);
    }
  }
}

// The result is a scratch row, so all its lanes may be written.
void read_now(Warp& warp, const Operation& op, LaneMask /*lanes*/) {
  WarpRunner& runner = runner_of(warp);
  fill_row(runner.bytes_of(op.slots[0]), static_cast<Width>(op.mode),
           op.kept<SpecialRegister>().value({runner.execution(), &runner}));
}

}  // namespace

const SpecialRegister* find_special_register(std::string_view name) {
  // The driver's other registers and the profiler's counters are 0, like the first of each.
  for (unsigned number = 3; number < 32 && name.starts_with("%envreg"); ++number) {
    if (name == "%envreg" + std::to_string(number)) name = "%envreg0";
  }
  for (unsigned number = 0; number < 8 && name.starts_with("%pm"); ++number) {
    if (const std::string counter = "%pm" + std::to_string(number); name == counter || name == counter + "_64")
      name = "%pm0";
  }
  const auto* found = std::ranges::find(kSpecials, name, &SpecialRegister::name);
  return found == kSpecials.end() ? nullptr : found;
}

bool reads_special(const KernelCode& code, std::string_view prefix) {
  return std::ranges::any_of(code.special_rows,
                             [&](const SpecialRow& row) { return row.special->name.starts_with(prefix); });
}

void fill_launch_specials(Execution& execution) {
  for (const SpecialRow& entry : execution.code.special_rows) {
    const SpecialRegister& special = *entry.special;
    if (special.scope != launch) continue;
    fill_by_lane(execution.constants.data() + entry.row.slot.bits - Slot::kConstant, entry.row.width,
                 [&](unsigned lane) {
                   return special.value({execution, nullptr, lane, special.axis()});
                 });
  }
}

void fill_warp_specials(WarpRunner& runner) {
  const Execution& execution = runner.execution();
  for (const auto& [row, special] : execution.code.special_rows) {
    if (special->scope == warp) {
      fill_row(runner.bytes_of(row.slot), row.width, special->value({execution, &runner, 0, special->axis()}));
    } else if (special->scope == thread) {
      const std::uint32_t* ids = &execution.thread_ids[special->axis()][std::size_t{runner.index} * kWarpSize];
      if (row.width == Width::narrow) {
        std::memcpy(runner.bytes_of(row.slot), ids, kRowBytes);
      } else {
        fill_by_lane(runner.bytes_of(row.slot), row.width, [&](unsigned lane) { return ids[lane]; });
      }
    }
  }
}

Operation reading_of(const SpecialRegister& special, Row result) {
  return {
      .handler = read_now, .extra = &special, .slots = {result.slot}, .mode = static_cast<std::uint32_t>(result.width)};
}

}  // namespace warpsim::exec
