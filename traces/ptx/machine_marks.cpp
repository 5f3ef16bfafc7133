#include "traces/ptx/machine_marks.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "traces/base/error.h"
#include "traces/base/lines.h"
#include "traces/base/number.h"
#include "traces/ptx/program.h"
#include "traces/stream/kernel_name.h"

namespace warpsim::ptx {
namespace {

constexpr std::string_view kMarkStart = "//@ ", kMarkSeparator = " | ";

// Gives each number of a mark to `exchange` with its limit, in their order, and keeps what that returns.
template <typename Exchange>
void exchange_numbers(Op& op, const Exchange& exchange) {
  constexpr std::uint32_t kLastReg = general_reg(255), kMostAmount = 1 << 24;
  const auto field = [&]<typename T>(T& value, std::uint32_t most) { value = static_cast<T>(exchange(value, most)); };
  field(op.pc, 1U << 30);
  field(op.detail, last_detail_of(op.kind));
  field(op.amount, kMostAmount);
  field(op.offset, kMostAmount);
  field(op.guard, kLastReg);
  field(op.result, kLastReg);
  field(op.result_width, 255);
  field(op.second_result, kLastReg);
  for (Reg& source : op.sources) field(source, kLastReg);
  for (std::uint8_t& width : op.extra_width) field(width, 255);
  field(op.reused, 15);
  field(op.yields, 1);
  Control& control = op.control;
  control.stall = exchange(control.stall, 15) & 15;
  control.result = exchange(control.result, Control::kNoScoreboard) & 7;
  control.operands = exchange(control.operands, Control::kNoScoreboard) & 7;
  field(control.waits, 63);
  control.commits = exchange(control.commits, 1) != 0;
  control.counted = exchange(control.counted, 1) != 0;
}

std::string_view take_until(std::string_view& text, std::string_view separator) {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(first.size() + separator.size(), text.size()));
  return first;
}

class MarkReader {
 public:
  MarkReader(Module& module, Function& kernel) : module_(module), kernel_(kernel) {
    module.listing = fmt::format("// {}, sm_{}\n", demangled(kernel.name), module.target);
    kernel.machine = std::make_shared<MachineKernel>();
  }

  void read() {
    std::string_view mark;
    for (std::string_view rest = module_.text; !rest.empty();) {
      const std::string_view line = take_line(rest);
      ++line_;
      if (!line.starts_with(kMarkStart) && !rest.empty()) continue;
      add(mark, take_instructions(rest.empty() ? ~std::uint32_t{0} : line_));
      mark = line.substr(std::min(kMarkStart.size(), line.size()));
    }
  }

 private:
  std::span<Instruction> take_instructions(std::uint32_t end_line) {
    const std::size_t first = taken_;
    while (taken_ < kernel_.instructions.size() && kernel_.instructions[taken_].line < end_line) ++taken_;
    return std::span(kernel_.instructions).subspan(first, taken_ - first);
  }

  // What comes before the first mark, and the functions of the driver, are no instructions of the machine.
  void add(std::string_view mark, std::span<Instruction> instructions) {
    const std::string_view numbers = take_until(mark, kMarkSeparator), text = take_until(mark, kMarkSeparator);
    const auto listing_line = static_cast<std::uint32_t>(kernel_.machine->instructions.size() + kFirstListingLine);
    for (Instruction& instruction : instructions) {
      instruction.helper = true;
      instruction.line = text.empty() ? 1 : listing_line;
      if (!text.empty()) instruction.text = text;
      if (!mark.empty()) kernel_.machine->refusals[index_of(instruction)] = mark;
    }
    if (text.empty()) return;
    Instruction& anchor = anchor_among(instructions);
    anchor.helper = false;
    std::string_view words = text;
    if (words.starts_with('@')) take_until(words, " ");
    const Op op = read_op(numbers, record_count(anchor));
    kernel_.machine->instructions.push_back({op, std::string(take_until(words, " ")), index_of(anchor)});
    fmt::format_to(std::back_inserter(module_.listing), "/*{:04x}*/  {} ;\n", op.pc, text);
  }

  // The one with the records, or else the branch, or else the last that does the instruction's own work.
  Instruction& anchor_among(std::span<Instruction> instructions) const {
    if (instructions.empty()) fail("no PTX follows the mark before this");
    const auto anchor = std::ranges::find_if(instructions, [](const auto& one) { return record_count(one) != 0; });
    if (anchor != instructions.end()) return *anchor;
    const auto is_last = [&](const Instruction& one) {
      return !one.has("split") && one.opcode != "trap" && one.opcode != "ret";
    };
    const auto last = std::find_if(instructions.rbegin(), instructions.rend(), is_last);
    return last == instructions.rend() ? instructions.front() : *last;
  }

  [[nodiscard]] Op read_op(std::string_view words, unsigned records) const {
    const std::optional<OpClass> kind = op_class_named(take_until(words, " "));
    if (!kind || *kind == OpClass::added) fail("the mark before this names no op class");
    Op op{.kind = kind.value_or(OpClass::nop), .control = {.given = true}};
    exchange_numbers(op, [&](std::uint32_t /*old*/, std::uint32_t most) {
      const std::uint32_t number = number_from<std::uint32_t>(take_until(words, " ")).value_or(most + 1);
      if (number > most) fail("the mark before this has a wrong number");
      return number;
    });
    // An op that needs fewer records than its PTX has takes the last.
    const RecordRange needed = records_of(op.kind);
    if (records < needed.least) fail(fmt::format("the PTX before this is not that of a {}", name_of(op.kind)));
    if (records != 0 && needed.most != 0)
      op.record = static_cast<std::uint16_t>(records - std::min(records, needed.most));
    return op;
  }

  [[nodiscard]] std::uint32_t index_of(const Instruction& instruction) const {
    return static_cast<std::uint32_t>(&instruction - kernel_.instructions.data());
  }
  [[noreturn]] void fail(std::string_view why) const {
    throw InputError(fmt::format("{}:{}: the machine code is damaged: {}", module_.name, line_, why));
  }

  Module& module_;
  Function& kernel_;
  std::uint32_t line_ = 0;
  std::size_t taken_ = 0;
};

}  // namespace

std::string mark_of(const Op& op, std::string_view instruction, std::string_view refusal) {
  std::string mark = fmt::format("{}{}", kMarkStart, name_of(op.kind));
  Op copy = op;
  exchange_numbers(copy, [&](std::uint32_t number, std::uint32_t /*most*/) {
    mark.append(" ").append(fmt::format_int(number).c_str());
    return number;
  });
  return fmt::format("{0}{1}{2}{1}{3}\n", mark, kMarkSeparator, instruction, refusal);
}

void read_machine_marks(Module& module) {
  if (std::ranges::count_if(module.functions, &Function::has_body) != 1 || !module.functions.back().is_kernel)
    throw InputError(fmt::format("{}: the machine code is damaged: it must be one kernel", module.name));
  if (module.functions.back().error.empty()) MarkReader(module, module.functions.back()).read();
}

}  // namespace warpsim::ptx
