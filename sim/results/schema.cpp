#include "sim/results/schema.h"

#include <fmt/format.h>

#include <map>

#include "sim/config/embedded.h"
#include "sim/results/stall_names.h"
#include "sim/results/stored_text.h"

namespace warpsim {

std::span<const EmbeddedFile> schema_files();

namespace {

std::string with_stall_columns(std::string sql) {
  constexpr std::string_view kMark = "@STALL_COLUMNS@";
  const std::size_t at = sql.find(kMark);
  if (at == std::string::npos) return sql;
  return sql.replace(at, kMark.size(),
                     fmt::format("stall_{} INTEGER", fmt::join(stall_names(), " INTEGER,\n  stall_")));
}

// The CREATE statement of each table, index or view, by name.
using Definitions = std::map<std::string, std::string>;

Definitions definitions_in(const Database& database, std::string_view type) {
  Definitions definitions;
  Statement rows = database.prepare("SELECT name, sql FROM main.sqlite_schema WHERE type = ? AND sql IS NOT NULL");
  for (rows.with(type); rows.next();) definitions.emplace(rows.text(0), rows.text(1));
  return definitions;
}

Definitions missing_from(const Database& database, const Database& current, std::string_view type) {
  Definitions missing = definitions_in(current, type);
  for (const auto& [name, sql] : definitions_in(database, type)) missing.erase(name);
  return missing;
}

// Version 1 has no kernel_results.code, nor the column after it.
constexpr std::string_view kCodeOfVersion1 = "CASE WHEN module_id IS NULL THEN 'trace' ELSE 'ptx' END";

// Version 1 stored the names of files byte for byte.
void repair_names(const Database& database) {
  using Column = std::pair<std::string_view, std::string_view>;
  for (const auto& [table, column] :
       {Column{"runs", "workload"}, Column{"runs", "gpu"}, Column{"runs", "message"}, Column{"runs", "arguments"},
        Column{"runs", "options"}, Column{"clients", "workload"}, Column{"warnings", "message"},
        Column{"modules", "name"}, Column{"modules", "ptx"}, Column{"sites", "source_file"}, Column{"sweeps", "sweep"},
        Column{"sweeps", "file"}, Column{"sweep_points", "sweep"}}) {
    for (const Row& row : database.select(fmt::format("SELECT DISTINCT {} FROM {}", column, table)).rows) {
      const auto* const text = std::get_if<std::string>(&row.front());
      if (text == nullptr || is_utf8(*text)) continue;
      database.prepare(fmt::format("UPDATE {0} SET {1} = ? WHERE {1} = {2}", table, column, sql_text(*text)))
          .run(*text);
    }
  }
  for (const auto& [name, sql] : definitions_in(database, "view")) {
    if (!is_utf8(name)) database.execute(fmt::format("DROP VIEW {}; {}", sql_name(name), stored_text(sql)));
  }
}

}  // namespace

void create_schema(const Database& database) {
  for (const EmbeddedFile& file : schema_files()) database.execute(with_stall_columns(std::string(file.text)));
}

void upgrade_schema(const Database& database) {
  const Database current = Database::in_memory();
  for (const std::string_view type : {"table", "index"}) {
    for (const auto& [name, sql] : missing_from(database, current, type)) database.execute(sql);
  }
  database.execute(
      fmt::format("ALTER TABLE kernel_results ADD code TEXT; ALTER TABLE kernel_results ADD nvtx_range TEXT; UPDATE "
                  "kernel_results SET code = {}",
                  kCodeOfVersion1));
  for (const auto& [name, sql] : definitions_in(current, "view")) {
    database.execute(fmt::format("DROP VIEW IF EXISTS {}; {}", sql_name(name), sql));
  }
  repair_names(database);
}

void show_as_upgraded(const Database& database) {
  const Database current = Database::in_memory();
  Definitions temporary = missing_from(database, current, "table");
  temporary.merge(definitions_in(current, "view"));
  temporary["kernel_results"] =
      fmt::format("CREATE VIEW kernel_results AS SELECT *, {} AS code, NULL AS nvtx_range FROM main.kernel_results",
                  kCodeOfVersion1);
  // A view in the file cannot see temporary ones, so the views of sweeps and of users get a temporary copy too.
  temporary.merge(definitions_in(database, "view"));
  for (const auto& [name, sql] : temporary) database.execute("CREATE TEMP" + sql.substr(sql.find(' ')));
}

}  // namespace warpsim
