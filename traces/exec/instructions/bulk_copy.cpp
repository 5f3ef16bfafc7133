// Bulk and tensor copies, and the reductions that go with them. As with cp.async, the data moves at once.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "traces/exec/instructions/atomic.h"
#include "traces/exec/instructions/mbarrier.h"
#include "traces/exec/instructions/memory_modifiers.h"
#include "traces/exec/instructions/tensor_box.h"
#include "traces/exec/memory/copy_bytes.h"
#include "traces/exec/memory/spaces.h"
#include "traces/exec/simt/cluster.h"

namespace warpsim::exec {
namespace {

using ptx::StateSpace;
using ptx::Type;

constexpr unsigned kBulkAlignment = 16;
constexpr unsigned kBoxAlignment = 128;
constexpr std::uint32_t kLongestPrefetch = 1 << 20;

struct BulkCopy {
  StateSpace to_space = StateSpace::shared, from_space = StateSpace::global;
  AddressOperand to, from, mbarrier;  // for a tensor, the global one is the address of its map
  Slot bytes;                         // unless it is a tensor
  std::vector<Slot> coordinates;      // if it is
  bool is_im2col = false;
  std::vector<Slot> offsets;  // of im2col
  std::optional<Slot> multicast;
  std::optional<AtomicOperation> reduction;
  Type type = Type::none;  // of the reduction, unless the tensor's map gives it

  [[nodiscard]] bool stores() const { return to_space == StateSpace::global; }
};

Type type_of(TensorElement element) {
  constexpr std::array kTypes{Type::u8,  Type::u16, Type::u32,  Type::s32, Type::u64, Type::s64, Type::f16,
                              Type::f32, Type::f64, Type::bf16, Type::f32, Type::f32, Type::f32};
  return kTypes[static_cast<unsigned>(element)];
}

std::vector<BoxRun> runs_of(const Warp& warp, const BulkCopy& copy, const TensorMap& map, unsigned lane) {
  TensorCoordinates start{}, offsets{};
  const auto value = [&](Slot slot) { return warp.row<std::int32_t>(slot)[lane]; };
  std::ranges::transform(copy.coordinates, start.begin(), value);
  std::ranges::transform(copy.offsets, offsets.begin(), [&](Slot slot) { return value(slot) & 0xffff; });
  return box_runs(map, start, offsets);
}

TensorMap map_at(Warp& warp, Address address, unsigned lane) {
  TensorMapBytes bytes;
  warp.read(StateSpace::generic, address, lane, &bytes, sizeof bytes);
  return TensorMap::decode(bytes);
}

// One lane's copy. A plain bulk copy is a box of one run with no swizzle; "global" is then its far end, which may be
// shared memory too.
class Transfer {
 public:
  Transfer(WarpRunner& warp, const BulkCopy& copy, unsigned lane)
      : warp_(warp),
        copy_(copy),
        lane_(lane),
        type_(copy.type),
        shared_(lane_address(warp, copy.stores() ? copy.from : copy.to, lane)) {
    const Address far = lane_address(warp, copy.stores() ? copy.to : copy.from, lane);
    if (copy.coordinates.empty()) {
      bytes_ = value(copy.bytes);
      for (const Address number : {far, shared_, Address{bytes_}}) warp.check_alignment(number, kBulkAlignment, lane);
      if (bytes_ != 0) runs_ = {{far, 0, static_cast<std::uint32_t>(bytes_)}};
    } else {
      read_map(far);
    }
    place_ = resolve_shared(warp, StateSpace::shared_cluster, shared_, lane, bytes_);
    if (map_.swizzle != TensorSwizzle::none)
      resolve_shared(warp, StateSpace::shared_cluster, shared_, lane, swizzled_extent());
  }

