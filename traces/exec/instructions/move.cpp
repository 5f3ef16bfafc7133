#include "traces/exec/instructions/move.h"

#include <fmt/core.h>

#include "traces/exec/decode/function_scope.h"
#include "traces/exec/instructions/row_moves.h"
#include "traces/exec/memory/copy_bytes.h"
#include "traces/exec/memory/spaces.h"
#include "traces/exec/simt/cluster.h"
#include "traces/exec/simt/special_registers.h"

namespace warpsim::exec {
namespace {

using ptx::Operand;
using ptx::StateSpace;
using ptx::Type;
using Kind = ptx::Operand::Kind;

Type bits_type(unsigned bits) {
  if (bits <= 16) return bits == 8 ? Type::b8 : Type::b16;
  return bits == 32 ? Type::b32 : Type::b64;
}

Slot high_half(Slot quad) { return {quad.bits + row_bytes(Width::wide)}; }

Operation sum(Row to, Row from, Address addend, bool is_signed = false) {
  return {.handler = move_handler(to.width, from.width, is_signed),
          .offset = static_cast<std::int64_t>(addend),
          .slots = {to.slot, from.slot}};
}

void move_predicate(Warp& warp, const Operation& op, LaneMask lanes) {
  warp.set_predicate(op.slots[0], warp.predicate(op.slots[1]), lanes);
}

// The whole is slot 0 and its `mode` parts follow, each of `offset` bits.
template <typename Whole>
void pack_small(Warp& warp, const Operation& op, LaneMask lanes) {
  const auto bits = static_cast<unsigned>(op.offset);
  std::array<Whole, kWarpSize> wholes{};
  for (unsigned part = 0; part < op.mode; ++part) {
    const std::uint32_t* values = warp.row<std::uint32_t>(op.slots[1 + part]);
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      wholes[lane] |= Whole{values[lane] & (kAllLanes >> (32 - bits))} << (part * bits);
  }
  copy_lanes(runner_of(warp).bytes_of(op.slots[0]), reinterpret_cast<std::byte*>(wholes.data()),
             sizeof(Whole) == 4 ? Width::narrow : Width::wide, lanes);
}

template <typename Whole>
void unpack_small(Warp& warp, const Operation& op, LaneMask lanes) {
  const auto bits = static_cast<unsigned>(op.offset);
  const auto wholes = load_as<std::array<Whole, kWarpSize>>(warp.row<Whole>(op.slots[0]));
  for (unsigned part = 0; part < op.mode; ++part) {
    std::array<std::uint32_t, kWarpSize> values;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      values[lane] = static_cast<std::uint32_t>(wholes[lane] >> (part * bits)) & (kAllLanes >> (32 - bits));
    }
    copy_lanes(runner_of(warp).bytes_of(op.slots[1 + part]), reinterpret_cast<std::byte*>(values.data()), Width::narrow,
               lanes);
  }
}

// Between a row of up to 64 bits and the parts that it is made of.
Operation regrouping(Row whole, std::span<const Slot> parts, unsigned part_bits, bool packs) {
  if (part_bits == 64) {
    const Row part{parts.front(), Width::wide};
    return packs ? sum(whole, part, 0) : sum(part, whole, 0);
  }
  Operation op{.offset = part_bits, .slots = {whole.slot}, .mode = static_cast<std::uint32_t>(parts.size())};
  std::ranges::copy(parts, op.slots.begin() + 1);
  if (whole.width == Width::wide) {
    op.handler = packs ? pack_small<std::uint64_t> : unpack_small<std::uint64_t>;
  } else {
    op.handler = packs ? pack_small<std::uint32_t> : unpack_small<std::uint32_t>;
  }
  return op;
}

Operation decode_regrouping(Decoder& decoder, bool packs) {
  const Type type = decoder.type();
  const Operand& vector = decoder.operand(packs ? 1 : 0);
  const std::size_t count = vector.elements.size();
  const auto part_bits = static_cast<unsigned>(ptx::bits_of(type) / count);
  if ((count != 2 && count != 4) || part_bits < 8)
    decoder.refuse("a value splits into 2 or 4 parts of at least 8 bits");
  const Slot whole = packs ? decoder.result(0, type) : decoder.source(1, type);
  const std::vector<Slot> parts =
      packs ? decoder.sources(vector, bits_type(part_bits)) : decoder.results(vector, bits_type(part_bits));
  if (type != Type::b128) return regrouping({whole, width_of(type)}, parts, part_bits, packs);
  decoder.scope().before(regrouping({whole, Width::wide}, std::span(parts).first(count / 2), part_bits, packs));
  return regrouping({high_half(whole), Width::wide}, std::span(parts).last(count / 2), part_bits, packs);
}

// mov.v2 and mov.v4 go through scratch rows, as the two vectors may share registers.
Operation decode_vector_move(Decoder& decoder) {
  const Type type = decoder.type();
  const std::vector<Slot> results = decoder.results(decoder.operand(0), type);
  const std::vector<Slot> sources = decoder.sources(decoder.operand(1), type);
  if (results.size() != sources.size() || type == Type::b128) decoder.refuse("the vectors do not match");
  std::vector<Row> copies;
  for (const Slot source : sources) {
    copies.push_back({decoder.sink(type), width_of(type)});
    decoder.scope().before(conversion(copies.back(), {source, width_of(type)}, type));
  }
  for (std::size_t index = 0; index < results.size(); ++index) {
    decoder.scope().before(conversion({results[index], width_of(type)}, copies[index], type));
  }
  return {};
}

Operation decode_move(Decoder& decoder) {
  if (decoder.take_vector_length() > 1) return decode_vector_move(decoder);
  const auto is_vector = [&](std::size_t index) {
    return decoder.operand(index).kind == Kind::vector && decoder.operand(index).elements.size() != 1;
  };
  if (is_vector(0) || is_vector(1)) {
    if (decoder.operand(is_vector(1) ? 1 : 0).elements.empty()) decoder.refuse("the vector is empty");
    return decode_regrouping(decoder, is_vector(1));
  }
  const Type type = decoder.type();
  const Slot result = decoder.result(0, type);
  const Slot source = decoder.source(1, type);
  if (type != Type::b128) return conversion({result, width_of(type)}, {source, width_of(type)}, type);
  decoder.scope().before(sum({result, Width::wide}, {source, Width::wide}, 0));
  return sum({high_half(result), Width::wide}, {high_half(source), Width::wide}, 0);
}

// Outside a kernel, a parameter lies in local memory.
StateSpace converted_space(Decoder& decoder) {
  const StateSpace space = decoder.take_space();
  if (space == StateSpace::generic) decoder.refuse("it lacks a state space");
  const Operand& source = decoder.operand(decoder.operand_count() - 1);
  return space == StateSpace::param && source.kind == Kind::symbol ? locate(decoder, source).space : space;
}

Operation decode_cvta(Decoder& decoder) {
  const Type type = decoder.type();
  if (ptx::bits_of(type) != 64) decoder.refuse("generic addresses have 64 bits");
  const Address origin = generic_origin(decoder, converted_space(decoder));
  return sum({decoder.result(0, type), Width::wide}, {decoder.source(1, type), Width::wide},
             decoder.take("to") ? -origin : origin);
}

void is_in_space(Warp& warp, const Operation& op, LaneMask lanes) {
  const WarpRunner& runner = runner_of(warp);
  const Symbol& bank = runner.execution().launch.module->constant_bank();
  const auto holds = [&](Address address) {
    const Address selector = (address - kSharedWindow) >> kRankShift;
    switch (static_cast<StateSpace>(op.mode)) {
      case StateSpace::shared:
        if (runner.execution().is_machine_code) return selector == warp.block->rank();
        return selector == 0 || selector == warp.block->rank() + 1;
      case StateSpace::shared_cluster:
        return in_window(kSharedWindow, address);
      case StateSpace::local:
        return in_window(kLocalWindow, address);
      case StateSpace::constant:
        return address - bank.address < bank.bytes;
      case StateSpace::param:
        return in_window(kParameterWindow, address);
      default:
        return !in_window(kSharedWindow, address) && !in_window(kLocalWindow, address);
    }
  };
  LaneMask result = 0;
  for_each_bit(lanes, [&](unsigned lane) { result |= LaneMask{holds(warp.row<Address>(op.slots[1])[lane])} << lane; });
  warp.set_predicate(op.slots[0], result, lanes);
}

Operation decode_isspacep(Decoder& decoder) {
  const StateSpace space = converted_space(decoder);
  return {.handler = is_in_space,
          .slots = {decoder.result(0, Type::pred), decoder.source(1, Type::u64)},
          .mode = static_cast<std::uint32_t>(space)};
}

template <typename T>
void map_address(Warp& warp, const Operation& op, LaneMask lanes) {
  for_each_bit(lanes, [&](unsigned lane) {
    const Address address = warp.row<T>(op.slots[1])[lane];
    const std::uint32_t rank = warp.row<std::uint32_t>(op.slots[2])[lane];
    const bool alone = rank == 0 && warp.block->cluster().blocks.size() == 1;
    warp.row<T>(op.slots[0])[lane] = static_cast<T>(alone ? address : in_block_of_rank(address, rank));
  });
}

template <typename T>
void rank_of_address(Warp& warp, const Operation& op, LaneMask lanes) {
  for_each_bit(lanes, [&](unsigned lane) {
    const std::uint32_t selector = static_cast<std::uint32_t>(warp.row<T>(op.slots[1])[lane]) >> kRankShift;
    warp.row<std::uint32_t>(op.slots[0])[lane] = selector == 0 ? warp.block->rank() : selector - 1;
  });
}

Operation decode_mapa(Decoder& decoder) {
  decoder.take("shared::cluster");
  const Type type = decoder.type();
  if (width_of(type) != Width::narrow && width_of(type) != Width::wide) decoder.refuse("an address has 32 or 64 bits");
  return {.handler = width_of(type) == Width::wide ? map_address<Address> : map_address<std::uint32_t>,
          .slots = {decoder.result(0, type), decoder.source(1, type), decoder.source(2, Type::u32)}};
}

Operation decode_getctarank(Decoder& decoder) {
  decoder.take("shared::cluster");
  const bool wide = width_of(decoder.type()) == Width::wide;
  return {.handler = wide ? rank_of_address<Address> : rank_of_address<std::uint32_t>,
          .slots = {decoder.result(0, Type::u32), decoder.source(1, wide ? Type::u64 : Type::u32)}};
}

bool never_changes(Decoder& decoder, const Operand& source, Width width) {
  switch (source.kind) {
    case Kind::integer:
    case Kind::real32:
    case Kind::real64:
      return true;
    case Kind::reg:  // the caller has checked that it is fixed
      return width_of(decoder.register_type(source)) == width;
    case Kind::special: {
      const SpecialRegister* special = find_special_register(source.name);
      return special != nullptr && special->scope != SpecialScope::moment;
    }
    case Kind::symbol:
      return !locate(decoder, source).in_frame;
    default:
      return false;
  }
}

constexpr std::string_view kMoveGroup = "Moves and addresses";
const InstructionSet kMoveInstructions{
    {"mov", kMoveGroup, "every type; packing and unpacking; variables, functions and special registers", decode_move},
    {"cvta", kMoveGroup, ".to; .global .shared .shared::cluster .local .const .param; .u64", decode_cvta},
    {"isspacep", kMoveGroup, ".global .shared .shared::cluster .local .const .param", decode_isspacep},
    {"mapa", kMoveGroup, ".shared::cluster or generic; .u32 .u64", decode_mapa},
    {"getctarank", kMoveGroup, ".shared::cluster or generic; .u32 .u64", decode_getctarank},
};

}  // namespace

