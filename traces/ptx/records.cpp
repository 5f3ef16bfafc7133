// How many records each instruction leaves in a warp's stream.
#include "traces/ptx/matrix_layout.h"
#include "traces/ptx/program.h"

namespace warpsim::ptx {
namespace {

bool names_a_parameter(const Instruction& access) {
  if (access.space() != StateSpace::param) return false;
  for (const Operand& operand : access.operands) {
    if (operand.kind == Operand::Kind::address && !operand.elements.empty()) {
      return operand.elements.front().kind == Operand::Kind::symbol;
    }
  }
  return false;
}

unsigned copy_records(const Instruction& copy) {
  if (copy.has("commit_group") || copy.has("wait_group") || copy.has("wait_all")) return 0;
  if (copy.has("mbarrier")) return 1;  // cp.async.mbarrier.arrive
  return copy.space() == StateSpace::global ? 1 : 2;
}

}  // namespace

bool is_prefetch(const Instruction& instruction) {
  if (instruction.opcode == "cp") return instruction.has("prefetch");
  const StateSpace space = instruction.space();
  return instruction.opcode == "prefetch" && !instruction.has("tensormap") && space != StateSpace::constant &&
         space != StateSpace::param;
}

unsigned record_count(const Instruction& instruction) {
  const std::string_view opcode = instruction.opcode;
  if (opcode == "ld" || opcode == "ldu" || opcode == "st" || opcode == "atom" || opcode == "red") {
    if (instruction.has("async")) return 2;  // the access, then the signal
    return names_a_parameter(instruction) ? 0 : 1;
  }
  if (is_prefetch(instruction)) return 1;
  if (opcode == "cp") return copy_records(instruction);
  if (opcode == "bar" || opcode == "barrier") return instruction.has("warp") || instruction.has("wait") ? 0 : 1;
  if (opcode == "mbarrier") return instruction.has("pending_count") ? 0 : 1;
  if (opcode == "wmma") {
    const std::optional<MatrixTransfer> transfer = matrix_transfer(instruction);
    return transfer ? static_cast<unsigned>(transfer->accesses.size()) : 0;
  }
  const bool has_one = opcode == "ldmatrix" || opcode == "stmatrix" || opcode == "tex" || opcode == "tld4" ||
                       opcode == "suld" || opcode == "sust" || opcode == "sured" || opcode == "match" ||
                       opcode == "nanosleep";
  return has_one ? 1 : 0;
}

}  // namespace warpsim::ptx
