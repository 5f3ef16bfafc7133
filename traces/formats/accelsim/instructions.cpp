#include "traces/formats/accelsim/instructions.h"

#include <fmt/format.h>

#include <algorithm>

namespace warpsim::formats::accelsim {
namespace {

constexpr std::uint32_t kMostOperands = 16, kWidestAccess = 16;
constexpr std::size_t kMostInstructions = 1 << 19;  // different ones, in a kernel
constexpr Address kConstantMask = 0xffff;
constexpr Address kClusterWindowBytes = 16 * kWindowBytes;  // the shared memories of the largest cluster, by rank

// kNoReg for the registers that always read as zero or true.
Reg register_named(std::string_view name, const Fields& fields) {
  const std::size_t digits = std::min(name.find_first_of("0123456789ZT"), name.size());
  const std::string_view file = name.substr(0, digits);
  const std::string_view number = name.substr(digits);
  unsigned index = 0;
  const bool constant = number == "Z" || number == "T";
  const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), index);
  if (constant || (error == std::errc{} && end == number.data() + number.size() && index <= 255)) {
    if (file == "R") return constant || index == 255 ? kNoReg : general_reg(index);
    if (file == "UR") return constant || index == 63 ? kNoReg : uniform_reg(index);
    if (file == "P") return constant || index == 7 ? kNoReg : predicate_reg(index);
    if (file == "UP") return constant || index == 7 ? kNoReg : uniform_predicate_reg(index);
  }
  fields.fail(name, "a register, such as R4");
}

std::uint8_t width_of(Reg reg, std::uint8_t width) { return reg >= uniform_reg(0) ? width : std::uint8_t{1}; }

std::uint32_t records_of(const MachineOpcode& meaning, bool has_addresses) {
  const OpClass kind = meaning.op.kind;
  const bool has_optional_record = meaning.names_barrier || (kind == OpClass::constant_load && has_addresses);
  return has_optional_record ? 1 : warpsim::records_of(kind).least;
}

// A trace has no reuse flags. The assembler sets one where the next instruction reads the same register in that slot.
std::uint8_t reused_sources(const Op& previous, const Op& op) {
  unsigned reused = 0;
  for (std::size_t slot = 0; slot < op.sources.size(); ++slot) {
    const Reg reg = op.sources[slot];
    if (reg >= general_reg(0) && reg == previous.sources[slot] && reg != previous.result) reused |= 1U << slot;
  }
  return previous.pc + kOpBytes == op.pc && previous.kind == op.kind ? static_cast<std::uint8_t>(reused) : 0;
}

void add_bulk_record(Space space, const BulkCopy& copy, ptx::WarpChunk& chunk) {
  const std::size_t first = chunk.lists.size();
  if (space == Space::global) {
    chunk.lists.insert(chunk.lists.end(), copy.runs.begin(), copy.runs.end());
  } else {
    chunk.lists.insert(chunk.lists.end(), {0, copy.bytes});
  }
  chunk.records.push_back(Record::runs(space, first, static_cast<std::int32_t>((chunk.lists.size() - first) / 2)));
}

// Before Volta, an instruction has 8 bytes, and each fourth slot holds scheduling bits.
std::uint32_t modelled_pc(std::uint32_t pc, std::uint32_t architecture) {
  const std::uint32_t slot = pc / 8;
  return architecture >= 50 && architecture < 70 ? (slot - slot / 4) * kOpBytes : pc;
}

}  // namespace

