#include "traces/formats/script/instruction_parser.h"

#include <fmt/core.h>

#include <algorithm>

#include "traces/formats/script/opcodes.h"

namespace warpsim::formats {
namespace {

constexpr std::uint64_t kBarriers = 16;
constexpr std::uint64_t kMaxBarrierThreads = 1024;
constexpr std::uint64_t kMaxCount = 1'000'000;

class InstructionParser {
 public:
  InstructionParser(Cursor& cursor, ExpressionParser& expressions, RegisterNames& registers)
      : cursor_(cursor), expressions_(expressions), registers_(registers) {}

  ParsedInstruction parse() && {
    const std::size_t start = cursor_.position();
    Site& site = result_.listed.site;
    site.line = cursor_.line();
    const Reg guard = parse_guard();
    opcode_position_ = cursor_.position();
    site.opcode = lower_case(cursor_.word());
    if (site.opcode.empty()) cursor_.fail("expected an instruction, such as add.s32 %r1, %r2, %r3");
    try {
      meaning_ = meaning_of(site.opcode);
    } catch (const std::invalid_argument& error) {
      cursor_.fail_at(opcode_position_, error.what());
    }
    meaning_.op.guard = guard;
    parse_operands();
    if (!at_statement_end(cursor_)) cursor_.fail("expected ',' or the end of the instruction");
    site.text = cursor_.since(start);
    result_.listed.op = meaning_.op;
    result_.listed.records = static_cast<std::uint32_t>(result_.records.size());
    return std::move(result_);
  }

 private:
  Reg parse_guard() {
    Reg guard = kNoReg;
    while (cursor_.accept("@")) {
      const std::size_t start = cursor_.position();
      const bool negated = cursor_.accept("!");
      if (cursor_.peek() == '%') {
        guard = registers_.parse().first;
        continue;
      }
      if (!result_.guard.empty()) cursor_.fail("an instruction takes one mask; join conditions with &&");
      result_.guard_is_mask = cursor_.peek() >= '0' && cursor_.peek() <= '9';
      if (negated && result_.guard_is_mask) cursor_.fail_at(start, "write the mask of the lanes that do run");
      cursor_.move_to(start);
      result_.guard = expressions_.parse_operand();
    }
    return guard;
  }

  void parse_operands() {
    switch (meaning_.operands) {
      case Operands::label:
        cursor_.word();
        return;
      case Operands::count:
        return parse_count();
      case Operands::barrier:
        return parse_barrier();
      case Operands::result_first:
        parse_result();
        if (cursor_.accept(",")) parse_sources();
        break;
      case Operands::sources:
        if (!at_statement_end(cursor_)) parse_sources();
        break;
    }
    if (at_statement_end(cursor_)) finish_addresses();
  }

  void parse_count() {
    const std::uint64_t count = expressions_.parse_constant("this count", 0, kMaxCount);
    if (meaning_.op.kind == OpClass::sleep) {
      result_.records.push_back({Record::value(count), {}});
    } else {
      meaning_.op.amount = static_cast<std::uint32_t>(count);
    }
  }

  void parse_barrier() {
    const auto id = at_statement_end(cursor_) ? 0 : expressions_.parse_constant("the barrier", 0, kBarriers - 1);
    std::uint64_t threads = 0;
    if (cursor_.accept(",")) {
      const std::size_t start = cursor_.position();
      threads = expressions_.parse_constant("the number of threads", kWarpSize, kMaxBarrierThreads);
      if (threads % kWarpSize != 0) cursor_.fail_at(start, "a barrier waits for a multiple of 32 threads");
    }
    result_.records.push_back(
        {Record::barrier(static_cast<unsigned>(id), static_cast<std::int32_t>(threads), true), {}});
  }

  void parse_result() {
    if (cursor_.accept_word("_")) return;
    const RegisterSpan result = registers_.parse();
    meaning_.op.result = result.first;
    meaning_.op.result_width = static_cast<std::uint8_t>(result.width);
    if (cursor_.accept("|")) meaning_.op.second_result = registers_.parse().first;
  }

