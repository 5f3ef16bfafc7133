// Reads expressions, and keeps the names that they may use.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "traces/formats/script/expression.h"

namespace warpsim::formats {

class ExpressionParser {
 public:
  explicit ExpressionParser(Cursor& cursor) : cursor_(cursor) {}

  // `on_register` reads a register that stands in the expression, where it counts as 0. Without it they are refused.
  Expression parse(const std::function<void()>& on_register = {});
  // A number, a name or a parenthesis: what can stand in front of an instruction without running into it.
  Expression parse_operand();
  // An expression with no variables, from `least` to `most`.
  std::uint64_t parse_constant(std::string_view what, std::uint64_t least, std::uint64_t most);

  // A later definition hides an earlier one until `forget_after` drops it.
  void define(std::string_view name, std::vector<Term> terms);
  void define(std::string_view name, Operator what, std::uint64_t value = 0);
  // Reads a name that the user is about to define.
  std::string parse_new_name();
  [[nodiscard]] std::size_t defined() const { return names_.size(); }
  void forget_after(std::size_t count) { names_.resize(count); }

 private:
  Expression finish(std::size_t start);
  void parse_binary(unsigned least_precedence);
  void parse_unary();
  void parse_primary();
  void parse_number(std::uint64_t value, std::size_t start);
  void parse_list(std::size_t start);
  void parse_call(const std::string& name, std::size_t start);
  void emit(Operator what, std::size_t position, std::int64_t value = 0);

  Cursor& cursor_;
  std::vector<std::pair<std::string, std::vector<Term>>> names_;
  std::vector<Term> terms_;
  std::function<void()> on_register_;
  unsigned nesting_ = 0;
  std::int64_t random_terms_ = 0;
  std::size_t total_terms_ = 0;
};

}  // namespace warpsim::formats