  void load(Signal& signal) const {
    std::vector<std::byte> box(bytes_);
    if (map_.fill_with_nan != 0) fill_with_nan(box);
    for (const BoxRun& run : runs_) warp_.read(copy_.from_space, run.global, lane_, &box[run.offset], run.bytes);
    SharedPlace mbarrier = mbarrier_place(warp_, StateSpace::shared_cluster, copy_.mbarrier, lane_);
    const auto deliver = [&](Block& block) {
      write_box(box, block.shared().data());
      signal.change(mbarrier, lane_, 0, -static_cast<std::int64_t>(bytes_));
    };
    if (!copy_.multicast) return deliver(*place_.block);
    std::vector<Block>& blocks = warp_.block->cluster().blocks;
    for_each_bit(value(*copy_.multicast) & 0xffffU, [&](unsigned rank) {
      if (rank >= blocks.size())
        warp_.fault(FaultKind::illegal_address, lane_,
                    fmt::format("multicast to rank {} of a cluster of {}", rank, blocks.size()));
      mbarrier.block = &blocks[rank];
      deliver(blocks[rank]);
    });
  }

  void store() const {
    std::vector<std::byte> box(bytes_);
    for (std::uint32_t offset = 0; offset < bytes_; offset += kSwizzleUnit) {
      copy_bytes(&box[offset], &place_.block->shared()[shared_offset(offset)], kSwizzleUnit);
    }
    for (const BoxRun& run : runs_) {
      if (copy_.reduction) {
        reduce(resolve(warp_, StateSpace::global, run.global, lane_, run.bytes, Intent::update),
               std::span(box).subspan(run.offset, run.bytes));
      } else {
        warp_.write(StateSpace::global, run.global, lane_, &box[run.offset], run.bytes);
      }
    }
  }

  // Adds (address, bytes) pairs for the record.
  void list_runs(std::vector<Address>& lists, std::size_t first) const {
    for (const BoxRun& run : runs_) {
      const Address address = copy_.stores() || copy_.from_space == StateSpace::global
                                  ? run.global
                                  : remote_shared_address(place_.block->rank(), place_.offset);
      if (lists.size() > first && lists[lists.size() - 2] + lists.back() == address) {
        lists.back() += run.bytes;
      } else {
        lists.insert(lists.end(), {address, run.bytes});
      }
    }
  }

 private:
  [[nodiscard]] std::uint32_t value(Slot slot) const { return warp_.row<std::uint32_t>(slot)[lane_]; }

  // With a swizzle, each row of the box takes the swizzle's whole span, even if it is shorter.
  [[nodiscard]] std::uint32_t span() const { return kSwizzleUnit << static_cast<unsigned>(map_.swizzle); }
  [[nodiscard]] std::uint32_t row_bytes() const { return map_.box[0] * map_.element_bytes(); }
  [[nodiscard]] std::uint64_t swizzled_extent() const { return bytes_ / row_bytes() * span(); }
  [[nodiscard]] std::uint32_t shared_offset(std::uint32_t offset) const {
    if (map_.swizzle == TensorSwizzle::none) return place_.offset + offset;
    return swizzled(place_.offset + offset / row_bytes() * span() + offset % row_bytes(), map_.swizzle);
  }

  void read_map(Address address) {
    map_ = map_at(warp_, address, lane_);
    std::optional<std::string> problem = map_.problem();
    if (!problem && map_.rank != copy_.coordinates.size()) problem = fmt::format("it has {} dimensions", map_.rank);
    if (!problem && map_.is_im2col != copy_.is_im2col)
      problem = map_.is_im2col ? "it is for im2col" : "it is for tiles";
    if (!problem && box_bytes(map_) > warp_.shared.size()) problem = "its box is larger than the block's shared memory";
    if (problem)
      warp_.fault(FaultKind::illegal_instruction, lane_,
                  fmt::format("the tensor map at {:#x} cannot be used: {}", address, *problem));
    warp_.check_alignment(shared_, kBoxAlignment, lane_);
    bytes_ = box_bytes(map_);
    runs_ = runs_of(warp_, copy_, map_, lane_);
    type_ = type_of(map_.element);
  }

  // This pattern is a NaN in every floating-point format.
  static void fill_with_nan(std::vector<std::byte>& box) {
    for (std::size_t index = 0; index < box.size(); ++index)
      box[index] = index % 2 == 0 ? std::byte{0xf7} : std::byte{0x7f};
  }

