#include "sim/results/run_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "sim/config/sealed.h"
#include "sim/engine/metrics.h"
#include "sim/results/fingerprint.h"
#include "sim/results/run_files.h"
#include "sim/results/samples.h"
#include "sim/results/shared_power.h"
#include "sim/results/stall_names.h"
#include "traces/stream/kernel_name.h"

namespace warpsim {
namespace {

constexpr std::size_t kMostPendingRows = 4096;
// A commit costs as much as timing a tiny launch, so after the first few, launches that come quickly share one.
constexpr std::uint64_t kLaunchesCommittedAlone = 100;
constexpr std::chrono::milliseconds kLongestBurst{20};

// An INSERT with a parameter for each of the table's columns, in order.
Statement insert_into(const Database& database, std::string_view table) {
  const std::int64_t columns = database.select_whole("SELECT count(*) FROM pragma_table_info(?)", table);
  return database.prepare(fmt::format("INSERT INTO {} VALUES ({})", table, sql_parameters(columns)));
}

// One statement for all of a launch's metrics, which is much cheaper than one for each. It takes the run, the launch,
// and then the values in the order of declared_metrics.
Statement insert_counters(const Database& database) {
  std::vector<std::string> rows;
  for (const DeclaredMetric& metric : declared_metrics()) {
    rows.push_back(fmt::format("(?1, ?2, {}, ?)", sql_text(metric.info.name)));
  }
  return database.prepare(fmt::format("INSERT INTO counters VALUES {}", fmt::join(rows, ", ")));
}

template <typename T>
std::optional<T> unless_empty(const T& value) {
  return value == T{} ? std::nullopt : std::optional(value);
}

Cell cell_of(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return *whole;
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::get<std::string>(value);
}

std::optional<double> metric(std::span<const MetricValue> metrics, std::string_view name) {
  const auto found = std::ranges::lower_bound(metrics, name, {}, &MetricValue::name);
  return found != metrics.end() && found->name == name ? found->value : std::nullopt;
}

std::string listing_id(const LaunchResult& result) {
  Fingerprint fingerprint;
  for (const Site& site : result.sites) {
    fingerprint.add(site.opcode).add(site.text).add(site.source_file);
    fingerprint.add(std::uint64_t{site.line} << 32 | site.source_line);
  }
  return fingerprint.text();
}

// The columns of kernel_results from `cycles` to `explanation`.
void add_timing(Statement& row, const LaunchResult* result, std::span<const MetricValue> metrics,
                const Config& config) {
  const auto add_if_timed = [&](const auto& value) { result != nullptr ? row.add(value) : row.add(std::nullopt); };
  add_if_timed(result != nullptr ? result->cycles : 0);
  add_if_timed(result != nullptr ? result->time_ns : 0);
  for (const std::string_view name : {"warp_instructions", "thread_instructions", "ipc", "l1.hit_rate", "l2.hit_rate",
                                      "dram.bandwidth_gbs", "occupancy.achieved", "occupancy.theoretical"}) {
    row.add(metric(metrics, name));
  }
  const Bottleneck bottleneck = result != nullptr ? bottleneck_of(*result, config) : Bottleneck{};
  add_if_timed(result != nullptr ? name_of(result->occupancy.limiter) : "");
  add_if_timed(bottleneck.resource);
  add_if_timed(bottleneck.sentence);
}

void write_units(const Database& database, RunId run, std::uint64_t launch, std::span<const UnitCounters> units) {
  if (units.empty()) return;
  Statement add = insert_into(database, "unit_counters");
  for (const UnitCounters& unit : units) {
    for (std::size_t index = 0; const std::uint64_t value : unit.counters.values()) {
      const std::string_view name = declared_counters()[index++].name;
      if (value != 0) add.run(run, launch, unit.kind, unit.number, name, value);
    }
  }
}

// 0 for a GPU's default stream; the others count from 1, as they were made.
unsigned stream_number(const Placement& place) { return place.stream < kMaxGpus ? 0 : place.stream - kMaxGpus + 1; }

// Those from `symbol` to `estimated`.
void add_shape_and_place(Statement& row, const LaunchReport& report) {
  const LaunchShape& shape = report.result ? report.result->shape : report.shape;
  row.add(shape.kernel);
  for (const Dim3& size : {shape.grid, shape.block}) {
    for (const std::uint32_t length : {size.x, size.y, size.z}) row.add(length);
  }
  row.add(shape.cluster.count());
  row.add(unless_empty(shape.registers));
  row.add(shape.shared_bytes());
  row.add(report.result ? std::optional(report.result->occupancy.blocks_per_sm) : std::nullopt);
  for (const unsigned number : {report.place.client, report.place.gpu, stream_number(report.place)}) row.add(number);
  for (const double time : {report.place.start_ns, report.place.end_ns}) {
    row.add(report.result ? std::optional(time) : std::nullopt);
  }
  row.add(report.estimated);
}

}  // namespace

RunWriter::RunWriter(const Database& database, const RunIdentity& identity, const Config& config)
    : database_(database),
      config_(config),
      add_kernel_(insert_into(database, "kernel_results")),
      add_counters_(insert_counters(database)),
      add_site_stats_(insert_into(database, "site_stats")),
      add_sample_(insert_into(database, "samples")),
      add_copy_(insert_into(database, "copies")),
      source_lines_(identity.workload) {
  Transaction transaction(database_);
  write_description(identity);
  transaction.commit();
}

void RunWriter::write_description(const RunIdentity& identity) {
  database_
      .prepare(
          "INSERT INTO runs (workload, gpu, status, arguments, options, version, build_hash, config_hash, input_hash) "
          "VALUES (?, ?, 'running', ?, ?, ?, ?, ?, ?)")
      .run(identity.workload, identity.gpu, identity.arguments, identity.options, version(), identity.build_hash,
           identity.config_hash, unless_empty(identity.input_hash));
  id_ = database_.last_inserted_id();
  // The largest budgets do not fit SQLite's signed integers.
  insert_into(database_, "budgets")
      .run(id_, std::min<std::uint64_t>(identity.max_cycles, INT64_MAX), identity.max_seconds);

  Statement add_key = insert_into(database_, "run_config");
  for (const auto& [key, info] : declared_params()) {
    add_key.run(id_, key, is_hidden(config_, key) ? std::string(kHiddenValue) : cell_of(config_.get(key)));
  }

  Statement add_metric = database_.prepare("INSERT OR IGNORE INTO metrics VALUES (?, ?, ?, ?, ?)");
  for (const auto& [info, kind] : declared_metrics()) {
    add_metric.run(info.name, info.unit, kind == MetricKind::gauge ? "gauge" : "counter", info.meaning,
                   unless_empty(info.ncu_name));
  }
}

void RunWriter::on_launch(const LaunchReport& report) {
  launches_.push_back(report);
  if (++launches_seen_ <= kLaunchesCommittedAlone) flush();
  flush_if_due();
}

void RunWriter::flush_if_due() {
  if (!launches_.empty() && std::chrono::steady_clock::now() - flushed_ >= kLongestBurst) flush();
}

void RunWriter::flush() {
  Transaction transaction(database_);
  write_pending();
  transaction.commit();
  flushed_ = std::chrono::steady_clock::now();
}

void RunWriter::write_launch(const LaunchReport& report) {
  const LaunchResult* const result = report.result ? &*report.result : nullptr;
  const std::vector<MetricValue> metrics =
      result != nullptr ? metrics_of(*result, config_) : std::vector<MetricValue>{};
  const std::string listing = result != nullptr ? listing_id(*result) : "";

  add_kernel_.with(id_, report.launch, short_kernel_name(report.shape.kernel));
  add_timing(add_kernel_, result, metrics, config_);
  add_shape_and_place(add_kernel_, report);
  add_kernel_.add(module_id(report));
  add_kernel_.add(unless_empty(listing));
  add_kernel_.add(!report.program ? "trace" : report.program->is_machine_code() ? "machine" : "ptx");
  add_kernel_.add(unless_empty(report.ranges));
  add_kernel_.finish();
  if (result != nullptr) {
    add_counters_.with(id_, report.launch);
    for (const MetricValue& value : metrics) add_counters_.add(value.value);
    add_counters_.finish();
    if (report.program && !listings_.contains(listing)) {
      source_lines_.write(database_, id_, result->sites, report.program->module->name);
    }
    write_sites(report.launch, *result, listing);
    if (!report.estimated) write_units(database_, id_, report.launch, result->units);
    write_samples(add_sample_, id_, report, config_);
  }
}

std::optional<std::string> RunWriter::module_id(const LaunchReport& report) {
  if (!report.program) return std::nullopt;
  const ptx::Module& module = *report.program->module;
  std::string& id = module_ids_[report.program->module];
  if (id.empty()) {
    id = Fingerprint().add(module.shown_text()).text();
    database_.prepare("INSERT OR IGNORE INTO modules VALUES (?, ?, ?)").run(id, module.name, module.shown_text());
  }
  return id;
}

void RunWriter::write_sites(std::uint64_t launch, const LaunchResult& result, const std::string& listing) {
  if (listings_.insert(listing).second) {
    Statement add_site = database_.prepare("INSERT OR IGNORE INTO sites VALUES (?, ?, ?, ?, ?, ?, ?, ?)");
    for (std::size_t index = 0; const Site& site : result.sites) {
      add_site.run(listing, index++, site.opcode, name_of(site.kind), site.text, unless_empty(site.line),
                   unless_empty(site.source_file), unless_empty(site.source_line));
    }
  }
  const auto reasons = stall_names();
  for (std::size_t index = 0; index < result.site_stats.size(); ++index) {
    const SiteStats& stats = result.site_stats[index];
    if (stats.issued == 0) continue;
    const auto& stalls = stats.stall_cycles;
    const std::uint64_t total = std::reduce(stalls.begin(), stalls.end());
    const std::string_view top = total == 0 ? "" : reasons.at(std::ranges::max_element(stalls) - stalls.begin());
    add_site_stats_.with(id_, launch, index, stats.issued, stats.lanes, stats.requests, stats.sectors,
                         stats.ideal_sectors, stats.bank_conflicts, total, unless_empty(top));
    for (const std::uint64_t cycles : stalls) add_site_stats_.add(cycles);
    add_site_stats_.finish();
  }
}

void RunWriter::on_copy(const CopyReport& report) {
  copies_.push_back(report);
  if (copies_.size() >= kMostPendingRows) flush();
}

void RunWriter::on_warning(std::string_view message) {
  if (warnings_.size() < kMostPendingRows || message.starts_with(kRefusedLaunch)) ++warnings_[std::string(message)];
}

void RunWriter::write_pending() {
  for (const LaunchReport& launch : std::exchange(launches_, {})) write_launch(launch);
  for (const CopyReport& copy : std::exchange(copies_, {})) {
    add_copy_.run(id_, copies_written_++, name_of(copy.kind), copy.bytes, copy.pinned, copy.place.client,
                  copy.place.gpu, stream_number(copy.place), copy.place.start_ns, copy.place.end_ns);
  }
  for (const auto& [message, count] : std::exchange(warnings_, {})) {
    database_.prepare("INSERT INTO warnings VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count")
        .run(id_, message, count);
  }
}

void RunWriter::finish(const RunOutcome& outcome, std::span<const FileRead> files) {
  Transaction transaction(database_);
  write_pending();
  write_files_read(database_, id_, files);
  write_outcome(database_, outcome);
  transaction.commit();
}

void write_outcome(const Database& database, const RunOutcome& outcome) {
  if (database.select_whole("SELECT status = 'running' FROM runs WHERE run_id = ?", outcome.id) != 0) {
    share_static_power(database, outcome.id);
  }
  database
      .prepare(
          "UPDATE runs SET status = ?2, exit_status = ?3, message = ?4, host_seconds = ?5, instructions_per_second = "
          "(SELECT sum(warp_instructions) FROM kernel_results WHERE run_id = ?1) / ?5, parallel_seconds = ?6 "
          "WHERE run_id = ?1")
      .run(outcome.id, name_of(outcome.status), outcome.exit_status, unless_empty(outcome.message),
           outcome.host_seconds, outcome.parallel_seconds);
  if (!outcome.time) return;
  database.prepare("UPDATE runs SET total_ns = ?, kernel_ns = ?, copy_ns = ?, overlap_ns = ? WHERE run_id = ?")
      .run(outcome.time->total_ns, outcome.time->kernel_ns, outcome.time->copy_ns, outcome.time->overlap_ns,
           outcome.id);
}

}  // namespace warpsim
