// Which lane and register hold each element of a tensor-core operand, and how the machine moves one to and from memory.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "traces/ptx/module.h"
#include "traces/stream/op.h"
#include "traces/stream/record.h"

namespace warpsim::ptx {

// D (m by n) = A (m by k) * B (k by n) + C.
struct MatrixShape {
  unsigned m = 0, n = 0, k = 0;

  bool operator==(const MatrixShape&) const = default;
};

// From a modifier such as "m16n8k16". `k` is 0 for the "m8n8" of ldmatrix.
std::optional<MatrixShape> matrix_shape(const Instruction& instruction);

// The unit that multiplies such factors into such sums.
TensorType tensor_type(Type input, Type sum);

enum class MatrixRole : std::uint8_t { a, b, accumulator };

// A fragment is a sequence of tiles of 8 lines. In each, lane L holds `run` adjacent elements of line L / 4.
struct FragmentLayout {
  struct Place {
    unsigned line = 0, position = 0;
  };

  unsigned lines = 0, length = 0;  // the size of the matrix: how many lines, and the elements in each
  unsigned element_bits = 0;
  unsigned run = 0;
  unsigned stacked = 1;  // tiles that follow each other across lines before the sequence moves along them
  bool lines_are_columns = false;

  [[nodiscard]] constexpr unsigned elements() const { return lines * length / kWarpSize; }  // in each lane
  [[nodiscard]] constexpr unsigned tiles() const { return elements() / run; }
  [[nodiscard]] constexpr unsigned register_bits() const { return element_bits == 64 ? 64 : 32; }
  [[nodiscard]] constexpr unsigned registers() const { return elements() * element_bits / register_bits(); }

  [[nodiscard]] constexpr Place tile_origin(unsigned tile) const {
    const unsigned across = length / (4 * run);
    return {8 * (tile / (stacked * across) * stacked + tile % stacked), tile / stacked % across * 4 * run};
  }
  [[nodiscard]] constexpr Place place(unsigned lane, unsigned element) const {
    const Place origin = tile_origin(element / run);
    return {origin.line + lane / 4, origin.position + lane % 4 * run + element % run};
  }
};

// For mma (all but m8n8k4 with f16) and, with m = 16, for one warp's share of wgmma.
FragmentLayout mma_layout(MatrixShape shape, MatrixRole role, Type element);

inline constexpr unsigned kHalfFactorRegisters = 8;  // of wmma's f16 A and B: those past registers() are repeats
bool wmma_has(MatrixShape shape, MatrixRole role, Type type);
// As sm_80 and later keep them.
FragmentLayout wmma_layout(MatrixShape shape, MatrixRole role, Type element);

// One machine load or store of a wmma.load or wmma.store.
struct MatrixAccess {
  enum class Kind : std::uint8_t {
    plain,                // LDG, LDS, STG, STS; those of one byte are merged into their register by PRMT
    transposed,           // the same, with a MOVM after the load or before the store
    ldmatrix,             // LDSM
    ldmatrix_transposed,  // LDSM.T
  };

  Kind kind = Kind::plain;
  unsigned bytes = 0;                          // per lane, as in its record
  unsigned first_register = 0, registers = 0;  // of the instruction's vector operand
  Record pattern;                              // `base`, `stride` and `row_stride` count bytes along a line in memory
  unsigned base_lines = 0, stride_lines = 0, row_stride_lines = 0;  // and these add whole lines to them

  // `pitch` is the distance between the matrix's lines in bytes.
  [[nodiscard]] Record record(Space space, Address matrix, std::int32_t pitch) const;
};

// What a wmma.load or wmma.store moves.
struct MatrixTransfer {
  FragmentLayout layout;
  bool across = false;  // memory keeps the fragment's lines apart: elements of a run are a pitch from each other
  std::vector<MatrixAccess> accesses;  // in the order of the instruction's records

  // The stride, in elements, of an instruction that gives none.
  [[nodiscard]] unsigned default_stride() const { return across ? layout.lines : layout.length; }
};

// Nothing if the instruction is not a wmma.load or wmma.store of a shape and type that exist.
std::optional<MatrixTransfer> matrix_transfer(const Instruction& instruction);

}  // namespace warpsim::ptx
