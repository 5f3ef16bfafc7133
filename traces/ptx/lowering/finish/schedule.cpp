#include "traces/ptx/lowering/finish/schedule.h"

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/range/iterator_range_core.hpp>

#include <algorithm>

#include "traces/ptx/lowering/finish/dependences.h"
#include "traces/ptx/lowering/finish/liveness.h"

namespace warpsim::ptx::lowering {
namespace {

using Index = std::uint32_t;
using DependenceGraph = boost::compressed_sparse_row_graph<boost::directedS, boost::no_property, Dependence,
                                                           boost::no_property, Index, Index>;

constexpr std::size_t kWindow = 256;  // how far ahead an instruction may be taken from
constexpr int kPredicates = 7;
constexpr int kLeastRoom = 4;     // beyond what the first order needs
constexpr int kReserve = 4;       // registers that filler instructions leave for those that matter
constexpr int kChainReserve = 6;  // and that loads of addresses leave for the loads that use them

// A count of live registers.
struct Pressure {
  int general = 0, predicates = 0;

  void add(File file, int count) { (file == File::general ? general : predicates) += count; }
  void add(const Pressure& more) { *this = {general + more.general, predicates + more.predicates}; }
};

DependenceGraph make_graph(const std::vector<Dependence>& dependences, std::size_t instructions) {
  std::vector<std::pair<Index, Index>> edges;
  edges.reserve(dependences.size());
  for (const Dependence& dependence : dependences) edges.emplace_back(dependence.from, dependence.to);
  return {boost::edges_are_unsorted_multi_pass, edges.begin(), edges.end(), dependences.begin(),
          static_cast<Index>(instructions)};
}

// List scheduling by the longest path to the block's end. For each instruction that is still to come, it keeps the
// pressure there would be after it if the rest ran in their first order: so no choice can lead into a dead end.
class BlockScheduler {
 public:
  BlockScheduler(Body& body, Node node, const Homes& homes, std::vector<std::vector<Index>>& readers)
      : body_(body),
        code_(body.blocks[node].code),
        graph_(make_graph(find_dependences(body, node, homes), code_.size())),
        readers_(readers),
        nodes_(code_.size()) {
    for (Index index = static_cast<Index>(code_.size()); index-- > 0;) {
      Entry& entry = nodes_[index];
      entry.height = assumed_latency(*code_[index]);
      entry.is_wall = code_[index]->effect == Effect::wall || code_[index]->form == Form::phi;
      for (const auto edge : boost::make_iterator_range(boost::out_edges(index, graph_))) {
        const Dependence& dependence = graph_[edge];
        entry.height = std::max(entry.height, dependence.latency + nodes_[dependence.to].height);
        const unsigned own_load = dependence.latency == kAssumedLoadLatency ? 1 : 0;
        entry.loads_ahead = std::max(entry.loads_ahead, own_load + nodes_[dependence.to].loads_ahead);
        ++nodes_[dependence.to].unmet;
      }
    }
  }

  // `general` and `predicates` are the pressure after each instruction in the first order.
  void run(const std::vector<Value>& live_out, const unsigned* general, const unsigned* predicates, int limit) {
    // Rather than wait for each load alone, the assembler makes room, in uniform registers for one.
    limit_ = std::max(limit, static_cast<int>(*std::max_element(general, general + nodes_.size())) + kLeastRoom);
    find_readers(live_out);
    for (Index index = 0; index < nodes_.size(); ++index) {
      nodes_[index].pressure = {static_cast<int>(general[index]), static_cast<int>(predicates[index])};
    }
    live_ = {nodes_.front().pressure.general - growth(0).general,
             nodes_.front().pressure.predicates - growth(0).predicates};
    std::vector<Instr*> order;
    for (Index next = 0; order.size() < code_.size();) {
      for (; next < code_.size() && window_.size() < kWindow; ++next) window_.push_back(next);
      const std::size_t place = choose();
      order.push_back(code_[window_[place]]);
      issue(place);
    }
    for (const Value value : live_out) readers_[value].clear();
    code_ = std::move(order);
  }

 private:
  struct Entry {
    std::uint32_t height = 0, ready = 0, unmet = 0;
    std::uint32_t loads_ahead = 0;  // on the way to the block's end, each waiting for the one before
    Pressure pressure;
    bool is_wall = false;
    std::vector<Value> reads;  // each once, but not uniform ones
  };

  void find_readers(const std::vector<Value>& live_out) {
    for (Index index = 0; index < code_.size(); ++index) {
      if (code_[index]->form == Form::phi) continue;
      for_each_use(*code_[index], [&](Value value) {
        std::vector<Index>& readers = readers_[value];
        if (body_.values[value].file == File::uniform || (!readers.empty() && readers.back() == index)) return;
        readers.push_back(index);
        nodes_[index].reads.push_back(value);
      });
    }
    for (const Value value : live_out) readers_[value].push_back(static_cast<Index>(code_.size()));
  }