const Executed& InstructionReader::read(Fields& fields) {
  const auto source_line = header_.has_line_numbers ? fields.number<std::uint32_t>("a source line number") : 0;
  const auto pc = fields.number<std::uint32_t>("an instruction's address, in hexadecimal", 16);
  executed_.mask = fields.number<LaneMask>("a mask of 8 hexadecimal digits", 16);
  const std::size_t known = forms_.size();
  executed_.op = identify(pc, fields);
  const Form& form = forms_[executed_.op];
  const MachineOpcode& meaning = form.meaning;
  if (form.width > 0) read_addresses(fields);
  if (meaning.is_bulk) {
    read_bulk_copy(fields, meaning.space == Space::global, executed_.copy);
  } else if (uses_phase(meaning.op.kind) || meaning.mbarrier.initialises || meaning.names_barrier) {
    read_line_end(fields, form.results + form.sources, executed_.end);
  }
  if (forms_.size() > known) {
    listing_.ops.back().site.source_line = source_line;
    apply_immediate(fields);
  }
  return executed_;
}

std::uint32_t InstructionReader::identify(std::uint32_t pc, Fields& fields) {
  const std::string_view text = fields.rest();
  const auto matches = [&](std::uint32_t op) {
    const Form& form = forms_[op];
    const std::size_t length = form.text.size();
    if (form.pc != pc || !text.starts_with(form.text) || (text.size() > length && text[length] > ' ')) return false;
    fields.skip(length);
    return true;
  };
  if (executed_.op + 1 < forms_.size() && matches(executed_.op + 1)) return executed_.op + 1;
  for (auto [entry, end] = ops_at_.equal_range(pc); entry != end; ++entry) {
    if (matches(entry->second)) return entry->second;
  }
  if (forms_.size() == kMostInstructions || ops_at_.count(pc) == kMostInstructions >> 9) {
    fields.fail(text, fmt::format("at most {} different instructions in a kernel, and {} at one address",
                                  kMostInstructions, kMostInstructions >> 9));
  }
  const Operands operands = read_operands(fields);
  const std::string_view fixed = trimmed(text.substr(0, text.size() - fields.rest().size()));
  ops_at_.emplace(pc, forms_.size());
  add_op({pc, std::string(fixed), machine_opcode(operands.opcode, evidence_of(operands, fields)), operands.width, 0,
          operands.results.size(), operands.sources.size()},
         operands, fields);
  return static_cast<std::uint32_t>(forms_.size() - 1);
}

InstructionReader::Operands InstructionReader::read_operands(Fields& fields) {
  Operands operands;
  operands.results.resize(fields.number_up_to(kMostOperands, "the number of result registers"));
  for (std::string_view& name : operands.results) name = fields.word("a result register");
  operands.opcode = fields.word("an opcode");
  if (operands.opcode[0] < 'A' || operands.opcode[0] > 'Z') fields.fail(operands.opcode, "an opcode, such as FFMA");
  operands.sources.resize(fields.number_up_to(kMostOperands, "the number of source registers"));
  for (std::string_view& name : operands.sources) name = fields.word("a source register");
  if (!has_own_fields(operands.opcode)) operands.width = fields.number_up_to(256, "the width of the access, or 0");
  return operands;
}

Evidence InstructionReader::evidence_of(const Operands& operands, Fields rest) const {
  constexpr std::uint32_t kFirstWithValues = 6;
  const auto is_general = [](std::string_view name) { return name.starts_with('R'); };
  Evidence evidence{.has_result = !operands.results.empty(),
                    .has_addresses = operands.width > 0,
                    .discards_result = !operands.results.empty() && operands.results[0] == "R255",
                    .general_sources = static_cast<unsigned>(std::ranges::count_if(operands.sources, is_general)),
                    .rest = outline_of(rest)};
  evidence.has_barrier_operands = header_.version >= kFirstWithValues && evidence.rest.numbers == 2;
  // Newer tracers put a flag before a warpgroup product's width and immediate.
  if (evidence.rest.numbers > 2) evidence.commits = rest.word("a flag") == "1";
  return evidence;
}

