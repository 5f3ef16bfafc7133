#include "sim/sweep/description.h"

#include <fmt/format.h>

#include <set>

#include "sim/config/retired_keys.h"
#include "sim/config/values.h"
#include "sim/results/queries.h"
#include "sim/results/stored_text.h"

namespace warpsim::sweep {
namespace {

namespace fs = std::filesystem;

// A run's config has no retired key, so that one's value comes from the point's settings.
std::string value_of_axis(const Sweep& sweep, const std::string& key) {
  const RetiredKey* const retired = find_retired_key(key);
  if (retired == nullptr)
    return fmt::format("(SELECT value FROM run_config WHERE run_id = points.run_id AND key = {})", sql_text(key));
  std::set<std::string> cases;
  for (const Variant& variant : sweep.variants) {
    for (const Setting& setting : variant) {
      if (setting.key != key) continue;
      const std::string value = plain_text(interpret(retired->info, setting.written));
      cases.insert(fmt::format("WHEN instr(points.settings || ',', {}) THEN {}",
                               sql_text(describe_variant({setting}) + ","),
                               std::holds_alternative<bool>(retired->info.fallback) ? sql_text(value) : value));
    }
  }
  return fmt::format("CASE {} END", fmt::join(cases, " "));
}

// A view cannot take parameters, so names go into its text, quoted.
std::string wide_view(const Sweep& sweep) {
  std::string axes;
  for (const std::vector<std::string>& axis : sweep.axes) {
    for (const std::string& key : axis) axes += fmt::format("  {} AS {},\n", value_of_axis(sweep, key), sql_name(key));
  }
  return fmt::format(
      "CREATE VIEW {} AS SELECT point, points.run_id, totals.workload, totals.gpu,\n{}"
      "  status, cycles, totals.time_ns, speedup, ipc, l1_hit_rate, l2_hit_rate, dram_bandwidth_gbs, occupancy,\n"
      "  energy_joules, mixed_code\n"
      "FROM sweep_points AS points JOIN run_totals AS totals USING (run_id) LEFT JOIN speedups USING (sweep, point)\n"
      "WHERE sweep = {} ORDER BY point",
      sql_name(sweep_view_name(sweep.name)), axes, sql_text(sweep.name));
}

// A sweep's file is stored as seen from here, so that the two can be moved together.
fs::path folder_of(const Database& database) { return fs::absolute(database.name()).parent_path(); }

// The names of views ignore case, so those of sweeps must too.
void refuse_to_replace_another(const Database& database, const Sweep& sweep) {
  Statement same_name =
      database.prepare("SELECT sweep, file FROM sweeps WHERE sweep = ? COLLATE NOCASE AND definition <> ?");
  for (same_name.with(sweep.name, sweep.definition); same_name.next();) {
    const fs::path file = stored_path((folder_of(database) / same_name.text(1)).string());
    std::error_code ignored;
    if (!is_regular_file(file, ignored) || equivalent(file, sweep.file, ignored)) continue;
    throw InputError(fmt::format(
        "{} already holds a sweep named '{}', from {}; give this one another name with `name = \"...\"` in a sweep "
        "file, or choose another --db",
        database.name(), same_name.text(0), proximate(file).string()));
  }
}

}  // namespace

void store_description(const Database& database, const Sweep& sweep) {
  refuse_to_replace_another(database, sweep);
  // If the file was edited, its point numbers mean something else now. The runs themselves stay.
  database
      .prepare("DELETE FROM sweep_points WHERE sweep = ?1 AND ?2 <> (SELECT definition FROM sweeps WHERE sweep = ?1)")
      .run(sweep.name, sweep.definition);
  const fs::path file = sweep.file.empty() ? fs::path() : proximate(sweep.file, folder_of(database));
  database.prepare("INSERT OR REPLACE INTO sweeps (sweep, points, file, definition) VALUES (?, ?, ?, ?)")
      .run(sweep.name, sweep.points.size(), file.string(), sweep.definition);

  std::set<std::size_t> workloads;
  for (const Point& point : sweep.points) workloads.insert(point.workload);
  database.prepare("DELETE FROM sweep_workloads WHERE sweep = ?").run(sweep.name);
  for (const std::size_t workload : workloads) {
    database.prepare("INSERT INTO sweep_workloads VALUES (?, ?)").run(sweep.name, sweep.workloads[workload].name);
  }

  database.execute("DROP VIEW IF EXISTS " + sql_name(sweep_view_name(sweep.name)));
  database.execute(wide_view(sweep));
}

}  // namespace warpsim::sweep
