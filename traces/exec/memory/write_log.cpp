#include "traces/exec/memory/write_log.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "traces/exec/memory/copy_bytes.h"
#include "traces/stream/basics.h"

namespace warpsim::exec {
namespace {

constexpr std::uintptr_t kLineBytes = WriteLog::kLineBytes;
constexpr std::uint64_t kAllBytes = ~std::uint64_t{0};
constexpr std::size_t kMostLinesProbed = 4;         // for a wider range, asking lane by lane is cheaper
constexpr std::uint32_t kLastFirstEntry = 1 << 16;  // far from overflow, and reached often enough to be tested

std::uintptr_t number(const std::byte* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
std::uintptr_t line_of(std::uintptr_t address) { return address / kLineBytes * kLineBytes; }

// The bits [first, first + count) of a line's mask.
std::array<std::uint64_t, 2> bytes_from(std::size_t first, std::size_t count) {
  const auto below = [](std::size_t bit) { return bit >= 64 ? kAllBytes : (std::uint64_t{1} << bit) - 1; };
  const auto upper = [](std::size_t bit) { return bit > 64 ? bit - 64 : 0; };
  const std::size_t end = first + count;
  return {below(end) & ~below(first), below(upper(end)) & ~below(upper(first))};
}

void include(std::array<std::uint64_t, 2>& mask, const std::array<std::uint64_t, 2>& more) {
  mask[0] |= more[0];
  mask[1] |= more[1];
}

// Calls `copy(first, count)` for each run of set bits.
template <typename Copy>
void for_each_run(const std::array<std::uint64_t, 2>& mask, Copy&& copy) {
  for (std::size_t half = 0; half < mask.size(); ++half) {
    for (std::uint64_t bits = mask[half]; bits != 0; bits &= bits + (bits & -bits)) {
      const unsigned first = lowest_bit(bits);
      copy(half * 64 + first, static_cast<std::size_t>(std::countr_one(bits >> first)));
    }
  }
}

// Calls `visit(offset, count)` for each part of the range that lies in one line.
template <typename Visit>
void for_each_line(const std::byte* first, std::size_t bytes, Visit&& visit) {
  for (std::size_t done = 0; done < bytes;) {
    const std::size_t count = std::min(bytes - done, kLineBytes - (number(first) + done) % kLineBytes);
    visit(done, count);
    done += count;
  }
}

void store_bytes(std::byte* to, std::uint64_t value, std::size_t bytes) {
  if (bytes == 4) {
    std::memcpy(to, &value, 4);
  } else {
    std::memcpy(to, &value, std::min(bytes, sizeof value));
  }
}

// Neighbouring lines share a shard, so that threads do not fight over host cache lines and pages.
bool in_shard(std::uintptr_t address, unsigned shard, unsigned shards) {
  constexpr unsigned kShardBits = 12;
  return shards == 1 || static_cast<std::uint32_t>(address >> kShardBits) % shards == shard;
}

}  // namespace

bool Update::apply() const {
  const std::uint64_t old = load_bytes(cell, bytes);
  const std::uint64_t value = combine(old, a, b);
  store_bytes(cell, value, bytes);
  if (result != nullptr) store_bytes(result, old, bytes);
  return load_bytes(cell, bytes) != old;
}

std::uint32_t& WriteLog::bucket(std::uintptr_t line) {
  const std::size_t mask = buckets_.size() - 1;
  std::size_t index = (line * 0x9e3779b97f4a7c15U) >> 40 & mask;
  while (buckets_[index] >= first_entry_ && lines_[buckets_[index] - first_entry_].address != line)
    index = (index + 1) & mask;
  return buckets_[index];
}

void WriteLog::fill_buckets() {
  if (lines_.size() * 4 > buckets_.size()) {
    buckets_.assign(std::bit_ceil(lines_.size() * 8), 0);
    lines_in_buckets_ = 0;
  }
  for (; lines_in_buckets_ < lines_.size(); ++lines_in_buckets_)
    bucket(lines_[lines_in_buckets_].address) = first_entry_ + static_cast<std::uint32_t>(lines_in_buckets_);
}

WriteLog::Line* WriteLog::find(std::uintptr_t line) {
  if (lines_in_buckets_ != lines_.size()) fill_buckets();
  const std::uint32_t entry = bucket(line);
  return entry < first_entry_ ? nullptr : &lines_[entry - first_entry_];
}

WriteLog::Line& WriteLog::find_or_add(std::uintptr_t line) {
  if (stored_.overlaps(line, kLineBytes)) {
    if (Line* found = lines_.back().address == line ? &lines_.back() : find(line)) return *found;
  }
  stored_.cover(line, kLineBytes);
  Line& added = lines_.emplace_back(line);
  for (std::size_t offset = 0; offset < sizeof(Line); offset += 64)
    __builtin_prefetch(reinterpret_cast<std::byte*>(&added + 1) + offset, 1);
  return added;
}

bool WriteLog::has_lines_in(std::uintptr_t start, std::size_t bytes) {
  if (bytes > kMostLinesProbed * kLineBytes || updated_.overlaps(start, bytes)) return true;
  for (std::uintptr_t line = line_of(start); line < start + bytes; line += kLineBytes) {
    if (find(line) != nullptr) return true;
  }
  return false;
}

void WriteLog::write(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (updated_.overlaps(number(to), bytes)) show_updates();
  for_each_line(to, bytes, [&](std::size_t done, std::size_t count) { write_in_line(to + done, from + done, count); });
}

void WriteLog::write_in_line(std::byte* to, const std::byte* from, std::size_t bytes) {
  Line& line = find_or_add(line_of(number(to)));
  if (line.updated) {
    const Update::Combine replace = [](std::uint64_t, std::uint64_t value, std::uint64_t) { return value; };
    for (std::size_t done = 0; done < bytes;) {
      const std::uint8_t count = (number(to) + done) % 4 == 0 && bytes - done >= 4 ? 4 : 1;
      update({.cell = to + done, .combine = replace, .a = load_bytes(from + done, count), .bytes = count});
      done += count;
    }
    return;
  }
  if (bytes == kLineBytes) {
    line.visible = line.stored = {kAllBytes, kAllBytes};
    std::memcpy(line.data.data(), from, kLineBytes);
    return;
  }
  const std::size_t offset = number(to) % kLineBytes;
  const ByteMask written = bytes_from(offset, bytes);
  include(line.visible, written);
  include(line.stored, written);
  copy_bytes(&line.data[offset], from, bytes);
}

void WriteLog::show_updates() {
  for (; updates_shown_ < updates_.size(); ++updates_shown_) {
    const Update& update = updates_[updates_shown_];
    Line& line = find_or_add(line_of(number(update.cell)));
    if (!line.updated && line.stored != ByteMask{}) set_aside_.push_back(line);
    line.stored = {};
    line.updated = true;
    if (update.hidden) continue;
    std::array<std::byte, sizeof(std::uint64_t)> old{};
    read_in_line(old.data(), update.cell, update.bytes);
    const std::uint64_t value = update.combine(std::bit_cast<std::uint64_t>(old), update.a, update.b);
    const std::size_t offset = number(update.cell) % kLineBytes;
    include(line.visible, bytes_from(offset, update.bytes));
    store_bytes(&line.data[offset], value, update.bytes);
  }
  updated_ = {};
}

void WriteLog::read(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (updated_.overlaps(number(from), bytes)) show_updates();
  for_each_line(from, bytes, [&](std::size_t done, std::size_t count) { read_in_line(to + done, from + done, count); });
}

void WriteLog::read_in_line(std::byte* to, const std::byte* from, std::size_t bytes) {
  const Line* line = stored_.overlaps(number(from), bytes) ? find(line_of(number(from))) : nullptr;
  if (line == nullptr) return copy_bytes(to, from, bytes);
  const std::size_t offset = number(from) % kLineBytes;
  const ByteMask wanted = bytes_from(offset, bytes);
  const ByteMask own{wanted[0] & line->visible[0], wanted[1] & line->visible[1]};
  if (own == wanted) return copy_bytes(to, &line->data[offset], bytes);
  copy_bytes(to, from, bytes);
  for_each_run(
      own, [&](std::size_t first, std::size_t count) { copy_bytes(to + first - offset, &line->data[first], count); });
}

bool WriteLog::commit(unsigned shard, unsigned shards) const {
  const auto store = [&](const Line& line) {
    if (!in_shard(line.address, shard, shards)) return;
    auto* const memory = reinterpret_cast<std::byte*>(line.address);  // NOLINT(performance-no-int-to-ptr)
    if ((line.stored[0] & line.stored[1]) == kAllBytes) return copy_bytes(memory, line.data.data(), kLineBytes);
    for_each_run(line.stored,
                 [&](std::size_t first, std::size_t count) { copy_bytes(memory + first, &line.data[first], count); });
  };
  std::ranges::for_each(lines_, store);
  std::ranges::for_each(set_aside_, store);
  bool changed = false;
  for (const Update& update : updates_) {
    if (in_shard(number(update.cell), shard, shards)) changed = update.apply() || changed;
  }
  return changed;
}

void WriteLog::clear() {
  first_entry_ += static_cast<std::uint32_t>(std::exchange(lines_in_buckets_, 0));
  if (first_entry_ > kLastFirstEntry) {
    std::ranges::fill(buckets_, 0);
    first_entry_ = 1;
  }
  lines_.clear();
  set_aside_.clear();
  updates_.clear();
  updates_shown_ = 0;
  stored_ = updated_ = {};
}

}  // namespace warpsim::exec
