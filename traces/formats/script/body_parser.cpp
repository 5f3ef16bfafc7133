#include "traces/formats/script/body_parser.h"

#include <fmt/core.h>

#include <algorithm>

#include "traces/formats/script/instruction_parser.h"

namespace warpsim::formats {
namespace {

constexpr unsigned kMaxNesting = 64;
constexpr std::uint32_t kMaxInstructions = 1'000'000;
constexpr unsigned kFewestRegisters = 16, kMostRegisters = 255;

class BodyParser {
 public:
  BodyParser(Cursor& cursor, ExpressionParser& expressions, ScriptKernel& kernel)
      : cursor_(cursor), expressions_(expressions), kernel_(kernel), registers_(cursor) {}

  void parse() {
    const std::size_t outer_names = expressions_.defined();
    define_variables();
    kernel_.body = parse_block();
    expressions_.forget_after(outer_names);
    for (ListedOp& listed : kernel_.listing.ops) registers_.place(listed.op);
    if (kernel_.shape.registers == 0) {
      kernel_.shape.registers = std::clamp(registers_.words(), kFewestRegisters, kMostRegisters);
    }
  }

 private:
  void define_variables() {
    expressions_.define("lane", Operator::lane);
    expressions_.define("warp", Operator::warp);
    expressions_.define("block", Operator::block);
    expressions_.define("tid", Operator::tid);
    expressions_.define("thread", Operator::thread);
    for (unsigned axis = 0; axis < 3; ++axis) {
      expressions_.define(fmt::format("block.{}", "xyz"[axis]), Operator::block_axis, axis);
      expressions_.define(fmt::format("tid.{}", "xyz"[axis]), Operator::tid_axis, axis);
    }
    const LaunchShape& shape = kernel_.shape;
    expressions_.define("warps", Operator::number, shape.warps_per_block());
    expressions_.define("blocks", Operator::number, shape.grid.count());
    expressions_.define("threads", Operator::number, shape.grid.count() * shape.block.count());
  }

  std::vector<Statement> parse_block() {
    cursor_.skip_line_ends();
    const std::size_t opening = cursor_.position();
    cursor_.expect("{");
    const std::size_t outer_names = expressions_.defined();
    std::vector<Statement> statements;
    for (skip_separators(cursor_); !cursor_.accept("}"); skip_separators(cursor_)) {
      if (cursor_.at_end() || cursor_.accept_word("kernel")) cursor_.fail_at(opening, "this '{' is never closed");
      parse_statement(statements);
    }
    expressions_.forget_after(outer_names);
    return statements;
  }

  void parse_statement(std::vector<Statement>& statements) {
    if (++nesting_ > kMaxNesting) cursor_.fail(fmt::format("statements nest at most {} deep", kMaxNesting));
    if (cursor_.accept_word("let")) {
      parse_definition(cursor_, expressions_);
    } else if (cursor_.accept_word("repeat")) {
      statements.push_back(parse_repeat());
    } else if (cursor_.accept_word("if")) {
      statements.push_back(parse_condition(false));
    } else if (cursor_.accept_word("mask")) {
      statements.push_back(parse_condition(true));
    } else {
      add_instruction(parse_instruction(cursor_, expressions_, registers_), statements);
    }
    --nesting_;
  }

  Statement parse_repeat() {
    Statement loop{.kind = Statement::Kind::repeat, .value = expressions_.parse()};
    const std::size_t outer_names = expressions_.defined();
    if (cursor_.accept_word("as")) expressions_.define(expressions_.parse_new_name(), Operator::iteration, loops_);
    expressions_.define("iteration", Operator::iteration, loops_++);
    loop.body = parse_block();
    --loops_;
    expressions_.forget_after(outer_names);
    return loop;
  }

  Statement parse_condition(bool by_mask) {
    Statement choice{.kind = Statement::Kind::condition, .value = expressions_.parse(), .value_is_mask = by_mask};
    if (cursor_.peek() == '=') cursor_.fail("compare with '=='");
    choice.body = parse_block();
    cursor_.skip_line_ends();
    if (!cursor_.accept_word("else")) return choice;
    if (cursor_.peek() == '{' || cursor_.peek() == '\n') {
      choice.otherwise = parse_block();
    } else {
      parse_statement(choice.otherwise);
    }
    return choice;
  }

  [[nodiscard]] bool can_extend(const Statement& statement) const {
    if (statement.kind != Statement::Kind::run || !statement.value.empty()) return false;
    const Run& run = kernel_.listing.runs[statement.run];
    return run.end - run.first < kMaxListedRun && !ends_run(kernel_.listing.ops.back().op.kind);
  }

  void add_instruction(ParsedInstruction instruction, std::vector<Statement>& statements) {
    Listing& listing = kernel_.listing;
    const auto index = static_cast<std::uint32_t>(listing.ops.size());
    if (index == kMaxInstructions)
      cursor_.fail(fmt::format("a kernel lists at most {} instructions; use repeat", index));
    if (statements.empty() || !instruction.guard.empty() || !can_extend(statements.back())) {
      statements.push_back({.value = std::move(instruction.guard),
                            .value_is_mask = instruction.guard_is_mask,
                            .run = static_cast<std::uint32_t>(listing.runs.size())});
      listing.runs.push_back({.first = index});
    }
    listing.runs.back().end = index + 1;
    listing.runs.back().records += instruction.listed.records;
    instruction.listed.op.pc = index * kOpBytes;
    listing.ops.push_back(std::move(instruction.listed));
    std::ranges::move(instruction.records, std::back_inserter(statements.back().records));
  }

  Cursor& cursor_;
  ExpressionParser& expressions_;
  ScriptKernel& kernel_;
  RegisterNames registers_;
  unsigned nesting_ = 0, loops_ = 0;
};

}  // namespace

void parse_kernel_body(Cursor& cursor, ExpressionParser& expressions, ScriptKernel& kernel) {
  BodyParser(cursor, expressions, kernel).parse();
}

void parse_definition(Cursor& cursor, ExpressionParser& expressions) {
  const std::string name = expressions.parse_new_name();
  cursor.expect("=");
  expressions.define(name, expressions.parse().terms);
  if (!at_statement_end(cursor)) cursor.fail("expected an operator or the end of the line");
}

void skip_separators(Cursor& cursor) {
  for (cursor.skip_line_ends(); cursor.accept(";");) cursor.skip_line_ends();
}

}  // namespace warpsim::formats
