// A prepared SQL statement. Values always travel as parameters, never as part of the text.
#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace warpsim {

using Cell = std::variant<std::monostate, std::int64_t, double, std::string>;  // the first is NULL
using Row = std::vector<Cell>;

struct Table {
  std::vector<std::string> columns;
  std::vector<Row> rows{};
};

// Failures throw InputError, naming the database file. It must not outlive its Database.
class Statement {
 public:
  // Prepares the first statement of `sql` and removes it from there.
  Statement(sqlite3* connection, std::string_view& sql);

  // Starts again with these parameters: numbers, text, Cells, or optionals of them.
  template <typename... Values>
  Statement& with(const Values&... values) {
    restart();
    (add(values), ...);
    return *this;
  }
  template <typename... Values>
  void run(const Values&... values) {
    with(values...).finish();
  }

  // Each sets the next parameter.
  void add(std::integral auto value) { add_whole(static_cast<std::int64_t>(value)); }
  void add(double value);
  void add(std::string_view value);
  void add(const std::string& value) { add(std::string_view(value)); }
  void add(const char* value) { add(std::string_view(value)); }
  void add(std::nullopt_t null);
  void add(const Cell& value);
  template <typename T>
  void add(const std::optional<T>& value) {
    value ? add(*value) : add(std::nullopt);
  }
  [[nodiscard]] std::vector<std::string> parameter_names() const;

  bool next();  // moves to the next row, if there is one
  void finish();
  Table table();  // all the rows that are left

  [[nodiscard]] std::vector<std::string> columns() const;
  [[nodiscard]] Row row() const;
  [[nodiscard]] Cell cell(int column) const;
  // These read NULL as 0 or "".
  [[nodiscard]] std::int64_t whole(int column) const;
  [[nodiscard]] double real(int column) const;
  [[nodiscard]] std::string text(int column) const;
  [[nodiscard]] std::optional<double> maybe_real(int column) const;

  [[nodiscard]] bool empty() const { return handle_ == nullptr; }  // the text held only blanks and comments
  [[nodiscard]] bool writes() const;

 private:
  void restart();
  void add_whole(std::int64_t value);
  void check(int status) const;

  sqlite3* connection_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
  int bound_ = 0;
};

// Throws InputError for the connection's latest failure, with what to do about it.
[[noreturn]] void throw_database_error(sqlite3* connection);

}  // namespace warpsim
