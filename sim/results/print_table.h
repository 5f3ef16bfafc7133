// Rows as aligned text for people, or as CSV or JSON for programs. None depends on the locale.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "sim/results/statement.h"

namespace warpsim {

enum class TableFormat : std::uint8_t { table, csv, json, markdown };

// Throws InputError for a name that is none of those.
TableFormat table_format_named(std::string_view name);

std::string format_table(const Table& table, TableFormat format);

// The statement's rows, piece by piece. CSV and JSON are not held in memory.
void print_rows(Statement& statement, TableFormat format, const std::function<void(std::string_view)>& print);

// "1,234,567"
std::string grouped(std::uint64_t number);

}  // namespace warpsim
