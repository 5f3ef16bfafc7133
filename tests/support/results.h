// A small workload, and a look into the database that it was run into.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "sim/results/database.h"
#include "sim/results/print_table.h"

namespace warpsim::test {

// The line of a launch file that names an example's PTX from anywhere.
inline std::string example_ptx(std::string_view name) {
  return "ptx = '" + std::filesystem::absolute("traces/examples").string() + "/" + std::string(name) + ".ptx'\n";
}

// A launch file whose launch is its last table, so that keys can be added to it. One launch leaves y at 3.
inline std::string small_saxpy(std::string_view keys_of_y = "") {
  return example_ptx("saxpy") + "[buffers.x]\ntype = 'f32'\ncount = 4096\ninit = 1\n" +
         "[buffers.y]\ntype = 'f32'\ncount = 4096\ninit = 1\n" + std::string(keys_of_y) +
         "\n[[launch]]\nkernel = 'saxpy'\ngrid = [32]\nblock = [128]\nargs = [4096, 2.0, 'x', 'y']\n";
}

// As CSV, without the header or the last line end.
inline std::string rows_of(const Database& database, std::string_view sql) {
  const std::string text = format_table(database.select(sql), TableFormat::csv);
  const std::size_t start = text.find('\n') + 1;
  return start == text.size() ? "" : text.substr(start, text.size() - start - 1);
}

inline std::string rows_of(const std::filesystem::path& database, std::string_view sql) {
  return rows_of(Database(database, Database::Access::read), sql);
}

// All that was simulated, in an order that does not depend on run ids.
inline std::string figures_of(const std::filesystem::path& database) {
  return rows_of(database,
                 "SELECT config_hash, input_hash, status, total_ns, launch, cycles, time_ns, bottleneck, name, value "
                 "FROM runs JOIN kernel_results USING (run_id) JOIN counters USING (run_id, launch) "
                 "ORDER BY config_hash, input_hash, launch, name");
}

}  // namespace warpsim::test
