#include "sim/results/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/results/print_table.h"

namespace warpsim {
namespace {

constexpr std::int64_t kMostLaunchesInFull = 3;
constexpr std::int64_t kMostKernelLines = 20;
constexpr std::size_t kLabelWidth = 15, kScreenWidth = 100, kLongestName = 60;

std::string shortened(std::string text, std::size_t length) {
  return text.size() <= length ? text : text.replace(length - 3, std::string::npos, "...");
}

std::string percent(std::optional<double> ratio) { return ratio ? fmt::format("{:.0f}%", *ratio * 100) : "n/a"; }

std::string counted(std::int64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", grouped(count), count == 1 ? one : many);
}

std::string spaced(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name;
}

// A label and its text, wrapped under itself. Nothing if there is no text.
std::string line(std::string_view label, std::string_view text) {
  constexpr std::size_t kRoom = kScreenWidth - kLabelWidth;
  std::string lines;
  for (; !text.empty(); label = "") {
    const std::size_t end = std::min(text.size() <= kRoom ? text.size() : text.rfind(' ', kRoom), text.size());
    lines += fmt::format("  {:<{}}{}\n", label, kLabelWidth - 2, text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

class LaunchText {
 public:
  LaunchText(const Database& database, RunId run, std::uint64_t launch)
      : database_(database), run_(run), launch_(launch) {}

  [[nodiscard]] std::string all() const {
    if (!select("1", "kernel_results").next()) {
      throw InputError(fmt::format("run {} has no launch {}; `warpsim query kernels` lists them", run_, launch_));
    }
    if (!kernel("cycles").maybe_real(0)) return heading() + line("Cycles", "not timed");
    return heading() + line("Cycles", cycles()) + line("Instructions", instructions()) +
           line("Occupancy", occupancy()) + line("Memory", memory()) +
           line("Busiest", shares("utilization.*", "value")) +
           line("Stalls", shares("stall.*", "1.0 * value / sum(value) OVER ()")) + line("Hottest", hottest()) +
           line("Bottleneck", kernel("explanation").text(0));
  }

 private:
  [[nodiscard]] Statement select(std::string_view columns, std::string_view table, std::string_view rest = "") const {
    Statement statement =
        database_.prepare(fmt::format("SELECT {} FROM {} WHERE run_id = ? AND launch = ? {}", columns, table, rest));
    statement.with(run_, launch_);
    return statement;
  }

  [[nodiscard]] Statement kernel(std::string_view columns) const {
    Statement row = select(columns, "kernel_results");
    row.next();
    return row;
  }

  [[nodiscard]] std::string dimensions(std::string_view of) const {
    const Statement size = kernel(fmt::format("{0}_x, {0}_y, {0}_z", of));
    std::string text = size.text(0);
    if (size.whole(1) * size.whole(2) > 1) text += 'x' + size.text(1);
    return size.whole(2) > 1 ? text + 'x' + size.text(2) : text;
  }

  [[nodiscard]] std::string heading() const {
    return fmt::format("Launch {}: {}, grid {}, block {}\n", launch_, shortened(kernel("kernel").text(0), kLongestName),
                       dimensions("grid"), dimensions("block"));
  }

  [[nodiscard]] std::string cycles() const {
    const Statement row = kernel("cycles, time_ns, estimated");
    return fmt::format("{} cycles, time {}{}", grouped(row.whole(0)), format_duration(row.real(1)),
                       row.whole(2) != 0 ? " (estimated from a sample)" : "");
  }

  [[nodiscard]] std::string instructions() const {
    const Statement row = kernel("warp_instructions, ipc, 1.0 * thread_instructions / warp_instructions, code");
    const std::string code = row.text(3);
    return fmt::format("{} warp instructions, IPC {:.2f}, {:.1f} of 32 lanes active{}", grouped(row.whole(0)),
                       row.real(1), row.real(2),
                       code == "machine" ? " (machine code)"
                       : code == "ptx"   ? " (lowered from PTX)"
                                         : "");
  }

  [[nodiscard]] std::string occupancy() const {
    const Statement row = kernel("occupancy, theoretical_occupancy, occupancy_limiter, registers, shared_bytes");
    return fmt::format("{} achieved of {} possible, limited by {} ({} registers, {} B shared)",
                       percent(row.maybe_real(0)), percent(row.maybe_real(1)), spaced(row.text(2)), row.whole(3),
                       grouped(row.whole(4)));
  }

  [[nodiscard]] std::string memory() const {
    const Statement row = kernel("l1_hit_rate, l2_hit_rate, dram_bandwidth_gbs");
    return fmt::format("L1 hit rate {}, L2 hit rate {}, DRAM bandwidth {:.1f} GB/s", percent(row.maybe_real(0)),
                       percent(row.maybe_real(1)), row.real(2));
  }

  // The largest few of a family of counters.
  [[nodiscard]] std::string shares(std::string_view pattern, std::string_view share) const {
    Statement rows = select(fmt::format("substr(name, instr(name, '.') + 1), {}", share), "counters",
                            "AND name GLOB ? ORDER BY value DESC, name LIMIT 4");
    rows.add(pattern);
    std::vector<std::string> parts;
    while (rows.next() && rows.real(1) >= 0.005) {
      parts.push_back(fmt::format("{} {}", spaced(rows.text(0)), percent(rows.real(1))));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  [[nodiscard]] std::string hottest() const {
    Statement row =
        select("1.0 * stall_cycles / sum(stall_cycles) OVER (), text, line, source_file, source_line, opcode",
               "instructions", "AND stall_cycles > 0 ORDER BY stall_cycles DESC, site LIMIT 1");
    if (!row.next()) return "";
    std::string place = row.whole(2) != 0 ? fmt::format("line {}: ", row.whole(2)) : "";
    if (row.whole(4) != 0) {
      place = fmt::format("{}:{}: ", std::filesystem::path(row.text(3)).filename().string(), row.whole(4));
    }
    std::string text = row.text(row.text(1).empty() ? 5 : 1);
    std::ranges::replace(text, '\t', ' ');
    return shortened(fmt::format("{} of stalls at {}{}", percent(row.real(0)), place, text),
                     kScreenWidth - kLabelWidth);
  }

  const Database& database_;
  RunId run_;
  std::uint64_t launch_;
};

std::string kernel_lines(const Database& database, RunId run) {
  // Beside max(), SQLite takes `bottleneck` from the longest launch.
  Statement rows = database.prepare(
      "SELECT kernel, count(*), sum(cycles), sum(time_ns), sum(time_ns) / sum(sum(time_ns)) OVER (), "
      "  sum(ipc * cycles) / sum(cycles), sum(occupancy * cycles) / sum(cycles), bottleneck, max(cycles), "
      "  count(*) OVER () "
      "FROM kernel_results WHERE run_id = ? GROUP BY kernel ORDER BY 4 DESC, kernel LIMIT ?");
  rows.with(run, kMostKernelLines);
  Table table{{"kernel", "launches", "cycles", "time", "share", "IPC", "occupancy", "bottleneck"}};
  std::int64_t kernels = 0;
  while (rows.next()) {
    kernels = rows.whole(9);
    Row& row = table.rows.emplace_back(Row{shortened(rows.text(0), kLongestName / 2), grouped(rows.whole(1))});
    if (rows.maybe_real(2)) {
      row.insert(row.end(), {grouped(rows.whole(2)), format_duration(rows.real(3)), percent(rows.real(4)),
                             fmt::format("{:.2f}", rows.real(5)), percent(rows.real(6)), spaced(rows.text(7))});
    }
    row.resize(table.columns.size(), "");
  }
  const std::string lines = format_table(table, TableFormat::table);
  if (kernels <= kMostKernelLines) return lines;
  return fmt::format("{}... and {} more: `warpsim query kernels`\n", lines, kernels - kMostKernelLines);
}

std::string launches_text(const Database& database, RunId run) {
  const std::int64_t count = database.select_whole("SELECT count(*) FROM kernel_results WHERE run_id = ?", run);
  const bool few = count <= kMostLaunchesInFull;
  std::string text = few ? "" : kernel_lines(database, run) + '\n';
  Statement launches = database.prepare(
      few ? "SELECT launch FROM kernel_results WHERE run_id = ? ORDER BY launch"
          : "SELECT launch FROM kernel_results WHERE run_id = ? AND cycles > 0 ORDER BY cycles DESC, launch LIMIT 1");
  for (launches.with(run); launches.next();) {
    if (!few) text += "The longest launch (`warpsim summary --launch N` shows any other):\n";
    text += launch_summary(database, run, launches.whole(0)) + '\n';
  }
  return text;
}

std::string time_split(const Database& database, RunId run) {
  Statement row = database.prepare("SELECT total_ns, kernel_ns, copy_ns, overlap_ns FROM runs WHERE run_id = ?");
  if (!row.with(run).next() || row.real(2) == 0) return "";
  return fmt::format("Simulated time {}: kernels {}, copies {}, both at once {}, idle {}\n",
                     format_duration(row.real(0)), format_duration(row.real(1)), format_duration(row.real(2)),
                     format_duration(row.real(3)),
                     format_duration(std::max(0.0, row.real(0) - row.real(1) - row.real(2) + row.real(3))));
}

// The kernels in tools/libraries have such names.
std::string stand_in_note(const Database& database, RunId run) {
  const std::int64_t count =
      database.select_whole("SELECT count(*) FROM kernel_results WHERE run_id = ? AND kernel GLOB 'stand_in_cu*'", run);
  if (count == 0) return "";
  return fmt::format(
      "Stand-ins: {} ran warpsim's own kernels (stand_in_...) in place of cuBLAS's or cuRAND's.\n"
      "  For the real libraries' figures, record the program on a GPU with `warpsim capture`.\n",
      counted(count, "launch", "launches"));
}

std::string closing_line(const Database& database, RunId run) {
  Statement row = database.prepare(
      "SELECT workload, gpu, status, host_seconds, instructions_per_second, "
      "  (SELECT count(*) FROM kernel_results WHERE run_id = ?1) FROM runs WHERE run_id = ?1");
  row.with(run).next();
  const std::string speed = row.real(4) > 0 ? fmt::format(" ({:.3g} M warp instructions/s)", row.real(4) / 1e6) : "";
  return fmt::format("Run {} in {}: {} on {}, {}, {} in {:.2f} s{}\n", run, database.name(), row.text(0), row.text(1),
                     row.text(2), counted(row.whole(5), "launch", "launches"), row.real(3), speed);
}

}  // namespace

std::string run_summary(const Database& database, RunId run) {
  return launches_text(database, run) + time_split(database, run) + stand_in_note(database, run) +
         closing_line(database, run);
}

std::string launch_summary(const Database& database, RunId run, std::uint64_t launch) {
  return LaunchText(database, run, launch).all();
}

std::string format_duration(double nanoseconds) {
  constexpr double kStep = 1000;
  if (nanoseconds < kStep) return fmt::format("{:.0f} ns", nanoseconds);
  double amount = nanoseconds / kStep;
  for (const std::string_view unit : {"us", "ms"}) {
    if (amount < kStep) return fmt::format("{:.2f} {}", amount, unit);
    amount /= kStep;
  }
  return fmt::format("{:.2f} s", amount);
}

}  // namespace warpsim
