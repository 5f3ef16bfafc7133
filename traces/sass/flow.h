// Joins a kernel's translations into a flow graph.
#pragma once

#include <span>
#include <vector>

#include "traces/sass/translation.h"

namespace warpsim::sass {

// `code` starts with the kernel's entry, and `functions` are where an indirect call may go. Gives every indirect call
// and return its targets, and every translation its successors, and keeps only those that can be reached.
void link_flow(std::vector<Translation>& code, std::span<const CodeAddress> functions);

}  // namespace warpsim::sass