  void write_box(const std::vector<std::byte>& box, std::byte* shared) const {
    if (copy_.reduction) return reduce({shared + place_.offset}, box);
    for (std::uint32_t offset = 0; offset < bytes_; offset += kSwizzleUnit) {
      copy_bytes(shared + shared_offset(offset), &box[offset], kSwizzleUnit);
    }
  }

  void reduce(Target target, std::span<const std::byte> values) const {
    // Unlike an atomic in global memory, a bulk sum of f32 keeps subnormals.
    const bool flushes = type_ != Type::f32 || map_.element == TensorElement::f32_ftz;
    const Update::Combine combine =
        find_combine(copy_.reduction.value_or(AtomicOperation::add), type_, copy_.stores() && flushes);
    if (combine == nullptr)
      warp_.fault(FaultKind::illegal_instruction, lane_,
                  fmt::format("there is no such reduction of .{}", name_of(type_)));
    const auto bytes = static_cast<std::uint8_t>(ptx::bits_of(type_) / 8);
    for (std::size_t offset = 0; offset < values.size(); offset += bytes) {
      apply_update(
          warp_,
          {.cell = target.host + offset, .combine = combine, .a = load_bytes(&values[offset], bytes), .bytes = bytes},
          target.logged);
    }
  }

  WarpRunner& warp_;
  const BulkCopy& copy_;
  unsigned lane_;
  Type type_;
  Address shared_;
  SharedPlace place_;
  TensorMap map_;
  std::uint64_t bytes_ = 0;
  std::vector<BoxRun> runs_;
};

void copy_in_bulk(Warp& warp, const Operation& op, LaneMask lanes) {
  const auto& copy = op.kept<BulkCopy>();
  Signal signal(runner_of(warp));
  const std::size_t first = warp.stream == nullptr ? 0 : warp.stream->lists.size();
  for_each_bit(lanes, [&](unsigned lane) {
    const Transfer transfer(runner_of(warp), copy, lane);
    if (copy.stores()) {
      transfer.store();
    } else {
      transfer.load(signal);
    }
    if (warp.stream != nullptr) transfer.list_runs(warp.stream->lists, first);
  });
  if (warp.stream == nullptr) return;
  const Space space = copy.stores() || copy.from_space == StateSpace::global ? Space::global : Space::remote_shared;
  warp.record(Record::runs(space, first, static_cast<std::int32_t>((warp.stream->lists.size() - first) / 2)));
  if (!copy.stores()) signal.record();
}

void take_direction(Decoder& decoder, BulkCopy& copy) {
  const bool reaches_global = decoder.take("global");
  decoder.allow({"shared::cta", "shared::cluster"});
  const bool stores = decoder.instruction().space() == StateSpace::global;
  copy.to_space = stores ? StateSpace::global : StateSpace::shared;
  copy.from_space = reaches_global && !stores ? StateSpace::global : StateSpace::shared;
  if (!decoder.take(stores ? "bulk_group" : "mbarrier::complete_tx::bytes"))
    decoder.refuse("it lacks its way of completion");
}

// [map, {x, y, ...}]
AddressOperand take_tensor(Decoder& decoder, const ptx::Operand& operand, BulkCopy& copy) {
  copy.is_im2col = decoder.take_one_of({"tile", "im2col", "im2col_no_offs"}).value_or(0) != 0;
  const std::optional<unsigned> rank = decoder.take_one_of({"1d", "2d", "3d", "4d", "5d"});
  if (!rank || operand.elements.size() != 2) decoder.refuse("a tensor is a map and its coordinates");
  copy.coordinates = decoder.sources(operand.elements[1], Type::s32);
  if (copy.coordinates.size() != *rank + 1) decoder.refuse("the number of coordinates does not match");
  return decoder.address(operand, StateSpace::generic);
}

void take_offsets(Decoder& decoder, std::size_t operand, BulkCopy& copy) {
  copy.offsets = decoder.sources(decoder.operand(operand), Type::b16);
  if (copy.offsets.size() + 2 != copy.coordinates.size()) decoder.refuse("the number of offsets does not match");
}

Operation decode_bulk_copy(Decoder& decoder) {
  BulkCopy copy;
  take_cache_hints(decoder);
  take_ordering(decoder);
  take_direction(decoder, copy);
  if (decoder.instruction().has("reduce")) copy.reduction = take_atomic_operation(decoder);
  copy.type = decoder.instruction().type();
  const bool is_tensor = decoder.instruction().has("tensor");
  const auto end = [&](std::size_t index, StateSpace space) {
    const ptx::Operand& operand = decoder.operand(index);
    return is_tensor && space == StateSpace::global ? take_tensor(decoder, operand, copy)
                                                    : decoder.address(operand, space);
  };
  copy.to = end(0, copy.to_space);
  copy.from = end(1, copy.from_space);
  if (is_tensor && copy.coordinates.empty()) decoder.refuse("a tensor lies in global memory");
  std::size_t next = 2;
  if (!is_tensor) copy.bytes = decoder.source(next++, Type::u32);
  if (!copy.stores()) copy.mbarrier = decoder.address(decoder.operand(next++), StateSpace::shared);
  if (decoder.instruction().has("im2col")) take_offsets(decoder, next++, copy);
  if (decoder.take("multicast::cluster")) copy.multicast = decoder.source(next, Type::b16);
  return {copy_in_bulk, decoder.keep(std::move(copy))};
}

// A prefetch never faults, so a map that cannot be used fetches nothing.
std::vector<BoxRun> runs_to_prefetch(Warp& warp, const BulkCopy& copy, unsigned lane) {
  const Address address = lane_address(warp, copy.from, lane);
  if (copy.coordinates.empty())
    return {{address, 0, std::min(warp.row<std::uint32_t>(copy.bytes)[lane], kLongestPrefetch)}};
  const TensorMap map = map_at(warp, address, lane);
  if (map.problem() || map.rank != copy.coordinates.size() || box_bytes(map) > kLongestPrefetch) return {};
  return runs_of(warp, copy, map, lane);
}

void prefetch_in_bulk(Warp& warp, const Operation& op, LaneMask lanes) {
  if (warp.stream == nullptr) return;
  std::vector<Address>& lists = warp.stream->lists;
  const std::size_t first = lists.size();
  for_each_bit(lanes, [&](unsigned lane) {
    for (const BoxRun& run : runs_to_prefetch(warp, op.kept<BulkCopy>(), lane))
      lists.insert(lists.end(), {run.global, run.bytes});
  });
  warp.record(Record::runs(Space::global, first, static_cast<std::int32_t>((lists.size() - first) / 2)));
}

Operation decode_bulk_prefetch(Decoder& decoder) {
  BulkCopy copy;
  take_cache_hints(decoder);
  decoder.allow({"L2", "global"});
  if (decoder.take("tensor")) {
    copy.from = take_tensor(decoder, decoder.operand(0), copy);
    if (copy.is_im2col) take_offsets(decoder, 1, copy);
  } else {
    copy.from = decoder.address(decoder.operand(0), StateSpace::global);
    copy.bytes = decoder.source(1, Type::u32);
  }
  return {prefetch_in_bulk, decoder.keep(std::move(copy))};
}

constexpr std::string_view kBulkCopyGroup = "Asynchronous copies";
const InstructionSet kBulkCopyInstructions{
    {"cp.async.bulk", kBulkCopyGroup, "global to shared (with multicast), shared to global, shared to another block",
     decode_bulk_copy},
    {"cp.async.bulk.tensor", kBulkCopyGroup, ".1d to .5d; .tile and im2col; every swizzle; multicast",
     decode_bulk_copy},
    {"cp.async.bulk.prefetch", kBulkCopyGroup, ".tensor or not; into L2, up to 1 MiB", decode_bulk_prefetch},
    {"cp.reduce.async.bulk", kBulkCopyGroup, "to global memory or to another block; the operations of red",
     decode_bulk_copy},
    {"cp.reduce.async.bulk.tensor", kBulkCopyGroup, ".1d to .5d; .tile and im2col; the operations of red",
     decode_bulk_copy},
};

}  // namespace
}  // namespace warpsim::exec