void InstructionReader::add_op(Form form, const Operands& operands, const Fields& fields) {
  Op op = form.meaning.op;
  op.pc = modelled_pc(form.pc, header_.architecture);
  for (const std::string_view name : operands.results) {
    // The tracer takes any first operand for a result, but a barrier reads its own.
    Reg& place = form.meaning.names_barrier ? op.sources.back() : op.result == kNoReg ? op.result : op.second_result;
    place = register_named(name, fields);
  }
  op.result_width = op.result == kNoReg ? 0 : width_of(op.result, op.result_width);
  // Operands keep their slots, which their widths go by, unless there are more than fit.
  const bool crowded = operands.sources.size() > op.sources.size();
  for (std::size_t slot = 0; const std::string_view name : operands.sources) {
    const Reg reg = register_named(name, fields);
    if (slot == op.sources.size() || (crowded && reg == kNoReg)) continue;
    op.sources[slot] = reg;
    op.extra_width[slot] = static_cast<std::uint8_t>(width_of(reg, form.meaning.source_widths[slot]) - 1);
    ++slot;
  }
  if (!listing_.ops.empty()) op.reused = reused_sources(listing_.ops.back().op, op);

  std::vector<std::string_view> names = operands.results;
  names.insert(names.end(), operands.sources.begin(), operands.sources.end());
  const std::string text = fmt::format("{:04x} {} {}", form.pc, operands.opcode, fmt::join(names, ", "));
  listing_.ops.push_back({op,
                          records_of(form.meaning, form.width > 0),
                          {.opcode = std::string(operands.opcode),
                           .text = std::string(trimmed(text)).append(form.meaning.known ? "" : kUnknownMark)}});
  forms_.push_back(std::move(form));
}

void InstructionReader::read_addresses(Fields& fields) {
  enum Mode : std::uint8_t { kList, kStride, kDeltas };
  const std::uint32_t mode = fields.number_up_to(kDeltas, "address mode 0, 1 or 2");
  if (mode == kList) {
    for_each_bit(executed_.mask, [&](unsigned lane) {
      executed_.addresses[lane] = fields.number<Address>("an address for each active lane", 16);
    });
    return;
  }
  auto address = fields.number<Address>("the first lane's address", 16);
  const auto stride = mode == kStride ? fields.number<std::int64_t>("a stride") : 0;
  if (executed_.mask == 0) return;
  executed_.addresses[lowest_bit(executed_.mask)] = address;
  for_each_bit(executed_.mask & (executed_.mask - 1), [&](unsigned lane) {
    address += mode == kStride ? stride : fields.number<std::int64_t>("a step for each active lane after the first");
    executed_.addresses[lane] = address;
  });
}

// Only two kinds of instruction take time that depends on it. Tracers before version 4 leave junk in its place.
void InstructionReader::apply_immediate(Fields& fields) {
  constexpr std::int64_t kLongestSleep = 1'000'000, kMostGroups = 63;
  Op& op = listing_.ops.back().op;
  const bool matters = op.kind == OpClass::sleep || op.kind == OpClass::wait_group;
  if (!matters || header_.version < 4 || fields.rest().empty()) return;
  const auto immediate = fields.number<std::int64_t>("an immediate");
  if (op.kind == OpClass::sleep) {
    forms_.back().immediate = std::clamp<std::int64_t>(immediate, 0, kLongestSleep);
  } else {
    op.amount = static_cast<std::uint32_t>(std::clamp<std::int64_t>(immediate, 0, kMostGroups));
  }
}

Space InstructionReader::space_of(const Executed& executed, unsigned rank) const {
  const Address first = executed.addresses[lowest_bit(executed.mask)];
  if (header_.local_base != 0 && first - header_.local_base < kWindowBytes) return Space::local;
  const Address window = header_.architecture >= kFirstWithClusters ? kClusterWindowBytes : kWindowBytes;
  if (header_.shared_base == 0 || first - header_.shared_base >= window) return Space::global;
  bool all_own = true;
  for_each_bit(executed.mask, [&](unsigned lane) {
    all_own &= (executed.addresses[lane] - header_.shared_base) / kWindowBytes == rank;
  });
  return all_own || window == kWindowBytes ? Space::shared : Space::remote_shared;
}

