// A parsed PTX module. Instructions keep their spelling: meaning is given by the executor and by lowering.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "traces/stream/basics.h"

namespace warpsim::ptx {

// clang-format off
enum class Type : std::uint8_t {
  none, pred, b1, b8, b16, b32, b64, b128, u2, u4, u8, u16, u32, u64, s2, s4, s8, s16, s32, s64, u16x2, s16x2,
  f16, f16x2, bf16, bf16x2, tf32, f32, f64, e4m3, e5m2, e4m3x2, e5m2x2,
};
// clang-format on

unsigned bits_of(Type type);  // of a whole packed value; 1 for pred
bool is_signed(Type type);    // a signed integer
bool is_float(Type type);
std::string_view name_of(Type type);  // without the dot
std::optional<Type> type_named(std::string_view name);

struct MachineKernel;
class MachineModule;

enum class StateSpace : std::uint8_t { generic, global, shared, shared_cluster, local, constant, param };

// A variable or parameter. Names are unique within their scope: the parser renames those of nested blocks.
struct Variable {
  // An address within the initial value: 8 bytes at `offset` (or, for the mask() form, the one byte `byte` of it).
  struct Pointer {
    std::uint64_t offset = 0;
    std::string symbol;  // a variable or function
    std::int64_t addend = 0;
    bool generic = false;
    std::optional<unsigned> byte;
  };

  std::string name;
  StateSpace space = StateSpace::global;
  Type type = Type::b8;
  std::uint64_t bytes = 0;  // 0 for an unsized extern array
  std::uint32_t alignment = 1;
  bool is_extern = false;
  bool is_managed = false;
  std::vector<std::uint8_t> initial;  // may be shorter than `bytes`; the rest is zero
  std::vector<Pointer> pointers;
  std::uint32_t line = 0;
};

struct Register {
  std::string name;
  Type type = Type::b32;
};

struct Operand {
  enum class Kind : std::uint8_t {
    reg,      // `index` into Function::registers; `negated` for !p
    integer,  // `value`
    real32,   // `value` holds the bits of a 0f literal
    real64,   // `value` holds the bits of a 0d or decimal literal
    special,  // `name`, such as "%tid.x"
    symbol,   // the variable, parameter, function or prototype `name`, plus `value`
    label,    // `index` of the instruction that follows the label
    address,  // [elements[0] + value]: a reg or symbol, or nothing; tensor and texture forms have more elements
    vector,   // {elements...}, also a call's (lists) and the labels of brx.idx
    pair,     // elements[0]|elements[1]
    sink,     // _
  };

  Kind kind = Kind::sink;
  bool negated = false;
  std::uint32_t index = 0;
  std::int64_t value = 0;
  std::string name;
  std::vector<Operand> elements;
};

struct SourceLocation {
  std::uint32_t file = 0;  // key of Module::files
  std::uint32_t line = 0;  // 0 if unknown
};

// A call always has three operands: the vector of results, the callee (symbol or reg), the vector of arguments.
struct Instruction {
  std::string opcode;                  // up to the first dot: "ld"
  std::vector<std::string> modifiers;  // the other parts that are not types, in order: "global", "L1::evict_last"
  std::vector<Type> types;             // in order
  std::vector<Operand> operands;
  std::optional<Operand> guard;
  std::string text;  // as written, for messages and reports
  std::uint32_t line = 0;
  SourceLocation source;
  bool no_unroll = false;  // follows .pragma "nounroll"
  bool helper = false;     // one of several that a machine instruction was translated to, and not its anchor

  [[nodiscard]] bool has(std::string_view modifier) const;
  [[nodiscard]] Type type() const { return types.empty() ? Type::none : types.front(); }
  [[nodiscard]] StateSpace space() const;        // the first one named, else generic
  [[nodiscard]] unsigned vector_length() const;  // from .v2, .v4 or .v8, else 1
};

// Registers that an instruction reads (guard and addresses included) and writes, as indices into Function::registers.
struct RegisterUse {
  std::vector<std::uint32_t> reads, writes;
};
RegisterUse register_use(const Instruction& instruction);

struct Function {
  std::string name;
  bool is_kernel = false;
  bool has_body = false;
  std::vector<Variable> results, parameters;  // .reg parameters are rewritten to .param
  std::vector<Variable> variables;            // shared, local, and the .param variables of calls
  std::vector<Register> registers;            // only those used; .v2 and .v4 registers are split
  std::vector<Instruction> instructions;      // the last one never falls through
  std::optional<Dim3> max_threads, required_threads, required_cluster;
  std::optional<std::uint32_t> min_blocks_per_sm, max_registers, max_cluster_blocks;
  bool needs_cluster = false;         // .explicitcluster: it cannot be launched without a cluster size
  bool grid_counts_clusters = false;  // .blocksareclusters
  std::uint32_t line = 0;
  std::string error;  // why its body could not be read, with file and line; stops only the kernels that reach it
  std::shared_ptr<MachineKernel> machine;  // if it was translated from machine code
};

// The assembler's options for global accesses: "cg" or the like, or "" if not given.
struct CacheOperators {
  std::string fallback, forced;
};

struct Module {
  std::string name;              // a path or a description, for messages
  std::string text;              // recordings and reports embed it
  std::string listing;           // if `text` is translated machine code, what people are shown in its place
  unsigned target = 0;           // 90 for sm_90 and sm_90a
  bool debug = false;            // built with -G, so the assembler does not optimise
  CacheOperators loads, stores;  // from `.pragma "warpsim -dlcm=cg";` outside functions
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::map<std::string, std::size_t, std::less<>> function_places;  // in `functions`, by name
  std::map<std::uint32_t, std::string> files;
  std::shared_ptr<const MachineModule> machine;  // for a cubin: its kernels here have no instructions yet

  [[nodiscard]] const std::string& shown_text() const { return listing.empty() ? text : listing; }
  [[nodiscard]] const Function* find_function(std::string_view function) const;
};

// Throws InputError with file and line.
Module parse_module(std::string text, std::string name);

}  // namespace warpsim::ptx
