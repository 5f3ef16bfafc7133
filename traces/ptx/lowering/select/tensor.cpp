// Tensor-core instructions, and the loads and stores of their fragments.
#include <algorithm>

#include "traces/ptx/lowering/opcodes.h"
#include "traces/ptx/lowering/select/accesses.h"
#include "traces/ptx/matrix_layout.h"

namespace warpsim::ptx::lowering {
namespace {

Words slice(const Words& words, std::size_t first, std::size_t count) {
  Words part;
  for (std::size_t index = first; index < first + count; ++index) part.push_back(words[index % words.size()]);
  return joined(part);
}

// The registers of a fragment.
Words fragment(Selector& s, std::size_t operand) {
  const std::size_t elements = s.operand(operand).elements.size();
  return s.words(operand, s.words_in(s.operand(operand)) > elements || s.type() == Type::f64 ? Type::b64 : Type::b32);
}

// A wmma.mma on halves names only its accumulators' types.
Type input_type(const Selector& s) { return s.in().types.size() > 2 ? s.type(1) : Type::f16; }

// What one machine instruction covers.
struct Tile {
  std::string opcode;
  unsigned depth = 0;      // along k
  unsigned sum_words = 0;  // registers of the accumulator
};

Tile native_tile(const Selector& s, const MatrixShape& shape) {
  const Type input = input_type(s);
  const bool is_wmma = s.in().opcode == "wmma";
  const unsigned sum_words = s.type() == Type::f16 ? 2 : 4;
  const std::string sum = "." + upper_case(name_of(s.type()));
  const std::string size = std::to_string(shape.m) + "x" + std::to_string(shape.n) + "x" + std::to_string(shape.k);
  if (input == Type::f64) return {"DMMA." + size, shape.k, shape.m / 2};
  if (input == Type::tf32) return {is_wmma ? "HMMA.1684.F32.TF32" : "HMMA.1688.F32.TF32", is_wmma ? 4U : 8U, 4};
  if (!is_float(input)) return {shape.k == 16 ? "IMMA.16816.S8.S8" : "IMMA.16832.S8.S8", shape.k, 4};
  if (s.architecture() < 75 || shape.k == 4) return {"HMMA.884" + sum, 4, 2};
  if (s.architecture() < 80 || shape.k == 8) return {"HMMA.1688" + sum, 8, sum_words};
  return {"HMMA.16816" + sum + (input == Type::bf16 ? ".BF16" : ""), 16, sum_words};
}

// The words of a fragment that differ: PTX repeats those of halves.
Words distinct_words(Words words, unsigned elements, Type type) {
  words.resize(std::clamp<std::size_t>(elements * bits_of(type) / (32 * kWarpSize), 1, words.size()));
  return words;
}

void select_mma(Selector& s) {
  const MatrixShape shape = matrix_shape(s.in()).value_or(MatrixShape{16, 8, 16});
  const Tile tile = native_tile(s, shape);
  const Words a = distinct_words(fragment(s, 1), shape.m * shape.k, input_type(s));
  const Words b = distinct_words(fragment(s, 2), shape.n * shape.k, input_type(s));
  const Words c = fragment(s, 3);
  Words sums = slice(c, 0, std::max(1U, s.words_in(s.operand(0))));
  const std::size_t width = std::clamp<std::size_t>(tile.sum_words, 1, sums.size());
  const std::size_t tiles = sums.size() / width;
  const std::size_t steps = std::clamp(shape.k / std::max(1U, tile.depth), 1U, 16U);
  const std::size_t rows = std::clamp<std::size_t>(shape.m / 16, 1, tiles);
  const std::size_t a_words = std::max<std::size_t>(1, a.size() / (rows * steps));
  const std::size_t b_words = std::max<std::size_t>(1, b.size() / (tiles / rows * steps));
  const unsigned quads = shape.k == 4 && input_type(s) == Type::f16 ? 4 : 1;  // m8n8k4 does four products at once
  for (std::size_t step = 0; step < steps; ++step) {
    for (std::size_t index = 0; index < tiles; ++index) {
      const Words sources = slice(a, (index % rows * steps + step) * a_words, a_words) +
                            slice(b, (index / rows * steps + step) * b_words, b_words) +
                            slice(sums, index * width, width);
      Instr& product = s.emit(Effect::lanes, tile.opcode, sources, static_cast<unsigned>(width));
      product.amount = quads * shape.m * shape.n * shape.k / static_cast<unsigned>(tiles * steps);
      product.detail = static_cast<std::uint8_t>(tensor_type(input_type(s), s.type()));
      for (unsigned word = 0; word < width; ++word) sums[index * width + word] = product.result(word);
    }
  }
  s.result(sums);
}

// Each lane's address in a matrix: its line times the stride, plus its place in the line.
class FragmentAddresses {
 public:
  FragmentAddresses(Selector& s, std::size_t address)
      : s_(s), location_(s.locate(address, s.in().space(), 0)), stride_(s.word(2)) {
    const Source lane = s.system_register("%laneid");
    const Source line = s.shift_right(lane, Source::immediate(2), false);
    const Source place = s.logic(kFirstInput & kSecondInput, {lane, Source::immediate(3)});
    const Source element = s.multiply(line, stride_, place);
    if (location_.base.size() == 1) {
      location_.base = {encoded(s.add(location_.base[0], s.shift_left(element, Source::immediate(2))))};
    } else {
      const Words offset = {s.shift_left(element, Source::immediate(2)),
                            s.shift_right(element, Source::immediate(30), false)};
      location_.base = joined(s.add_wide({location_.base[0].bare(), location_.base[1].bare()}, offset));
    }
  }

