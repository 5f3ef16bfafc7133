// Walks through one Accel-Sim kernel file, grouped (.traceg, .tracez) or raw (.trace), an instruction at a time.
#pragma once

#include <filesystem>
#include <map>

#include "traces/formats/accelsim/clusters.h"
#include "traces/formats/accelsim/instructions.h"

namespace warpsim::formats::accelsim {

// Its methods throw InputError with the file and line.
class KernelReader {
 public:
  enum class Item : std::uint8_t { instruction, block_end, file_end };

  explicit KernelReader(const std::filesystem::path& path);
  KernelReader(const KernelReader&) = delete;
  KernelReader& operator=(const KernelReader&) = delete;

  // Every block that starts also ends, before the file does.
  Item next();
  // These describe the last item.
  [[nodiscard]] const BlockPosition& block() const { return position_; }
  [[nodiscard]] unsigned warp() const { return warp_; }
  [[nodiscard]] const Executed& executed() const { return *executed_; }

  [[nodiscard]] const LineReader& lines() const { return lines_; }
  [[nodiscard]] const Header& header() const { return header_; }
  [[nodiscard]] InstructionReader& instructions() { return instructions_; }
  [[nodiscard]] const ClusterSize& cluster_size() const { return cluster_size_; }

  // At the file's end: the launch, with what the header leaves out filled in. Adds to `warnings`.
  LaunchShape final_shape(std::vector<std::string>& warnings) const;

 private:
  struct Warp {
    LaneMask exited = 0;
    bool has_lines = false;
    bool in_copy = false;  // between the two lines that a raw trace has for one LDGSTS
    std::optional<AsyncQueue> last_commit;
  };

  struct Block {
    BlockPosition position;
    std::vector<Warp> warps;
  };

  std::optional<Item> read_outside_block();
  std::optional<Item> read_in_block();
  std::optional<Item> read_grouped_line();
  std::optional<Item> read_raw_line();
  void start_grouped_block();

  std::string_view next_in_block();
  KeyValue next_heading();
  Fields value_of(const KeyValue& heading, std::string_view key);
  bool has_ids(Fields fields);

  Coordinates read_coordinates(Fields& fields);
  std::uint64_t number_of(const Coordinates& at);
  bool enter_block(const Coordinates& at);
  [[nodiscard]] bool has_clusters() const;
  void read_place_in_cluster(Fields& fields, const Coordinates& at);
  void place_in_cluster(const Coordinates& at, const Coordinates& in_cluster);
  void read_rank(Fields& fields);
  Warp& enter_warp(Fields& fields);
  void read_instruction(Fields& fields);
  [[nodiscard]] bool has_exited() const;
  Item end_block();

  LineReader lines_;
  std::optional<std::string_view> line_;
  Header header_;
  InstructionReader instructions_;
  ClusterSize cluster_size_;
  bool line_is_unread_ = true;  // the header's reader has taken one line too many

  std::map<std::uint64_t, Block> open_;
  std::vector<bool> closed_;
  std::map<Coordinates, std::uint64_t> numbers_;
  std::uint64_t nameless_blocks_ = 0, unfinished_blocks_ = 0;
  unsigned most_warps_ = 1;

  Block* block_ = nullptr;
  BlockPosition position_;
  unsigned warp_ = 0;
  const Executed* executed_ = nullptr;

  bool grouped_ = false, in_block_ = false, block_has_exited_ = false, at_end_ = false;
  std::optional<KeyValue> heading_;  // read, but not yet acted on
  std::uint64_t warp_lines_ = 0, lines_left_ = 0;
  unsigned leading_fields_ = 0;  // of a raw line, once known
};

}  // namespace warpsim::formats::accelsim
