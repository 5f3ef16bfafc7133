#include "traces/sass/pairs.h"

#include <fmt/core.h>

#include <utility>

namespace warpsim::sass {
namespace {

RegisterSet halves_of(const RegisterSet& pairs) { return pairs | pairs << 1; }

template <typename Visit>
void for_each_pair(const RegisterSet& pairs, const Visit& visit) {
  if (pairs.none()) return;
  for (unsigned first = 0; first < kRegisterCount; first += 2) {
    if (pairs[first]) visit(first);
  }
}

// For each translation, the pairs that it reads whose wide name may be out of date.
std::vector<RegisterSet> find_joins(const std::vector<Translation>& code) {
  std::vector<RegisterSet> current(code.size(), ~RegisterSet{});
  current.front() = {};
  for (bool changed = true; std::exchange(changed, false);) {
    for (std::size_t index = 0; index < code.size(); ++index) {
      const Translation& one = code[index];
      const RegisterSet written = !one.guard.empty() ? RegisterSet{} : one.pair_writes;
      const RegisterSet after = (current[index] | one.pair_reads | written) & ~(one.writes | one.writes >> 1);
      for (const std::uint32_t next : one.successors) {
        changed = changed || (current[next] & ~after).any();
        current[next] &= after;
      }
    }
  }
  for (std::size_t index = 0; index < code.size(); ++index) current[index] = code[index].pair_reads & ~current[index];
  return current;
}

// For each translation, the registers whose narrow names are read after it.
std::vector<RegisterSet> find_live_halves(const std::vector<Translation>& code, const std::vector<RegisterSet>& joins) {
  std::vector<RegisterSet> before(code.size()), after(code.size());
  for (bool changed = true; std::exchange(changed, false);) {
    for (std::size_t index = code.size(); index-- > 0;) {
      const Translation& one = code[index];
      for (const std::uint32_t next : one.successors) after[index] |= before[next];
      const RegisterSet written = !one.guard.empty() ? RegisterSet{} : one.writes | halves_of(one.pair_writes);
      const RegisterSet live = (after[index] & ~written) | one.reads | halves_of(joins[index]);
      changed = changed || live != before[index];
      before[index] = live;
    }
  }
  return after;
}

}  // namespace

void add_joins_and_splits(std::vector<Translation>& code) {
  const std::vector<RegisterSet> joins = find_joins(code), live = find_live_halves(code, joins);
  for (std::size_t index = 0; index < code.size(); ++index) {
    Translation& one = code[index];
    for_each_pair(joins[index], [&](unsigned first) {
      one.lines.insert(one.lines.begin(), fmt::format("sass.join {}, {}, {}", pair_name(first), register_name(first),
                                                      register_name(first + 1)));
    });
    for_each_pair(one.pair_writes & (live[index] | live[index] >> 1), [&](unsigned first) {
      const auto half = [&](unsigned reg) { return live[index][reg] ? register_name(reg) : "_"; };
      one.lines.push_back(
          fmt::format("{}sass.split {{{}, {}}}, {}", one.guard, half(first), half(first + 1), pair_name(first)));
    });
  }
}

}  // namespace warpsim::sass