  Location of(const MatrixAccess& access) {
    Location location = location_;
    location.access.bytes = access.bytes;
    location.access.offset += static_cast<std::int64_t>(access.pattern.base);
    if (access.base_lines == 0) return location;
    const Source lines = Source::immediate(2 * access.base_lines);
    location.base = location.base.size() == 1 ? Words{encoded(s_.multiply(stride_, lines, location.base[0].bare()))}
                                              : joined(s_.multiply_wide(stride_, lines, location.base, false));
    return location;
  }

 private:
  Selector& s_;
  Location location_;
  Source stride_;
};

std::string matrix_opcode(std::string_view stem, bool transposed, std::size_t matrices) {
  return std::string(stem) + (transposed ? ".16.MT88" : ".16.M88") +
         (matrices > 1 ? "." + std::to_string(matrices) : "");
}

Source transpose(Selector& s, Source word) { return s.emit(Effect::lanes, "MOVM.16.MT88", {word}, 1).result(); }

void select_fragment_load(Selector& s, const MatrixTransfer& transfer) {
  using Kind = MatrixAccess::Kind;
  const unsigned scale = transfer.layout.register_bits() / 32;
  FragmentAddresses addresses(s, 1);
  Words words(std::size_t{transfer.layout.registers()} * scale);
  for (const MatrixAccess& access : transfer.accesses) {
    const bool by_matrix = access.kind == Kind::ldmatrix || access.kind == Kind::ldmatrix_transposed;
    const std::string opcode = by_matrix ? matrix_opcode("LDSM", access.kind != Kind::ldmatrix, access.registers)
                                         : access_opcode("LD", s.in().space(), access.bytes);
    const Instr& load = s.access(Effect::load, opcode, addresses.of(access), {}, access.registers * scale);
    for (unsigned word = 0; word < load.results.size(); ++word) {
      Source& target = words[(access.first_register * scale + word) % words.size()];
      const Source loaded = access.kind == Kind::transposed ? transpose(s, load.result(word)) : load.result(word);
      target = target.exists() ? s.op("PRMT", {target, Source::immediate(1), loaded}) : loaded;
    }
  }
  s.result(slice(words, 0, s.words_in(s.operand(0))));
}

void select_fragment_store(Selector& s, const MatrixTransfer& transfer) {
  const unsigned scale = transfer.layout.register_bits() / 32;
  FragmentAddresses addresses(s, 0);
  const Words words = fragment(s, 1);
  for (const MatrixAccess& access : transfer.accesses) {
    Words data = slice(words, std::size_t{access.first_register} * scale, std::size_t{access.registers} * scale);
    for (Source& word : data) word = access.kind == MatrixAccess::Kind::transposed ? transpose(s, word.bare()) : word;
    s.access(Effect::store, access_opcode("ST", s.in().space(), access.bytes), addresses.of(access), data, 0);
  }
}

void select_wmma(Selector& s) {
  const std::optional<MatrixTransfer> transfer = matrix_transfer(s.in());
  if (!transfer) return select_mma(s);
  (s.has("load") ? select_fragment_load : select_fragment_store)(s, *transfer);
}

void select_group_product(Selector& s) {
  const MatrixShape shape = matrix_shape(s.in()).value_or(MatrixShape{64, 8, 16});
  const bool a_in_registers = s.operand(1).kind == Operand::Kind::vector;
  Words sources = a_in_registers ? joined(fragment(s, 1)) : Words{};
  for (std::size_t descriptor = a_in_registers ? 2 : 1; descriptor <= 2; ++descriptor) {
    for (const Source& word : s.words(descriptor, Type::b64)) {
      sources.push_back(s.emit(Effect::lanes, "R2UR", {word}, 1).result());  // they must lie side by side, each time
    }
  }
  const Words sums = s.words(0, Type::b32);
  const std::string opcode = std::string(is_float(s.type()) ? "HGMMA.64x" : "IGMMA.64x") + std::to_string(shape.n) +
                             "x" + std::to_string(shape.k) + "." + upper_case(name_of(s.type()));
  Instr& product = s.emit(Effect::fence, opcode, sources, static_cast<unsigned>(sums.size()));
  product.kept = sums;
  product.amount = 16 * shape.n * shape.k;
  product.detail = static_cast<std::uint8_t>(tensor_type(s.type(1), s.type()));
  // The four warps share one read of B.
  product.offset = (shape.n / 4 + (a_in_registers ? 0 : 16)) * shape.k * bits_of(s.type(1)) / 8;
  s.result(product.result_words());
}

void select_wgmma(Selector& s) {
  if (s.has("mma_async")) return select_group_product(s);
  Instr& instr = s.emit(Effect::wall, s.has("wait_group") ? "WARPGROUP.DEPBAR.LE" : "WARPGROUP.ARRIVE");
  if (s.has("fence")) {  // the products after it start only when all four warps have come
    instr.kind = OpClass::barrier;
    instr.detail = kWarpgroupBarrier;
    return;
  }
  instr.kind = s.has("wait_group") ? OpClass::wait_group : OpClass::commit_group;
  if (instr.kind == OpClass::commit_group) instr.opcode = "WARPGROUP.COMMIT";
  instr.detail = static_cast<std::uint8_t>(AsyncQueue::tensor);
  instr.amount = static_cast<std::uint32_t>(s.operand(0).value);
}

}  // namespace

void add_tensor_rules(Rules& rules) {
  rules["mma"] = select_mma;
  rules["wmma"] = select_wmma;
  rules["wgmma"] = select_wgmma;
  rules["movmatrix"] = [](Selector& s) { s.result(transpose(s, s.word(1))); };
  rules["ldmatrix"] = [](Selector& s) {
    const unsigned matrices = std::max(1U, s.words_in(s.operand(0)));
    const Location rows = s.locate(1, StateSpace::shared, 16);
    s.result(
        s.access(Effect::load, matrix_opcode("LDSM", s.has("trans"), matrices), rows, {}, matrices).result_words());
  };
  rules["stmatrix"] = [](Selector& s) {
    const Words data = s.words(1, Type::b32);
    s.access(Effect::store, matrix_opcode("STSM", s.has("trans"), data.size()), s.locate(0, StateSpace::shared, 16),
             data, 0);
  };
}

}  // namespace warpsim::ptx::lowering
