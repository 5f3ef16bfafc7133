// Decodes one function into the kernel's operations and stretches.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "traces/exec/decode/fusion.h"
#include "traces/exec/decode/kernel_code.h"
#include "traces/exec/decode/liveness.h"
#include "traces/exec/decode/loops.h"
#include "traces/exec/decode/row_pool.h"
#include "traces/exec/decode/variable_layout.h"
#include "traces/ptx/machine_code.h"

namespace warpsim::exec {

class Decoder;
class TrailWriter;

// What the functions of a kernel share while they are decoded.
struct KernelScope {
  const LoadedModule& module;
  const ptx::Program& program;
  KernelCode& code;
  RowPool& rows;
  const VariableLayout& variables;
  std::shared_ptr<TrailWriter> trail;  // if a warp is followed
};

class FunctionScope {
 public:
  FunctionScope(const KernelScope& kernel, std::uint32_t function);

  [[nodiscard]] const std::array<std::uint32_t, kWidthCount>& rows_needed() const { return packing_.rows; }
  // `first_rows` says where the program's registers of each width start.
  void decode(const std::array<Slot, kWidthCount>& first_rows);

  // The rest is for decoders, and concerns the instruction being decoded.
  [[nodiscard]] const KernelScope& kernel() const { return kernel_; }
  [[nodiscard]] const ptx::Function& function() const { return function_; }
  [[nodiscard]] const ptx::Segment& segment() const { return kernel_.program.segments[segment_]; }
  [[nodiscard]] Row row_of(std::uint32_t reg) const;
  [[nodiscard]] std::optional<Location> locate(std::string_view name) const;
  // Only in a segment that calls or awaits.
  [[nodiscard]] const std::vector<std::uint32_t>& live_after_segment() { return packing_.live_after[segment_]; }

  // Helper operations, under the instruction's guard. A decoder's own operation may have no handler.
  void before(const Operation& helper) { before_.push_back(helper); }
  void after(const Operation& helper) { after_.push_back(helper); }
  void gather(Gather whom) { gather_ = whom; }
  // The warp may have to wait after the operation, and before the helpers that follow it.
  void pause() { pauses_ = true; }
  // Ends the segment for the lanes that pass the guard.
  void leave(Exit exit, std::uint32_t target = kNoStretch, Slot selector = {});

 private:
  void find_fixed_values();
  [[nodiscard]] bool only_sets_fixed_values(const ptx::Instruction& instruction) const;
  void decode_segment();
  void close_loop(const IdleRegisters& idle);
  void decode_instruction(const ptx::Instruction& instruction);
  Operation decode_or_refuse_later(Decoder& decoder);
  void emit(Operation operation, unsigned records);
  void continue_in_new_stretch();
  [[nodiscard]] Stretch& stretch() const { return kernel_.code.stretches[stretch_]; }

  const KernelScope& kernel_;
  std::uint32_t index_;
  const ptx::Function& function_;
  Fusion fusion_;
  std::vector<std::optional<Slot>> fixed_;  // registers that only ever hold a constant or a special register
  RegisterPacking packing_;
  std::array<Slot, kWidthCount> first_rows_{};

  std::uint32_t segment_ = 0, stretch_ = 0;
  Slot guard_;
  std::vector<Operation> before_, after_;
  Gather gather_ = Gather::none;
  bool pauses_ = false;
  Stretch closing_;  // the segment's exit
};

}  // namespace warpsim::exec
