#include "tools/validate/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/engine/metrics.h"
#include "sim/results/print_table.h"

namespace warpsim::validate {
namespace {

constexpr std::size_t kLongestKernelName = 28, kWorstShown = 5, kUnmatchedShown = 20;
constexpr double kNotableError = 0.05;

std::string percent(std::optional<double> share) { return share ? fmt::format("{:.1f}%", *share * 100) : ""; }
std::string signed_percent(std::optional<double> share) { return share ? fmt::format("{:+.1f}%", *share * 100) : ""; }

std::string figure(double value) {
  const bool whole = value >= 1000 || (value >= 0 && value == std::floor(value));
  return whole && value < 0x1p63 ? grouped(static_cast<std::uint64_t>(std::round(value)))
                                 : fmt::format("{:.3g}", value);
}

std::string shortened(const std::string& kernel) {
  return kernel.size() <= kLongestKernelName ? kernel : bare_name(kernel).substr(0, kLongestKernelName);
}

std::string place_text(const LaunchPlace& place) {
  if (place.launch == nullptr) return "";
  return fmt::format("{} #{} {}", place.workload->name, place.launch->launch, signed_percent(place.error));
}

std::string table_text(const Table& table) {
  return table.rows.empty() ? "" : format_table(table, TableFormat::table) + "\n";
}

std::string_view our_name_for(std::string_view ncu_name) {
  for (const DeclaredMetric& metric : declared_metrics()) {
    if (metric.info.ncu_name == ncu_name) return metric.info.name;
  }
  return "";
}

std::string error_text(const LaunchComparison& launch, std::string_view name) {
  const Difference* counter = launch.counter(name);
  return counter == nullptr ? "" : signed_percent(counter->error());
}

std::string widest_stall_gap(const LaunchComparison& launch) {
  const std::vector<Difference> shares = stall_shares(launch);
  const auto gap = [](const Difference& share) { return std::abs(share.simulated - share.measured); };
  const auto widest = std::ranges::max_element(shares, {}, gap);
  if (widest == shares.end() || gap(*widest) < kNotableError) return "";
  return fmt::format("{} {:.0f}% -> {:.0f}%", widest->name.substr(widest->name.find('.') + 1), widest->measured * 100,
                     widest->simulated * 100);
}

void drop_empty_columns(Table& table) {
  for (std::size_t column = table.columns.size(); column-- > 0;) {
    if (std::ranges::any_of(table.rows, [&](const Row& row) { return row[column] != Cell(""); })) continue;
    const auto offset = static_cast<std::ptrdiff_t>(column);
    table.columns.erase(table.columns.begin() + offset);
    for (Row& row : table.rows) row.erase(row.begin() + offset);
  }
}

std::string unmatched_lines(const WorkloadComparison& workload) {
  std::string text;
  for (std::size_t index = 0; index < std::min(workload.unmatched.size(), kUnmatchedShown); ++index) {
    const Unmatched& launch = workload.unmatched[index];
    text += launch.simulated
                ? fmt::format("Unmatched: {} launch {}, simulated but not measured: ", workload.name, launch.number)
                : fmt::format("Unmatched: {} ID {}, measured but not simulated: ", workload.reference, launch.number);
    text += fmt::format("{}{}{}\n", launch.kernel, launch.shape.empty() ? "" : ", ", launch.shape);
  }
  if (workload.unmatched.size() > kUnmatchedShown) {
    text += fmt::format("Unmatched: {} more of {}; the table validation_unmatched has them all\n",
                        workload.unmatched.size() - kUnmatchedShown, workload.name);
  }
  return text;
}

}  // namespace

std::string launch_report(const std::vector<WorkloadComparison>& workloads) {
  const std::string_view instructions = our_name_for(kInstructionsMetric), dram = our_name_for("dram__bytes_read.sum");
  Table table{{"workload", "#", "kernel", "measured", "simulated", "error", "instr.", "DRAM read",
               "stall share, measured -> simulated"}};
  for (const WorkloadComparison& workload : workloads) {
    for (const LaunchComparison& launch : workload.launches) {
      const std::optional<Difference>& cycles = launch.cycles;
      table.rows.push_back({workload.name, static_cast<std::int64_t>(launch.launch), shortened(launch.kernel),
                            cycles ? figure(cycles->measured) : "", cycles ? figure(cycles->simulated) : "",
                            cycles ? signed_percent(cycles->error()) : "", error_text(launch, instructions),
                            error_text(launch, dram), widest_stall_gap(launch)});
    }
  }
  drop_empty_columns(table);
  return table_text(table);
}

std::string detail_report(const std::vector<WorkloadComparison>& workloads) {
  std::string text;
  for (const WorkloadComparison& workload : workloads) {
    for (const LaunchComparison& launch : workload.launches) {
      Table table{{fmt::format("{} #{} {}", workload.name, launch.launch, shortened(launch.kernel)), "measured",
                   "simulated", "error"}};
      std::vector<Difference> figures = launch.counters;
      if (launch.cycles) figures.insert(figures.begin(), *launch.cycles);
      for (const Difference& both : figures) {
        if (both.measured == 0 && both.simulated == 0) continue;
        table.rows.push_back({both.name + (both.is_stall() ? " per instruction" : ""), figure(both.measured),
                              figure(both.simulated), signed_percent(both.error())});
      }
      text += table_text(table);
    }
  }
  return text;
}

std::string counter_report(const std::vector<WorkloadComparison>& workloads) {
  Table counters{{"counter", "launches", "mean error", "median", "total", "worst"}};
  for (const CounterScore& score : counter_scores(workloads)) {
    const bool any = score.launches > 0;
    counters.rows.push_back({score.name, static_cast<std::int64_t>(score.launches),
                             any ? percent(score.mean_error) : "", any ? percent(score.median_error) : "",
                             signed_percent(Difference{"", score.measured, score.simulated}.error()),
                             std::abs(score.worst.error) < kNotableError ? "" : place_text(score.worst)});
  }
  Table stalls{{"share of stalls", "measured", "simulated", "mean gap"}};
  for (const StallScore& score : stall_scores(workloads)) {
    stalls.rows.push_back({score.name, percent(score.measured), percent(score.simulated), percent(score.gap)});
  }
  return table_text(counters) + table_text(stalls);
}

std::string problem_report(const std::vector<WorkloadComparison>& workloads) {
  std::string text;
  for (const WorkloadComparison& workload : workloads) {
    if (workload.reference.empty()) {
      text += fmt::format("Unmatched: {0} was not run, as the folder has no {0}.csv\n", workload.name);
    } else if (!workload.failure.empty()) {
      text += fmt::format("Failed: {} counts as 100%: {}\n", workload.name, workload.failure);
    } else if (workload.launches.empty()) {
      text += fmt::format("Failed: {} counts as 100%: no launch matches {}\n", workload.name, workload.reference);
    }
    text += unmatched_lines(workload);
  }
  return text.empty() ? text : text + "\n";
}

std::string score_report(const Score& score) {
  if (!score.error) {
    return score.matched == 0 ? "No launch was matched.\n" : "No error figure: the export holds no cycles or times.\n";
  }
  std::string text;
  if (score.timed.size() > kWorstShown) {
    std::vector<std::string> worst(kWorstShown);
    std::transform(score.timed.begin(), score.timed.begin() + kWorstShown, worst.begin(), place_text);
    text += fmt::format("Worst: {}\n", fmt::join(worst, ", "));
  } else if (score.timed.size() > 1) {
    text += fmt::format("Worst: {}\n", place_text(score.timed.front()));
  }
  if (!score.timed.empty()) {
    text += fmt::format("Launches: {} matched, {} within 10%, {} within 20%, {} beyond 50%\n", score.matched,
                        score.within(0.1), score.within(0.2), score.timed.size() - score.within(0.5));
    text += fmt::format("Bias: {}\nCorrelation: {}\n", signed_percent(score.bias),
                        score.correlation ? fmt::format("{:.4f}", *score.correlation) : "needs three unequal launches");
  }
  return text + fmt::format("Mean error: {:.2f}% over {} workload{}\n", *score.error * 100, score.workloads,
                            score.workloads == 1 ? "" : "s");
}

}  // namespace warpsim::validate