Address InstructionReader::cluster_address(Address address) const {
  const bool is_generic = address - header_.shared_base < kClusterWindowBytes;
  return (is_generic ? address - header_.shared_base : address) % kClusterWindowBytes;
}

Address InstructionReader::offset_in(Space space, Address address, unsigned bytes) {
  address &= ~Address{bytes - 1};
  if (space == Space::global) return address & kGlobalMask;
  if (space == Space::remote_shared) return cluster_address(address);
  if (space == Space::constant) return address & kConstantMask;
  Address offset = address % kWindowBytes;
  if (space == Space::shared) return offset;
  // A stack grows down from the top of its window, and the model's grows up from 0.
  if (offset >= kWindowBytes / 2) offset = kWindowBytes - bytes - offset;
  local_bytes_ = std::max(local_bytes_, static_cast<std::uint32_t>(offset + bytes));
  return offset;
}

// Each of the two operands is an immediate or a register, which has the number in its lowest bits and the count of
// threads in its upper half.
Record InstructionReader::barrier_record(const Executed& executed) const {
  constexpr std::uint64_t kNumberBits = 0xf, kThreadBits = 0xfff;
  const Form& form = forms_[executed.op];
  if (!form.meaning.names_barrier) return Record::barrier(0, 0, true);
  const LineEnd& end = executed.end;
  const unsigned lane = lowest_bit(executed.mask);
  const std::uint64_t number =
      form.results > 0 ? end.first_register[lane] : static_cast<std::uint64_t>(end.immediates[0]);
  const std::uint64_t threads = form.sources > 0 ? end.last_register[lane] >> 16
                                                 : static_cast<std::uint64_t>(end.immediates[form.results > 0 ? 0 : 1]);
  return Record::barrier(static_cast<unsigned>(number & kNumberBits), static_cast<std::int32_t>(threads & kThreadBits),
                         true);
}

void InstructionReader::add_records(const Executed& executed, unsigned rank, ptx::WarpChunk& chunk) {
  const ListedOp& listed = listing_.ops[executed.op];
  const Form& form = forms_[executed.op];
  if (listed.records == 0 || executed.mask == 0) return;
  if (listed.op.kind == OpClass::sleep) return chunk.records.push_back(Record::value(form.immediate));
  if (form.meaning.names_barrier) return chunk.records.push_back(barrier_record(executed));
  if (form.meaning.is_bulk) return add_bulk_record(*form.meaning.space, executed.copy, chunk);
  if (uses_phase(listed.op.kind)) return;

  const LaneMask mask = form.width == 0 ? 0 : executed.mask & form.meaning.address_lanes;
  const unsigned bytes =
      form.meaning.bytes != 0 ? form.meaning.bytes : std::bit_floor(std::clamp(form.width, 1U, kWidestAccess));
  const Space space = form.meaning.space ? *form.meaning.space : mask == 0 ? Space::global : space_of(executed, rank);
  LaneAddresses offsets{};
  for_each_bit(mask, [&](unsigned lane) { offsets[lane] = offset_in(space, executed.addresses[lane], bytes); });
  chunk.records.push_back(access_record(space, bytes, mask, offsets, chunk.lists));
  // Grouped traces drop an asynchronous copy's shared addresses, so they are taken to be free of conflicts.
  if (listed.records == 2)
    chunk.records.push_back(Record::strided(Space::shared, bytes, mask, 0, static_cast<std::int32_t>(bytes)));
}

std::uint32_t InstructionReader::run_of(std::uint32_t first, std::uint32_t end) {
  const auto [entry, added] = runs_.try_emplace(std::uint64_t{first} << 32 | end, listing_.runs.size());
  if (added) {
    Run& run = listing_.runs.emplace_back(Run{.first = first, .end = end});
    for (std::uint32_t op = first; op < end; ++op) run.records += listing_.ops[op].records;
  }
  return entry->second;
}

}  // namespace warpsim::formats::accelsim