  void parse_sources() {
    do {
      cursor_.skip_line_ends();
      parse_source();
    } while (cursor_.accept(","));
  }

  void parse_source() {
    if (cursor_.peek() == '[') return parse_address();
    if (!cursor_.accept("-")) cursor_.accept("!");
    const std::size_t start = cursor_.position();
    if (cursor_.peek() == '{' || cursor_.peek() == '%') {
      if (!parse_special_register()) parse_source_register();
      return;
    }
    if (cursor_.peek() < '0' || cursor_.peek() > '9') cursor_.fail("expected a register, such as %r1, or a number");
    if (meaning_.op.kind == OpClass::async_copy && meaning_.bytes == 0) {
      meaning_.bytes = static_cast<unsigned>(expressions_.parse_constant("the size of the copy", 4, 16));
      if (!std::has_single_bit(meaning_.bytes)) cursor_.fail_at(start, "a lane copies 4, 8 or 16 bytes");
    } else if (lower_case(cursor_.word()).ends_with('e') && (cursor_.accept("-") || cursor_.accept("+"))) {
      cursor_.word();  // the exponent of an immediate, whose value does not affect time
    }
  }

  bool parse_special_register() {
    const std::size_t start = cursor_.position();
    const std::string name = cursor_.accept("%") ? lower_case(cursor_.word()) : "";
    if (!is_special_register(name) || !result_.listed.site.opcode.starts_with("mov")) {
      cursor_.move_to(start);
      return false;
    }
    meaning_.op.kind = name.starts_with("clock") ? OpClass::clock : OpClass::system_register;
    return true;
  }

  void parse_source_register() {
    Op& op = meaning_.op;
    if (sources_ == op.sources.size()) cursor_.fail("an instruction reads at most four registers or vectors");
    const RegisterSpan source = registers_.parse();
    op.sources[sources_] = source.first;
    op.extra_width[sources_++] = static_cast<std::uint8_t>(source.width - 1);
  }

  void parse_address() {
    if (result_.records.size() == meaning_.addresses) cursor_.fail("this instruction takes no further address");
    cursor_.expect("[");
    const std::size_t sources_before = sources_;
    Expression address = expressions_.parse([this] { parse_source_register(); });
    if (address.terms.size() == 1 && sources_ > sources_before) {
      cursor_.fail_at(address.position,
                      "registers hold no values in a trace, so add the address itself, as in "
                      "[%rd1 + 4 * lane]; the register only makes the access wait for it");
    }
    cursor_.expect("]");
    result_.records.push_back({{}, std::move(address)});
  }

  void finish_addresses() {
    std::vector<RecordRecipe>& records = result_.records;
    const bool copy = meaning_.op.kind == OpClass::async_copy;
    if (records.size() != meaning_.addresses || (copy && meaning_.bytes == 0)) {
      cursor_.fail(copy ? "expected [shared address], [global address], bytes"
                        : "expected an address, such as [4 * lane]");
    }
    for (RecordRecipe& record : records) {
      record.form = Record::strided(meaning_.space, meaning_.bytes, meaning_.address_lanes, 0, 0);
    }
    if (copy) {
      records.front().form.space = Space::shared;
      std::ranges::reverse(records);
    }
  }

  Cursor& cursor_;
  ExpressionParser& expressions_;
  RegisterNames& registers_;
  ParsedInstruction result_;
  OpcodeMeaning meaning_;
  std::size_t opcode_position_ = 0;
  std::size_t sources_ = 0;
};

}  // namespace

ParsedInstruction parse_instruction(Cursor& cursor, ExpressionParser& expressions, RegisterNames& registers) {
  return InstructionParser(cursor, expressions, registers).parse();
}

bool at_statement_end(Cursor& cursor) { return cursor.peek() == '\n' || cursor.peek() == ';' || cursor.peek() == '}'; }

}  // namespace warpsim::formats
