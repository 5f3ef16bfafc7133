#include "tools/validate/store.h"

namespace warpsim::validate {
namespace {

constexpr std::string_view kTables = R"(
CREATE TABLE IF NOT EXISTS validations (
  validation_id INTEGER PRIMARY KEY,
  gpu TEXT NOT NULL,
  against TEXT NOT NULL,
  workloads INTEGER NOT NULL,
  launches INTEGER NOT NULL,
  error REAL,  -- 0.07 is 7%
  bias REAL,
  correlation REAL
);
CREATE TABLE IF NOT EXISTS validation_workloads (
  validation_id INTEGER NOT NULL,
  run_id INTEGER,  -- NULL if it could not start
  workload TEXT NOT NULL,
  reference TEXT,
  error REAL,
  failure TEXT
);
CREATE TABLE IF NOT EXISTS validation_launches (
  validation_id INTEGER NOT NULL,
  run_id INTEGER NOT NULL,
  launch INTEGER NOT NULL,
  workload TEXT NOT NULL,
  kernel TEXT NOT NULL,
  measured_id INTEGER NOT NULL,
  measured_cycles REAL,
  simulated_cycles REAL,
  error REAL,  -- signed
  PRIMARY KEY (run_id, launch)
);
CREATE TABLE IF NOT EXISTS validation_counters (
  validation_id INTEGER NOT NULL,
  run_id INTEGER NOT NULL,
  launch INTEGER NOT NULL,
  name TEXT NOT NULL,
  measured REAL NOT NULL,
  simulated REAL NOT NULL,
  error REAL,
  PRIMARY KEY (run_id, launch, name)
);
CREATE TABLE IF NOT EXISTS validation_unmatched (
  validation_id INTEGER NOT NULL,
  workload TEXT NOT NULL,
  side TEXT NOT NULL,  -- simulated or measured
  number INTEGER NOT NULL,
  kernel TEXT NOT NULL,
  shape TEXT
);)";

template <typename T>
std::optional<T> unless_empty(const T& value) {
  return value == T{} ? std::nullopt : std::optional(value);
}

void store_launches(const Database& database, std::int64_t id, const WorkloadComparison& workload) {
  Statement launches = database.prepare("INSERT INTO validation_launches VALUES (" + sql_parameters(9) + ")");
  Statement counters = database.prepare("INSERT INTO validation_counters VALUES (" + sql_parameters(7) + ")");
  for (const LaunchComparison& launch : workload.launches) {
    const std::optional<Difference>& cycles = launch.cycles;
    launches.run(id, workload.run_id, launch.launch, workload.name, launch.kernel, launch.measured_id,
                 cycles ? Cell(cycles->measured) : Cell(), cycles ? Cell(cycles->simulated) : Cell(),
                 cycles ? cycles->error() : std::nullopt);
    for (const Difference& counter : launch.counters) {
      counters.run(id, workload.run_id, launch.launch, counter.name, counter.measured, counter.simulated,
                   counter.error());
    }
  }
}

}  // namespace

std::int64_t store_validation(const Database& database, std::string_view gpu, std::string_view against,
                              const std::vector<WorkloadComparison>& workloads, const Score& score) {
  Transaction transaction(database);
  database.execute(kTables);
  database.prepare("INSERT INTO validations VALUES (NULL, " + sql_parameters(7) + ")")
      .run(gpu, against, score.workloads, score.matched, score.error, score.bias, score.correlation);
  const std::int64_t id = database.last_inserted_id();

  Statement summaries = database.prepare("INSERT INTO validation_workloads VALUES (" + sql_parameters(6) + ")");
  Statement unmatched = database.prepare("INSERT INTO validation_unmatched VALUES (" + sql_parameters(6) + ")");
  for (const WorkloadComparison& workload : workloads) {
    summaries.run(id, unless_empty(workload.run_id), workload.name, unless_empty(workload.reference),
                  error_of(workload), unless_empty(workload.failure));
    store_launches(database, id, workload);
    for (const Unmatched& launch : workload.unmatched) {
      unmatched.run(id, workload.name, launch.simulated ? "simulated" : "measured", launch.number, launch.kernel,
                    unless_empty(launch.shape));
    }
  }
  transaction.commit();
  return id;
}

}  // namespace warpsim::validate
