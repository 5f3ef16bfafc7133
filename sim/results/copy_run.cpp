#include "sim/results/copy_run.h"

#include <fmt/format.h>

#include <algorithm>

namespace warpsim {
namespace {

std::vector<std::string> tables_of_runs(const Database& database) {
  Statement rows = database.prepare(
      "SELECT tables.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns "
      "WHERE tables.type = 'table' AND columns.name = 'run_id'");
  std::vector<std::string> names;
  while (rows.next()) names.push_back(rows.text(0));
  return names;
}

class RunCopier {
 public:
  RunCopier(const Database& from, RunId run, const Database& to)
      : from_(from), to_(to), run_(run), copy_(to.select_whole("SELECT max(run_id) FROM runs") + 1) {}

  [[nodiscard]] RunId copy() const {
    for (const std::string& table : tables_of_runs(from_)) {
      if (table != "sweep_points") copy_rows(table, "run_id = ?");
    }
    copy_rows("metrics", "? IS NOT NULL");
    copy_rows("modules", "module_id IN (SELECT module_id FROM kernel_results WHERE run_id = ?)");
    copy_rows("sites", "listing_id IN (SELECT listing_id FROM kernel_results WHERE run_id = ?)");
    return copy_;
  }

 private:
  void copy_rows(const std::string& table, std::string_view condition) const {
    Statement rows = from_.prepare(fmt::format("SELECT * FROM {} WHERE {}", sql_name(table), condition));
    if (!rows.with(run_).next()) return;
    std::vector<std::string> columns = rows.columns();
    const auto id_column = std::ranges::find(columns, "run_id") - columns.begin();
    std::ranges::transform(columns, columns.begin(), sql_name);
    Statement insert = to_.prepare(fmt::format("INSERT OR IGNORE INTO {} ({}) VALUES ({})", sql_name(table),
                                               fmt::join(columns, ", "), sql_parameters(columns.size())));
    do {
      insert.with();
      for (int column = 0; column < std::ssize(columns); ++column)
        insert.add(column == id_column ? Cell(copy_) : rows.cell(column));
      insert.finish();
    } while (rows.next());
  }

  const Database& from_;
  const Database& to_;
  RunId run_, copy_;
};

}  // namespace

RunId copy_run(const Database& from, RunId run, const Database& to) { return RunCopier(from, run, to).copy(); }

void delete_run(const Database& database, RunId run) {
  for (const std::string& table : tables_of_runs(database)) {
    database.prepare(fmt::format("DELETE FROM {} WHERE run_id = ?", sql_name(table))).run(run);
  }
}

}  // namespace warpsim
