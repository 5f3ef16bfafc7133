#include "traces/ptx/matrix_layout.h"

#include <algorithm>
#include <charconv>
#include <string_view>

namespace warpsim::ptx {
namespace {

// Consumes `letter` and the number after it.
unsigned take_dimension(std::string_view& text, char letter) {
  if (!text.starts_with(letter)) return 0;
  unsigned value = 0;
  const char* end = std::from_chars(text.data() + 1, text.data() + text.size(), value).ptr;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return value;
}

unsigned element_bits(Type type) {
  switch (type) {
    case Type::b1:
      return 1;
    case Type::u4:
    case Type::s4:
      return 4;
    case Type::u8:
    case Type::s8:
    case Type::e4m3:
    case Type::e5m2:
      return 8;
    case Type::f16:
    case Type::bf16:
      return 16;
    case Type::f64:
      return 64;
    default:
      return 32;
  }
}

// Where a tile starts in memory, as lines and bytes along a line.
void start_at(MatrixAccess& access, const MatrixTransfer& transfer, FragmentLayout::Place place) {
  access.base_lines = transfer.across ? place.position : place.line;
  access.pattern.base = (transfer.across ? place.line : place.position) * transfer.layout.element_bits / 8;
}

// Four lanes to a line of memory, each taking `run` elements.
MatrixAccess tile_access(const MatrixTransfer& transfer, unsigned tile) {
  const FragmentLayout& layout = transfer.layout;
  MatrixAccess access{.kind = transfer.across ? MatrixAccess::Kind::transposed : MatrixAccess::Kind::plain,
                      .bytes = layout.run * layout.element_bits / 8};
  access.registers = layout.registers() / layout.tiles();
  access.first_register = tile * access.registers;
  access.pattern = Record::strided(Space::global, access.bytes, kAllLanes, 0, static_cast<std::int32_t>(access.bytes));
  access.pattern.row_bits = 2;
  access.row_stride_lines = 1;
  start_at(access, transfer, layout.tile_origin(tile));
  return access;
}

// One element a lane, as no two of a lane's elements are adjacent in memory.
MatrixAccess element_access(const MatrixTransfer& transfer, unsigned element) {
  const FragmentLayout& layout = transfer.layout;
  MatrixAccess access{.bytes = layout.element_bits / 8,
                      .first_register = element * layout.element_bits / layout.register_bits(),
                      .registers = 1};
  access.pattern = Record::strided(Space::global, access.bytes, kAllLanes, 0, 0);
  access.pattern.row_bits = 2;
  access.pattern.row_stride = static_cast<std::int32_t>(access.bytes);
  access.stride_lines = layout.run;
  start_at(access, transfer, layout.place(0, element));
  return access;
}

// Eight lanes give the 16-byte rows of each tile. The tiles cover 8 or 16 lines of memory, once or twice over.
MatrixAccess ldmatrix_access(const MatrixTransfer& transfer, unsigned first, unsigned count) {
  MatrixAccess access{.kind = transfer.across ? MatrixAccess::Kind::ldmatrix_transposed : MatrixAccess::Kind::ldmatrix,
                      .bytes = 16,
                      .first_register = first,
                      .registers = count};
  access.pattern = Record::strided(Space::shared, 16, kAllLanes >> (kWarpSize - 8 * count), 0, 0);
  start_at(access, transfer, transfer.layout.tile_origin(first + count - 1));
  const unsigned last_line = access.base_lines;
  start_at(access, transfer, transfer.layout.tile_origin(first));
  access.pattern.row_bits = last_line == access.base_lines ? 3 : 4;
  access.pattern.row_stride = 16;
  access.stride_lines = 1;
  return access;
}

std::vector<MatrixAccess> machine_accesses(const MatrixTransfer& transfer, bool shared_factor) {
  const FragmentLayout& layout = transfer.layout;
  std::vector<MatrixAccess> accesses;
  if (transfer.across && layout.element_bits != 16) {
    for (unsigned element = 0; element < layout.elements(); ++element) {
      accesses.push_back(element_access(transfer, element));
    }
  } else if (shared_factor && layout.element_bits <= 16) {
    const unsigned count = std::min(layout.tiles(), layout.element_bits == 16 ? 4U : 2U);
    for (unsigned tile = 0; tile < layout.tiles(); tile += count) {
      accesses.push_back(ldmatrix_access(transfer, tile, count));
    }
  } else {
    for (unsigned tile = 0; tile < layout.tiles(); ++tile) accesses.push_back(tile_access(transfer, tile));
  }
  return accesses;
}

}  // namespace

std::optional<MatrixShape> matrix_shape(const Instruction& instruction) {
  for (std::string_view text : instruction.modifiers) {
    const MatrixShape shape{take_dimension(text, 'm'), take_dimension(text, 'n'), take_dimension(text, 'k')};
    if (shape.m != 0 && shape.n != 0 && text.empty()) return shape;
  }
  return std::nullopt;
}

FragmentLayout mma_layout(MatrixShape shape, MatrixRole role, Type element) {
  const unsigned bits = element_bits(element);
  const unsigned stacked = shape.m >= 16 ? 2 : 1;
  if (role == MatrixRole::accumulator) return {shape.m, shape.n, bits, 2, stacked, false};
  const unsigned run = std::max(32 / bits, 1U);
  if (role == MatrixRole::a) return {shape.m, shape.k, bits, run, stacked, false};
  return {shape.n, shape.k, bits, run, 1, true};
}

bool wmma_has(MatrixShape shape, MatrixRole role, Type type) {
  const auto one_of = [type](std::initializer_list<Type> types) { return std::ranges::count(types, type) != 0; };
  const bool sums = role == MatrixRole::accumulator;
  if (shape == MatrixShape{16, 16, 16} || shape == MatrixShape{32, 8, 16} || shape == MatrixShape{8, 32, 16}) {
    return sums ? one_of({Type::f16, Type::f32, Type::s32}) : one_of({Type::f16, Type::bf16, Type::s8, Type::u8});
  }
  if (shape == MatrixShape{16, 16, 8}) return type == (sums ? Type::f32 : Type::tf32);
  if (shape == MatrixShape{8, 8, 4}) return type == Type::f64;
  if (shape == MatrixShape{8, 8, 32}) return sums ? type == Type::s32 : one_of({Type::s4, Type::u4});
  return shape == MatrixShape{8, 8, 128} && type == (sums ? Type::s32 : Type::b1);
}

FragmentLayout wmma_layout(MatrixShape shape, MatrixRole role, Type element) {
  if (shape.n <= shape.m) return mma_layout(shape, role, element);
  // The machine computes the wide shape as the transpose of the tall one.
  if (role != MatrixRole::accumulator) role = role == MatrixRole::a ? MatrixRole::b : MatrixRole::a;
  FragmentLayout layout = mma_layout({shape.n, shape.m, shape.k}, role, element);
  layout.lines_are_columns = !layout.lines_are_columns;
  return layout;
}

Record MatrixAccess::record(Space space, Address matrix, std::int32_t pitch) const {
  const auto lines = [pitch](unsigned count) { return std::int64_t{count} * pitch; };
  Record result = pattern;
  result.space = space;
  result.base += matrix + static_cast<Address>(lines(base_lines));
  result.stride = static_cast<std::int32_t>(result.stride + lines(stride_lines));
  result.row_stride = static_cast<std::int32_t>(result.row_stride + lines(row_stride_lines));
  return result;
}

std::optional<MatrixTransfer> matrix_transfer(const Instruction& instruction) {
  const auto has = [&](std::string_view modifier) { return std::ranges::count(instruction.modifiers, modifier) != 0; };
  const std::optional<MatrixShape> shape = matrix_shape(instruction);
  if (instruction.opcode != "wmma" || !shape || !(has("load") || has("store"))) return std::nullopt;
  const MatrixRole role = has("a") ? MatrixRole::a : has("b") ? MatrixRole::b : MatrixRole::accumulator;
  if (!wmma_has(*shape, role, instruction.type())) return std::nullopt;

  MatrixTransfer transfer{wmma_layout(*shape, role, instruction.type())};
  transfer.across = has("col") != transfer.layout.lines_are_columns;
  if (transfer.across && transfer.layout.element_bits < 8) return std::nullopt;
  transfer.accesses =
      machine_accesses(transfer, role != MatrixRole::accumulator && (has("shared") || has("shared::cta")));
  return transfer;
}

TensorType tensor_type(Type input, Type sum) {
  switch (input) {
    case Type::f16:
      return sum == Type::f16 ? TensorType::fp16 : TensorType::fp16_fp32;
    case Type::bf16:
      return TensorType::bf16;
    case Type::tf32:
      return TensorType::tf32;
    case Type::f64:
      return TensorType::fp64;
    case Type::e4m3:
    case Type::e5m2:
      return TensorType::fp8;
    default:
      return TensorType::int8;
  }
}

}  // namespace warpsim::ptx
