#include "models/memory/l1_cache.h"

#include "models/memory/parameters.h"

namespace warpsim {
namespace {

constexpr std::string_view kNoPrefetcher = "none";

std::vector<std::string> prefetcher_choices() {
  std::vector<std::string> names = names_of<Prefetcher>();
  names.emplace(names.begin(), kNoPrefetcher);
  return names;
}

// clang-format off
const Param<unsigned> kWays{{.key = "l1.ways", .fallback = 32, .min = 1, .max = kMaxWays,
    .doc = "L1 associativity. What the carve-out leaves is rounded down to whole sets, and is at least one."}};
const Param<std::string> kReplacement{{.key = "l1.replacement", .fallback = "same_way",
    .choices = names_of<ReplacementPolicy>, .doc = "L1 replacement policy."}};
const Param<std::string> kPrefetcher{{.key = "l1.prefetcher", .fallback = std::string(kNoPrefetcher),
    .choices = prefetcher_choices, .doc = "L1 data prefetcher. Real cards have none."}};
const Param<bool> kIdeal{{.key = "l1.ideal", .doc = "For limit studies: every load that may use L1 hits there."}};
// clang-format on

const Counter kPrefetchedSectors{{"l1.prefetched_sectors", "sectors", "Sectors that the prefetcher asked L2 for."}};

}  // namespace

L1Cache::L1Cache(const Config& config, CrossbarPort& port)
    : config_(config),
      port_(port),
      line_shift_(lowest_bit(config[kL1LineBytes])),
      ways_(config[kWays]),
      size_(config[kL1Size]),
      ideal_(config[kIdeal]),
      shares_storage_(config[kUnifiedL1]) {
  if (const std::string name = config[kPrefetcher]; name != kNoPrefetcher) {
    prefetcher_ = make_policy<Prefetcher>(name, {config, config[kL1LineBytes]});
  }
}

void L1Cache::reset(std::uint32_t carveout) {
  const std::uint32_t bytes = size_ - (shares_storage_ ? std::min(carveout, size_) : 0);
  const unsigned sets = std::max((bytes >> line_shift_) / ways_, 1U);
  port_.limit_misses(std::size_t{sets} * ways_ * 3 / 4);  // the rest hold data that has arrived and awaits its reader
  if (tags_ && tags_->sets() == sets) {
    tags_->clear();
  } else {
    tags_.emplace(config_, config_[kReplacement], sets, ways_);
  }
}

void L1Cache::invalidate() { tags_->clear(); }

std::optional<L1Cache::Outcome> L1Cache::load(const LineAccess& access, Cycle now, Launch& launch, Counters& counters) {
  if (ideal_) return Outcome{0, count_sectors(access.sectors)};
  const unsigned set = set_of(access.line);
  CacheLine* line = tags_->find(set, access.line);
  const unsigned present = line != nullptr ? line->valid & access.sectors : 0U;
  const auto missing = static_cast<SectorMask>(access.sectors & ~present);
  if (missing == 0) return Outcome{(line->filling & present) != 0 ? Cycle{line->ready} : 0, count_sectors(present)};
  if (port_.room_at(RequestKind::read) > now) return std::nullopt;

  CacheLine evicted;
  if (line == nullptr) line = tags_->insert(set, access.line, counters, evicted);
  line->set_filling((line->ready > now ? line->filling : 0U) | missing);
  line->set_valid(line->valid | missing);
  port_.send(RequestKind::read, {access.line, missing}, now, launch, counters, line);
  return Outcome{line->ready, count_sectors(present)};
}

void L1Cache::store(const LineAccess& access, bool local, Counters& counters) {
  // A stack is private to its thread, so the bytes beside those written do not matter.
  const unsigned kept = local ? access.sectors : access.sectors & ~access.partial;
  if (kept == 0) return;
  const unsigned set = set_of(access.line);
  CacheLine* line = tags_->find(set, access.line);
  CacheLine evicted;
  if (line == nullptr) line = tags_->insert(set, access.line, counters, evicted);
  line->set_valid(line->valid | kept);
}

void L1Cache::drop(Address line) {
  const unsigned set = set_of(line);
  if (const CacheLine* found = tags_->peek(set, line)) tags_->erase(set, found);
}

void L1Cache::prefetch_after(const Prefetcher::Load& load, Cycle now, Launch& launch, Counters& counters) {
  guesses_.clear();
  prefetcher_->on_load(load, guesses_, counters);
  const auto whole_line = static_cast<SectorMask>((1U << (1U << (line_shift_ - kSectorShift))) - 1);
  for (const Address guess : guesses_) {
    const Address line = (guess & kAddressMask) >> line_shift_ << line_shift_ | launch.space;
    if (const auto outcome = this->load({line, whole_line}, now, launch, counters)) {
      counters[kPrefetchedSectors] += count_sectors(whole_line) - outcome->hits;
    }
  }
}

}  // namespace warpsim
