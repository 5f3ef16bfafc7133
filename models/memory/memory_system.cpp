#include "models/memory/memory_system.h"

#include "models/memory/parameters.h"
#include "models/memory/time_order.h"

namespace warpsim {

MemorySystem::MemorySystem(const Config& config)
    : map_(config), tlb_(config), least_latency_(config[kL2Latency]), line_bytes_(config[kL2LineBytes]) {
  for (unsigned sm = 0; sm < config[kSmCount]; ++sm) {
    gpc_of_sm_.push_back(gpc_of_sm(config, sm));
    partition_of_sm_.push_back(gpc_of_sm_.back() % config[kL2Partitions]);
  }
  gpcs_.assign(gpc_of_sm_.back() + 1,
               Gpc{.port = GpcPort(config), .by_section = std::vector<std::vector<Routed>>(map_.sections())});
  sections_.reserve(map_.sections());
  for (unsigned section = 0; section < map_.sections(); ++section)
    sections_.push_back({L2Section(config, map_, section)});
}

void MemorySystem::accept(CrossbarPort& port) {
  const std::span<Request> requests = port.requests();
  gpcs_[gpc_of_sm_[requests.front().sm]].accepted.push_back(requests);
  if (!port.needs_translation()) return;
  for (Request& request : requests) {
    if (request.translation == Translation::hit) continue;
    request.walk = static_cast<std::uint32_t>(tlb_.delay(request, request.launch->stats.front().counters));
  }
}

void MemorySystem::route(unsigned gpc_number, Cycle window_start, unsigned thread) {
  Gpc& gpc = gpcs_[gpc_number];
  if (gpc.routed) {
    for (std::vector<Routed>& routed : gpc.by_section) routed.clear();
  }
  gpc.routed = !gpc.accepted.empty();
  if (!gpc.routed) return;
  const auto each_request = [&](const auto& visit) {
    for (const std::span<Request> requests : gpc.accepted) {
      for (Request& request : requests) visit(&request, request.sent);
    }
  };
  sort_by_time(window_start, each_request, gpc.sorted);
  for (Request* request : gpc.sorted) {
    const Location location = map_.locate(request->access.line);
    const Cycle slice_free = sections_[location.section].l2.free_at(location, partition_of_sm_[request->sm]);
    gpc.port.pass(*request, std::max(slice_free, window_start) - window_start, request->launch->stats[thread].counters);
    gpc.by_section[location.section].push_back({request, location, request->sent});
  }
  gpc.accepted.clear();
}

void MemorySystem::serve(unsigned section_number, Cycle window_start, unsigned thread) {
  const auto has_requests = [&](const Gpc& gpc) { return gpc.routed && !gpc.by_section[section_number].empty(); };
  if (std::ranges::none_of(gpcs_, has_requests)) return;
  Section& section = sections_[section_number];
  const auto each_request = [&](const auto& visit) {
    for (const Gpc& gpc : gpcs_) {
      for (const Routed& routed : gpc.by_section[section_number]) {
        __builtin_prefetch(routed.request, 1);
        visit(&routed, routed.sent);
      }
    }
  };
  sort_by_time(window_start, each_request, section.sorted);
  for (std::size_t index = 0; index < section.sorted.size(); ++index) {
    constexpr std::size_t kLookahead = 4;
    if (index + kLookahead < section.sorted.size()) {
      const Routed& later = *section.sorted[index + kLookahead];
      section.l2.prefetch(later.location, partition_of_sm_[later.request->sm]);
    }
    const Routed* routed = section.sorted[index];
    Request& request = *routed->request;
    LaunchStats& stats = request.launch->stats[thread];
    const Cycle reply = section.l2.serve(request, routed->location, partition_of_sm_[request.sm], stats.counters);
    request.reply = reply + request.walk;
    // A launch's fixed end cost covers one unloaded trip, so only a backlog of writes makes it longer.
    if (!returns_data(request.kind)) {
      stats.last_activity = std::max(stats.last_activity, reply - std::min(reply, least_latency_));
    }
  }
}

void MemorySystem::preload(Address first, std::uint64_t bytes) {
  Counters uncounted;
  for (Address line = first & ~(line_bytes_ - 1); line < first + bytes; line += line_bytes_) {
    const Location location = map_.locate(line);
    sections_[location.section].l2.preload(line, location, uncounted);
  }
}

void MemorySystem::clear_caches() {
  for (Section& section : sections_) section.l2.clear();
}

}  // namespace warpsim
