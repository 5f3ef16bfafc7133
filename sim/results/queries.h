// The named queries in queries/, and the parameters that any query may use.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sim/config/embedded.h"
#include "sim/results/database.h"

namespace warpsim {

// The title of each says what it shows.
std::span<const EmbeddedFile> named_queries();

// What `:run` and `:sweep` stand for; "" is the latest.
struct QueryScope {
  std::string run{}, sweep{};
};

// SQL for the name of a query, a table or a view. Anything but a single word is SQL already.
// Throws InputError, suggesting the nearest name.
std::string resolve_query(const Database& database, std::string_view query, const QueryScope& scope);

// Throws InputError for a parameter other than those two.
void bind_scope(const Database& database, Statement& statement, const QueryScope& scope);

// The view that shows a sweep with its axes as columns.
std::string sweep_view_name(std::string_view sweep);

}  // namespace warpsim
