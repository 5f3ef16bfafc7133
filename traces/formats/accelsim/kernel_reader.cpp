#include "traces/formats/accelsim/kernel_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "traces/formats/accelsim/tracez.h"

namespace warpsim::formats::accelsim {
namespace {

constexpr std::uint32_t kLastWarp = 31;
constexpr std::uint32_t kUsualRegisters = 32;
constexpr std::size_t kMostOpenBlocks = 1 << 13;  // twice what any GPU holds at once
constexpr std::size_t kMaskDigits = 8;

// A raw line starts with its block and warp. Newer tracers add the cluster, and on request the SM and its warp slot.
constexpr unsigned kBlockFields = 4, kClusterFields = 7, kSmFields = 2;

LineReader kernel_lines(const std::filesystem::path& path) {
  return lower_case(path.extension().string()) == ".tracez" ? tracez_lines(path) : LineReader(path);
}

// The tracer can put these around a polling loop, of which it then keeps one turn. They are not instructions.
bool is_loop_mark(std::string_view line) {
  constexpr std::string_view kFields = " 0 0 0 0";
  if (!line.ends_with(kFields)) return false;
  line.remove_suffix(kFields.size());
  return line.ends_with(" REPLAY_START") || line.ends_with(" REPLAY_END");
}

// The mask is the only field that early in a line with eight digits.
unsigned count_leading_fields(Fields fields, bool has_line_numbers) {
  const unsigned before_mask = has_line_numbers ? 2 : 1;
  for (unsigned index = 0; index <= kBlockFields + kClusterFields + kSmFields + before_mask; ++index) {
    if (fields.rest().empty()) break;
    if (fields.word("a mask").size() != kMaskDigits || index < kBlockFields + before_mask) continue;
    const unsigned more = index - before_mask - kBlockFields;
    if (more == 0 || more == kSmFields || more == kClusterFields || more == kClusterFields + kSmFields)
      return kBlockFields + more;
  }
  return kBlockFields;
}

}  // namespace

KernelReader::KernelReader(const std::filesystem::path& path)
    : lines_(kernel_lines(path)),
      header_(read_header(lines_, line_)),
      instructions_(header_),
      cluster_size_(header_.shape.grid) {
  const std::string file = path.filename().string();
  if (header_.shape.kernel.empty()) header_.shape.kernel = file.substr(0, file.find('.'));
}

KernelReader::Item KernelReader::next() {
  if (std::exchange(block_has_exited_, false)) return end_block();
  while (!at_end_) {
    const std::optional<Item> item = lines_left_ > 0 ? read_grouped_line()
                                     : in_block_     ? read_in_block()
                                                     : read_outside_block();
    if (item) return *item;
  }
  if (open_.empty()) return Item::file_end;
  ++unfinished_blocks_;
  position_ = open_.begin()->second.position;
  return end_block();
}

std::optional<KernelReader::Item> KernelReader::read_outside_block() {
  if (!std::exchange(line_is_unread_, false)) line_ = lines_.next_filled();
  at_end_ = !line_;
  if (at_end_) return std::nullopt;
  if (!line_->starts_with('#')) return read_raw_line();
  if (line_->starts_with("#BEGIN_TB")) start_grouped_block();
  return std::nullopt;
}

std::string_view KernelReader::next_in_block() {
  line_ = lines_.next_filled();
  if (!line_) lines_.fail("the trace is truncated: it ends inside a thread block; copy it again");
  return *line_;
}

// The next line of a block that is not part of a warp's instructions. Its key is empty at the block's end.
KeyValue KernelReader::next_heading() {
  if (heading_) return *std::exchange(heading_, std::nullopt);
  const std::string_view line = next_in_block();
  if (line.starts_with("#END_TB")) return {};
  const auto heading = key_value(line);
  if (!heading || heading->key.empty()) {
    lines_.fail_at(line, "expected `warp = N` or #END_TB; is the count in the `insts` line above too low?");
  }
  return *heading;
}

Fields KernelReader::value_of(const KeyValue& heading, std::string_view key) {
  if (heading.key != key) lines_.fail_at(*line_, fmt::format("expected `{} = ...`", key));
  return {lines_, heading.value};
}

void KernelReader::start_grouped_block() {
  grouped_ = true;
  KeyValue heading = next_heading();
  if (heading.key.empty()) {
    ++nameless_blocks_;
    return;
  }
  Fields coordinates = value_of(heading, "thread block");
  const Coordinates at = read_coordinates(coordinates);
  enter_block(at);
  bool placed = false;
  for (heading = next_heading(); heading.key.starts_with("cluster"); heading = next_heading()) {
    Fields fields(lines_, heading.value);
    if (heading.key == "cluster cta") {
      read_place_in_cluster(fields, at);
      placed = true;
    }
    if (heading.key == "cluster rank") read_rank(fields);
  }
  if (!placed) place_in_cluster(at, {});
  heading_ = heading;
  in_block_ = true;
}

std::optional<KernelReader::Item> KernelReader::read_in_block() {
  const KeyValue heading = next_heading();
  if (heading.key.empty()) {
    in_block_ = false;
    return end_block();
  }
  Fields number = value_of(heading, "warp");
  if (enter_warp(number).has_lines) lines_.fail_at(*line_, "this warp is listed twice");
  lines_left_ = warp_lines_ = value_of(next_heading(), "insts").number<std::uint64_t>("a count of instructions");
  return std::nullopt;
}

std::optional<KernelReader::Item> KernelReader::read_grouped_line() {
  const std::string_view line = next_in_block();
  if (line.starts_with('#') || line.starts_with("warp")) {
    lines_.fail_at(
        line, fmt::format("the warp above has only {} of its {} instructions", warp_lines_ - lines_left_, warp_lines_));
  }
  --lines_left_;
  if (is_loop_mark(line)) return std::nullopt;
  Fields fields(lines_, line);
  for (unsigned left = has_ids(fields) ? kBlockFields : 0; left > 0; --left)
    fields.number<std::uint32_t>("the block and the warp");
  read_instruction(fields);
  return Item::instruction;
}

// Early tracers start each line with the block and the warp. If no version is stated, the first line shows which.
bool KernelReader::has_ids(Fields fields) {
  if (header_.version == 0) {
    for (unsigned skipped = 0; skipped < (header_.has_line_numbers ? 2U : 1U); ++skipped) fields.word("an instruction");
    header_.version = fields.word("a mask").size() == kMaskDigits ? 3 : 1;
  }
  return header_.version < 3;
}

std::optional<KernelReader::Item> KernelReader::read_raw_line() {
  if (grouped_ || key_value(*line_)) lines_.fail_at(*line_, "expected #BEGIN_TB");
  if (is_loop_mark(*line_)) return std::nullopt;
  Fields fields(lines_, *line_);
  if (leading_fields_ == 0) leading_fields_ = count_leading_fields(fields, header_.has_line_numbers);
  const Coordinates at = read_coordinates(fields);
  const bool is_new = enter_block(at);
  Warp& warp = enter_warp(fields);
  unsigned unread = leading_fields_ - kBlockFields;
  if (is_new && unread >= kClusterFields) {
    for (unsigned axis = 0; axis < at.size(); ++axis) fields.word("the cluster's x, y and z");
    read_place_in_cluster(fields, at);
    read_rank(fields);
    unread -= kClusterFields;
  } else if (is_new) {
    place_in_cluster(at, {});
  }
  for (; unread > 0; --unread) fields.word("the fields that the first line has before its instruction");
  read_instruction(fields);
  const ListedOp& listed = instructions_.listing().ops[executed_->op];
  warp.in_copy = listed.op.kind == OpClass::async_copy && !warp.in_copy;
  if (warp.in_copy) return std::nullopt;
  if (listed.site.opcode.starts_with("EXIT")) {
    warp.exited |= executed_->mask;
    block_has_exited_ = has_exited();
  }
  return Item::instruction;
}

bool KernelReader::has_exited() const {
  if (!header_.has_block || block_->warps.size() < header_.shape.warps_per_block()) return false;
  for (unsigned warp = 0; warp < block_->warps.size(); ++warp) {
    if ((lanes_of_warp(header_.shape, warp) & ~block_->warps[warp].exited) != 0) return false;
  }
  return true;
}

Coordinates KernelReader::read_coordinates(Fields& fields) {
  const Dim3& grid = header_.shape.grid;
  const auto coordinate = [&](std::uint32_t size) {
    return fields.number_up_to(header_.has_grid ? size - 1 : ~0U, "a block's x, y and z, within the grid");
  };
  return {coordinate(grid.x), coordinate(grid.y), coordinate(grid.z)};
}

// Without a grid, blocks are numbered as they come.
std::uint64_t KernelReader::number_of(const Coordinates& at) {
  const Dim3& grid = header_.shape.grid;
  if (header_.has_grid) return (std::uint64_t{at[2]} * grid.y + at[1]) * grid.x + at[0];
  return numbers_.try_emplace(at, numbers_.size()).first->second;
}

// Returns whether the block starts here.
bool KernelReader::enter_block(const Coordinates& at) {
  const std::uint64_t number = number_of(at);
  if (number < closed_.size() && closed_[number]) lines_.fail_at(*line_, "this block has already ended");
  const auto [entry, is_new] = open_.try_emplace(number, Block{{number, number}, {}});
  if (open_.size() > kMostOpenBlocks) {
    lines_.fail(
        fmt::format("over {} blocks are unfinished at once; group the trace with Accel-Sim's post-traces-processing",
                    kMostOpenBlocks));
  }
  block_ = &entry->second;
  position_ = block_->position;
  return is_new;
}

// On a GPU without clusters, these fields mean nothing.
bool KernelReader::has_clusters() const {
  return header_.has_grid && (header_.architecture == 0 || header_.architecture >= kFirstWithClusters);
}

void KernelReader::read_place_in_cluster(Fields& fields, const Coordinates& at) {
  Coordinates in_cluster{};
  for (std::uint32_t& coordinate : in_cluster) {
    constexpr std::string_view kExpected = "the block's x, y and z in its cluster";
    if (has_clusters()) {
      coordinate = fields.number_up_to(kMostClusterBlocks - 1, kExpected);
    } else {
      fields.word(kExpected);
    }
  }
  place_in_cluster(at, in_cluster);
}

void KernelReader::place_in_cluster(const Coordinates& at, const Coordinates& in_cluster) {
  if (!header_.has_grid) return;
  if (!cluster_size_.learn(at, in_cluster)) {
    lines_.fail_at(
        *line_, fmt::format("no cluster of at most {} blocks fits this block and those before it", kMostClusterBlocks));
  }
  block_->position.cluster = number_of({at[0] - in_cluster[0], at[1] - in_cluster[1], at[2] - in_cluster[2]});
  position_ = block_->position;
}

void KernelReader::read_rank(Fields& fields) {
  if (has_clusters()) {
    position_.rank = block_->position.rank = fields.number_up_to(kMostClusterBlocks - 1, "a rank in the cluster");
  } else {
    fields.word("a rank in the cluster");
  }
}

KernelReader::Warp& KernelReader::enter_warp(Fields& fields) {
  const std::uint32_t last = header_.has_block ? header_.shape.warps_per_block() - 1 : kLastWarp;
  warp_ = fields.number_up_to(last, "a warp's number, within the block");
  most_warps_ = std::max(most_warps_, warp_ + 1);
  if (warp_ >= block_->warps.size()) block_->warps.resize(warp_ + 1);
  return block_->warps[warp_];
}

// A trace does not say which scoreboard a DEPBAR is for. It is taken to be that of the warp's last group of copies.
void KernelReader::read_instruction(Fields& fields) {
  executed_ = &instructions_.read(fields);
  Warp& warp = block_->warps[warp_];
  warp.has_lines = true;
  Op& op = instructions_.listing().ops[executed_->op].op;
  if (op.kind != OpClass::commit_group && op.kind != OpClass::wait_group) return;
  if (executed_->mask == 0 || op.detail == static_cast<std::uint8_t>(AsyncQueue::tensor)) return;
  if (op.kind == OpClass::commit_group) {
    warp.last_commit = static_cast<AsyncQueue>(op.detail);
  } else if (warp.last_commit) {
    op.detail = static_cast<std::uint8_t>(*warp.last_commit);
  }
}

KernelReader::Item KernelReader::end_block() {
  open_.erase(position_.number);
  closed_.resize(std::max<std::size_t>(closed_.size(), position_.number + 1));
  closed_[position_.number] = true;
  return Item::block_end;
}

LaunchShape KernelReader::final_shape(std::vector<std::string>& warnings) const {
  if (unfinished_blocks_ > 0) {
    warnings.push_back(fmt::format(
        "the raw trace ends before {} of its blocks do, which are replayed as far as they go", unfinished_blocks_));
  }
  LaunchShape shape = header_.shape;
  const std::uint64_t blocks = std::ranges::count(closed_, true) + nameless_blocks_;
  if (!header_.has_grid) shape.grid.x = static_cast<std::uint32_t>(std::max<std::uint64_t>(blocks, 1));
  if (!header_.has_block) shape.block.x = most_warps_ * kWarpSize;
  if (shape.registers == 0) shape.registers = kUsualRegisters;
  shape.local_bytes = instructions_.local_bytes();
  shape.cluster = cluster_size_.size();
  if (blocks < shape.grid.count()) {
    const std::string found = fmt::format("it has {} of its {} thread blocks", blocks, shape.grid.count());
    if (closed_.size() < shape.grid.count()) lines_.fail("the trace is truncated: " + found + "; copy it again");
    warnings.push_back(found + ", and the others are replayed as empty");
  }
  if (!cluster_size_.tiles_grid()) lines_.fail("the trace is damaged: its clusters do not all have the same size");
  return shape;
}

}  // namespace warpsim::formats::accelsim