Operation conversion(Row to, Row from, Type type) {
  if (to.width == Width::predicate) return {.handler = move_predicate, .slots = {to.slot, from.slot}};
  Operation op = sum(to, from, 0, ptx::is_signed(type));
  op.mode = to.width > from.width ? 32 - ptx::bits_of(type) : 0;
  return op;
}

Location locate(Decoder& decoder, const Operand& symbol) {
  const std::optional<Location> location = decoder.scope().locate(symbol.name);
  if (!location)
    decoder.refuse(
        fmt::format("'{}' is not defined in this module (separate compilation is not supported)", symbol.name));
  return *location;
}

Address generic_origin(const Decoder& decoder, StateSpace space) {
  if (space == StateSpace::shared || space == StateSpace::shared_cluster) return kSharedWindow;
  if (space == StateSpace::local) return kLocalWindow;
  if (space == StateSpace::param) return kParameterWindow;
  return space == StateSpace::constant ? decoder.scope().kernel().module.constant_bank().address : 0;
}

Slot address_of(Decoder& decoder, const Operand& symbol, Width width, Address origin) {
  if (width != Width::narrow && width != Width::wide) decoder.refuse("an address has 32 or 64 bits");
  const KernelScope& kernel = decoder.scope().kernel();
  const Location location = locate(decoder, symbol);
  const Address address = origin + location.address + static_cast<Address>(symbol.value);
  if (!location.in_frame) return kernel.rows.constant(address, width);
  const Slot result = kernel.rows.scratch(width);
  decoder.scope().before(sum({result, width}, {kernel.code.frame, Width::narrow}, address));
  return result;
}

