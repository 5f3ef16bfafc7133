#include "traces/sass/flow.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace warpsim::sass {
namespace {

using enum Flow::Kind;

bool is_call(const Translation& one) { return one.flow.kind == call || one.flow.kind == indirect_call; }

class FlowGraph {
 public:
  explicit FlowGraph(std::vector<Translation>& code) : code_(code) {
    for (std::uint32_t index = 0; index < code.size(); ++index) indices_[code[index].address] = index;
  }

  [[nodiscard]] bool has(CodeAddress address) const { return indices_.contains(address); }

  [[nodiscard]] std::vector<std::uint32_t> indices_of(std::span<const CodeAddress> addresses) const {
    std::vector<std::uint32_t> found;
    for (const CodeAddress address : addresses) {
      if (has(address)) found.push_back(indices_.at(address));
    }
    return found;
  }

  // `ways_on` gives the addresses that follow a translation.
  template <typename WaysOn>
  [[nodiscard]] std::vector<bool> reachable_from(CodeAddress start, const WaysOn& ways_on) const {
    std::vector<bool> reached(code_.size());
    for (std::vector<std::uint32_t> waiting = indices_of({&start, 1}); !waiting.empty();) {
      const std::uint32_t index = waiting.back();
      waiting.pop_back();
      if (reached[index]) continue;
      reached[index] = true;
      std::ranges::copy(indices_of(ways_on(code_[index])), std::back_inserter(waiting));
    }
    return reached;
  }

 private:
  std::vector<Translation>& code_;
  std::unordered_map<CodeAddress, std::uint32_t> indices_;
};

std::vector<CodeAddress> successors_of(const Translation& one) {
  std::vector<CodeAddress> addresses = one.flow.targets;
  if (one.may_fall_through()) addresses.push_back(one.address + kOpBytes);
  return addresses;
}

// A return may go to after any call of its function.
void find_return_sites(std::vector<Translation>& code, const FlowGraph& graph, std::span<const CodeAddress> functions) {
  std::map<CodeAddress, std::vector<CodeAddress>> sites_by_callee;
  for (const Translation& one : code) {
    if (!is_call(one) || !graph.has(one.address + kOpBytes)) continue;
    for (const CodeAddress callee : one.flow.targets) sites_by_callee[callee].push_back(one.address + kOpBytes);
  }
  // The assembler also uses a call as a plain jump, and that stays within the function.
  const auto within_function = [&](const Translation& one) {
    std::vector<CodeAddress> addresses = one.flow.kind == ret ? std::vector<CodeAddress>{} : one.flow.targets;
    if (is_call(one)) std::erase_if(addresses, [&](CodeAddress to) { return std::ranges::count(functions, to) != 0; });
    if (is_call(one) || one.may_fall_through()) addresses.push_back(one.address + kOpBytes);
    return addresses;
  };
  std::map<std::size_t, std::set<CodeAddress>> sites_by_return;
  for (const auto& [callee, sites] : sites_by_callee) {
    const std::vector<bool> body = graph.reachable_from(callee, within_function);
    for (std::size_t index = 0; index < code.size(); ++index) {
      if (body[index] && code[index].flow.kind == ret) sites_by_return[index].insert(sites.begin(), sites.end());
    }
  }
  for (const auto& [index, sites] : sites_by_return) code[index].flow.targets.assign(sites.begin(), sites.end());
}

}  // namespace

void link_flow(std::vector<Translation>& code, std::span<const CodeAddress> functions) {
  const FlowGraph whole(code);
  for (Translation& one : code) {
    if (one.flow.kind == indirect_call) one.flow.targets.assign(functions.begin(), functions.end());
    std::erase_if(one.flow.targets, [&](CodeAddress target) { return !whole.has(target); });
  }
  find_return_sites(code, whole, functions);

  const std::vector<bool> reached = whole.reachable_from(code.front().address, successors_of);
  std::vector<Translation> kept;
  for (std::size_t index = 0; index < code.size(); ++index) {
    if (reached[index]) kept.push_back(std::move(code[index]));
  }
  code = std::move(kept);
  const FlowGraph graph(code);
  for (Translation& one : code) one.successors = graph.indices_of(successors_of(one));
}

}  // namespace warpsim::sass
