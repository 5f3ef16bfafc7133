// Reads the instruction lines of one Accel-Sim kernel, and builds its listing from those that it has not seen.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "traces/formats/accelsim/header.h"
#include "traces/formats/accelsim/opcodes.h"
#include "traces/formats/listing.h"

namespace warpsim::formats::accelsim {

// One execution of an instruction.
struct Executed {
  std::uint32_t op = 0;  // index into the listing
  LaneMask mask = 0;
  LaneAddresses addresses{};
  LineEnd end;    // only of barriers and mbarriers
  BulkCopy copy;  // only of bulk copies
};

class InstructionReader {
 public:
  explicit InstructionReader(const Header& header) : header_(header) {}

  // `fields` starts after the block and warp, if the line has them. The result holds until the next call.
  const Executed& read(Fields& fields);
  // Adds the op's records to the chunk, but for the one that names a phase. `rank` is the block's in its cluster.
  void add_records(const Executed& executed, unsigned rank, ptx::WarpChunk& chunk);
  // The rank above the offset, from an address in shared memory that may be generic.
  [[nodiscard]] Address cluster_address(Address address) const;
  [[nodiscard]] Record barrier_record(const Executed& executed) const;
  [[nodiscard]] const MachineOpcode& meaning_of(std::uint32_t op) const { return forms_[op].meaning; }

  [[nodiscard]] Listing& listing() { return listing_; }
  // The number of the run of ops `first` to `end`, which is added if it is new.
  std::uint32_t run_of(std::uint32_t first, std::uint32_t end);
  [[nodiscard]] std::uint32_t local_bytes() const { return local_bytes_; }

 private:
  // What stays the same in every line of one instruction.
  struct Form {
    std::uint32_t pc = 0;
    std::string text;  // from the number of results to the width
    MachineOpcode meaning;
    unsigned width = 0;
    std::uint64_t immediate = 0;
    std::size_t results = 0, sources = 0;  // registers that it names
  };

  struct Operands {
    std::vector<std::string_view> results, sources;
    std::string_view opcode;
    unsigned width = 0;
  };

  std::uint32_t identify(std::uint32_t pc, Fields& fields);
  static Operands read_operands(Fields& fields);
  [[nodiscard]] Evidence evidence_of(const Operands& operands, Fields rest) const;
  void add_op(Form form, const Operands& operands, const Fields& fields);
  void read_addresses(Fields& fields);
  void apply_immediate(Fields& fields);
  [[nodiscard]] Space space_of(const Executed& executed, unsigned rank) const;
  Address offset_in(Space space, Address address, unsigned bytes);

  const Header& header_;
  Listing listing_;
  std::vector<Form> forms_;  // beside the listing's ops
  // Each function counts its addresses from 0, so several instructions may have the same one.
  std::unordered_multimap<std::uint32_t, std::uint32_t> ops_at_;
  std::unordered_map<std::uint64_t, std::uint32_t> runs_;
  Executed executed_;
  std::uint32_t local_bytes_ = 0;
};

}  // namespace warpsim::formats::accelsim
