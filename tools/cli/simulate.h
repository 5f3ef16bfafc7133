// What the commands that simulate have in common.
#pragma once

#include <string>

#include "sim/run/run.h"
#include "tools/cli/command.h"

namespace warpsim::cli {

// A plan for the workload from the options of options.h. Callers may then change it: add a recorder or a listener,
// give it jobs that they opened themselves. Throws InputError.
RunPlan plan_from(const Arguments& arguments, const std::string& workload);

enum class Summary : std::uint8_t { hide, show, if_launched };

// Runs the plan into --db with a progress bar, Ctrl-C and the budgets. Prints warnings and why a run ended badly,
// and the summary unless --quiet. The command's exit status is the outcome's.
RunOutcome simulate(const Arguments& arguments, RunPlan plan, Summary summary = Summary::show);

}  // namespace warpsim::cli