std::optional<Slot> kernel_parameter(Decoder& decoder, unsigned element, Type type, Width width) {
  const Operand& address = decoder.operand(1);
  if (address.kind != Kind::address || address.elements.empty() || address.elements.front().kind != Kind::symbol)
    return std::nullopt;
  const Location location = locate(decoder, address.elements.front());
  if (location.space != StateSpace::param) return std::nullopt;
  const std::uint64_t bytes = ptx::bits_of(type) / 8;
  const std::uint64_t offset =
      static_cast<std::uint64_t>(address.value) + address.elements.front().value + element * bytes;
  if (offset > location.bytes || bytes > location.bytes - offset)
    decoder.refuse("it reads past the end of the parameter");
  return decoder.scope().kernel().rows.parameter(static_cast<std::uint32_t>(location.address + offset), type, width);
}

std::optional<Slot> fixed_value(Decoder& decoder) {
  const ptx::Instruction& instruction = decoder.instruction();
  const Type type = instruction.type();
  const Width width = width_of(decoder.register_type(decoder.operand(0)));
  const Operand& source = decoder.operand(1);
  if (width == Width::quad || type == Type::none) return std::nullopt;
  if (instruction.opcode == "ld") {
    const bool fits = ptx::bits_of(type) >= 8 && width_of(type) <= width;
    const bool is_plain = instruction.modifiers.size() == 1 && instruction.space() == StateSpace::param;
    return fits && is_plain ? kernel_parameter(decoder, 0, type, width) : std::nullopt;
  }
  const bool is_move = instruction.opcode == "mov" && instruction.modifiers.empty();
  const bool is_cvta =
      instruction.opcode == "cvta" && instruction.modifiers.size() == (instruction.has("to") ? 2U : 1U);
  if ((!is_move && !is_cvta) || width_of(type) != width || !never_changes(decoder, source, width)) return std::nullopt;
  if (is_move || instruction.space() == StateSpace::global) return decoder.source(source, type);
  if (source.kind != Kind::symbol || instruction.has("to")) return std::nullopt;
  return address_of(decoder, source, width, generic_origin(decoder, converted_space(decoder)));
}

}  // namespace warpsim::exec
