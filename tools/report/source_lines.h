// The source lines that a run's instructions came from. The database names them; their text is read from the files.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "sim/results/database.h"

namespace warpsim::report {

// By file and line, with a few lines around each. Files that cannot be found or read are left out.
using SourceLines = std::map<std::pair<std::string, std::int64_t>, std::string>;

SourceLines read_source_lines(const Database& database, RunId run);

// For the terminal: each kernel's hottest lines, and what is wrong with them.
std::string hottest_lines(const Database& database, RunId run, const SourceLines& source);

}  // namespace warpsim::report