  [[nodiscard]] Pressure registers_written(Index index) const {
    Pressure written;
    if (code_[index]->form == Form::phi) return written;
    for_each_result(*code_[index], [&](Value value) {
      if (!readers_[value].empty() && file_of(value) != File::uniform) written.add(file_of(value), 1);
    });
    return written;
  }

  [[nodiscard]] File file_of(Value value) const { return body_.values[value].file; }

  // The change in live registers if the instruction ran now.
  [[nodiscard]] Pressure growth(Index index) const {
    Pressure change = registers_written(index);
    for (const Value value : nodes_[index].reads) {
      if (readers_[value].size() == 1) change.add(file_of(value), -1);
    }
    return change;
  }

  [[nodiscard]] bool is_better(const Entry& a, const Entry& b) const {
    const std::uint32_t a_start = std::max(a.ready, now_);
    const std::uint32_t b_start = std::max(b.ready, now_);
    return a_start != b_start ? a_start < b_start : a.height > b.height;
  }

  // A place in the window. Its first instruction can always go.
  [[nodiscard]] std::size_t choose() const {
    std::size_t best = 0;
    if (nodes_[window_.front()].is_wall) return best;
    Pressure peak = live_;
    std::uint32_t tallest = 0;
    for (std::size_t place = 1; place < window_.size(); ++place) {
      const Entry& before = nodes_[window_[place - 1]];
      const Entry& entry = nodes_[window_[place]];
      if (entry.is_wall) break;
      peak = {std::max(peak.general, before.pressure.general), std::max(peak.predicates, before.pressure.predicates)};
      tallest = std::max(tallest, before.height);
      if (entry.unmet != 0 || !is_better(entry, nodes_[window_[best]])) continue;
      const Pressure more = growth(window_[place]);
      const int limit = limit_ - (entry.loads_ahead >= 2 ? kChainReserve : 2 * entry.height < tallest ? kReserve : 0);
      if (more.general > 0 && peak.general + more.general > limit) continue;
      if (more.predicates <= 0 || peak.predicates + more.predicates <= kPredicates) best = place;
    }
    return best;
  }

  void issue(std::size_t place) {
    const Index index = window_[place];
    const Pressure written = registers_written(index);
    live_.add(growth(index));
    for (std::size_t earlier = 0; earlier < place; ++earlier) nodes_[window_[earlier]].pressure.add(written);
    for (const Value value : nodes_[index].reads) {
      std::vector<Index>& readers = readers_[value];
      const bool was_last = readers.back() == index;
      readers.erase(std::find(readers.begin(), readers.end(), index));
      const Index dies_at = readers.empty() ? 0 : readers.back();
      for (std::size_t earlier = place; was_last && earlier-- > 0 && window_[earlier] >= dies_at;) {
        nodes_[window_[earlier]].pressure.add(file_of(value), -1);
      }
    }
    window_.erase(window_.begin() + static_cast<std::ptrdiff_t>(place));
    now_ = std::max(now_, nodes_[index].ready);
    for (const auto edge : boost::make_iterator_range(boost::out_edges(index, graph_))) {
      Entry& successor = nodes_[graph_[edge].to];
      successor.ready = std::max(successor.ready, now_ + graph_[edge].latency);
      --successor.unmet;
    }
    if (code_[index]->issues()) ++now_;
  }

  const Body& body_;
  std::vector<Instr*>& code_;
  DependenceGraph graph_;
  std::vector<std::vector<Index>>& readers_;  // of each value, those still to come
  std::vector<Entry> nodes_;
  std::vector<Index> window_;
  std::uint32_t now_ = 0;
  Pressure live_;
  int limit_ = 0;
};

}  // namespace

void schedule(Body& body, const Homes& homes, unsigned limit, Recomputed recomputed) {
  const Liveness liveness(body);
  const std::vector<Life> lives = liveness.lives(recomputed);
  const std::vector<unsigned> general = liveness.pressure(lives);
  const std::vector<unsigned> predicates = liveness.pressure(lives, File::predicate);
  std::vector<std::vector<Index>> readers(body.values.size());
  for (const Node node : body.order) {
    if (body.blocks[node].code.empty()) continue;
    const std::size_t first = liveness.start_of(node) / kPointsPerInstr;
    BlockScheduler(body, node, homes, readers)
        .run(liveness.live_out(node), &general[first], &predicates[first], static_cast<int>(limit));
  }
}

}  // namespace warpsim::ptx::lowering
