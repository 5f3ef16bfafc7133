#include "sim/sweep/caveats.h"

#include <fmt/format.h>

#include "sim/sweep/job_script.h"

namespace warpsim::sweep {
namespace {

std::vector<std::size_t> points_from(const Database& database, const Sweep& sweep, std::string_view query) {
  Statement rows = database.prepare(query);
  std::vector<std::size_t> points;
  for (rows.with(sweep.name); rows.next();) points.push_back(rows.whole(0));
  return points;
}

std::vector<std::size_t> points_of_other_work(const Database& database, const Sweep& sweep) {
  return points_from(database, sweep,
                     "WITH points AS MATERIALIZED (SELECT * FROM speedups WHERE sweep = ? AND time_ns > 0) "
                     "SELECT own.point FROM points AS own JOIN points AS base ON base.point = own.baseline "
                     "WHERE own.speedup IS NULL ORDER BY 1");
}

std::vector<std::size_t> points_of_other_code(const Database& database, const Sweep& sweep) {
  return points_from(database, sweep,
                     "SELECT point FROM speedups WHERE sweep = ? AND mixed_code IS NOT NULL ORDER BY 1");
}

}  // namespace

std::vector<std::string> caveats_of(const Database& database, const Sweep& sweep) {
  std::vector<std::string> caveats;
  if (const std::vector<std::size_t> points = points_of_other_work(database, sweep); !points.empty()) {
    caveats.push_back(fmt::format(
        "no speed-up for point {}: a refused launch made the work differ from the baseline's; `warpsim query "
        "warnings` says why",
        point_ranges(points)));
  }
  if (const std::vector<std::size_t> points = points_of_other_code(database, sweep); !points.empty()) {
    caveats.push_back(fmt::format(
        "the speed-up of point {} compares machine code with PTX; to run all alike, put exec.code = \"ptx\" in the "
        "sweep's [set] table",
        point_ranges(points)));
  }
  Statement unchecked = database.prepare(
      "SELECT workload, min(path) FROM sweep_points JOIN runs USING (run_id) JOIN run_files USING (run_id) "
      "WHERE sweep = ? AND state IS NULL GROUP BY workload");
  for (unchecked.with(sweep.name); unchecked.next();) {
    const std::string path = unchecked.text(1);
    caveats.push_back(fmt::format("some points of {} will run again next time, because {}", unchecked.text(0),
                                  path == FileRead::unknown().path
                                      ? "warpsim could not see which files they read"
                                      : fmt::format("they read {}, which they change or which is a pipe", path)));
  }
  return caveats;
}

std::vector<std::string> caveats_of_merge(const Database& database, const Sweep& sweep, const RunIds& merged) {
  const RunIds claimed = claimed_runs(database, sweep);
  FileChecker files(database);
  std::size_t outside = 0;
  std::string reason = "they are for another version of the sweep file, a workload, its environment or warpsim";
  for (const RunId run : merged) {
    if (claimed.contains(run)) continue;
    ++outside;
    if (const FilesVerdict verdict = files.check(run); verdict.changed) {
      reason = *verdict.changed + " is not as they found it";
    }
  }
  if (outside == 0) return {};
  return {fmt::format("{} runs from Slurm tasks are kept outside the sweep: {}", outside, reason)};
}

}  // namespace warpsim::sweep
