#include <fmt/format.h>

#include <array>

#include "sim/results/compare.h"
#include "sim/results/print_table.h"
#include "tools/cli/options.h"

namespace warpsim::cli {
namespace {

constexpr Option kFirst{.names = "RUN", .help = "A run_id; by default the one before the other"};
constexpr Option kSecond{.names = "OTHER", .help = "A run_id; by default the latest"};

struct Part {
  std::string_view section, title, if_empty;
};

constexpr auto kParts = std::to_array<Part>({{"run", "Run", ""},
                                             {"config", "Config", "The configs are the same."},
                                             {"total", "Totals", ""},
                                             {"kernel", "Kernels", ""},
                                             {"counter", "Counters that moved", "No counter moved."}});

void print_for_people(const Table& comparison, RunId first, RunId second) {
  std::vector<std::string> blocks;
  for (const Part& part : kParts) {
    Table table{{std::string(part.title), fmt::format("run {}", first), fmt::format("run {}", second), "change"}};
    for (const Row& row : comparison.rows) {
      if (std::get<std::string>(row[0]) != part.section) continue;
      const auto* change = std::get_if<double>(&row[4]);
      table.rows.push_back({row[1], row[2], row[3], change != nullptr ? fmt::format("{:+.1f}%", *change * 100) : ""});
    }
    if (!table.rows.empty()) blocks.push_back(format_table(table, TableFormat::table));
    if (table.rows.empty() && !part.if_empty.empty()) blocks.push_back(fmt::format("{}\n", part.if_empty));
  }
  fmt::print("{}", fmt::join(blocks, "\n"));
}

int compare(const Arguments& arguments) {
  const Database database(arguments.text(kDatabase), Database::Access::read);
  const RunId second = database.find_run(arguments.text(kSecond));
  const RunId first = arguments.has(kFirst)
                          ? database.find_run(arguments.text(kFirst))
                          : database.select_whole("SELECT max(run_id) FROM runs WHERE run_id < ?", second);
  if (first == 0)
    throw InputError(fmt::format("{}: there is only one run, so nothing to compare it with", database.name()));
  const Table comparison = compare_runs(database, first, second);
  if (const TableFormat format = table_format_named(arguments.text(kFormat)); format != TableFormat::table) {
    fmt::print("{}", format_table(comparison, format));
  } else {
    print_for_people(comparison, first, second);
  }
  return kSuccess;
}

const RegisterCommand kCompare{{.name = "compare",
                                .summary = "Show what differs between two runs' configs, and which counters moved",
                                .example = "warpsim compare 1 2",
                                .options = {kFirst, kSecond, kDatabase, kFormat},
                                .run = compare}};

}  // namespace
}  // namespace warpsim::cli
