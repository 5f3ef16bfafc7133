#include "traces/sass/cubin_module.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "traces/sass/flow.h"
#include "traces/sass/kernel_text.h"
#include "traces/sass/pairs.h"
#include "traces/sass/translator.h"

namespace warpsim::sass {
namespace {

// nvdisasm takes long to start, so a cubin of up to this size is disassembled all at once.
constexpr std::size_t kSmallCubinBytes = 1 << 20;
constexpr std::uint32_t kSectionAlignment = 128;

// An instruction's .reuse keeps that operand for the next one that reads a register in its position.
void mark_reused_operands(std::vector<Translation>& code) {
  std::array<Reg, std::tuple_size_v<decltype(Op::sources)>> cache{};
  for (Translation& one : code) {
    Op& op = one.op;
    const auto kept = cache;
    const unsigned keeps = std::exchange(op.reused, 0);
    for (unsigned index = 0; index < op.sources.size(); ++index) {
      if (op.sources[index] < general_reg(0)) continue;
      if (std::ranges::count(kept, op.sources[index]) != 0) op.reused |= static_cast<std::uint8_t>(1U << index);
      cache[index] = (keeps >> index & 1) != 0 ? op.sources[index] : kNoReg;
    }
    if (one.flow.kind != Flow::Kind::next) cache = {};
  }
}

// A kernel sets its stack pointer and makes room for its frame, if it has one. Further writes are of calls and of
// alloca.
bool moves_stack_pointer(const std::vector<Translation>& code, bool has_frame) {
  constexpr unsigned kStackPointer = 1;
  return std::ranges::count_if(code, [](const Translation& one) { return one.writes[kStackPointer]; }) >
         (has_frame ? 2 : 1);
}

void copy_launch_directives(const ptx::Function& from, ptx::Function& to) {
  to.max_threads = from.max_threads;
  to.required_threads = from.required_threads;
  to.required_cluster = from.required_cluster;
  to.max_cluster_blocks = from.max_cluster_blocks;
  to.needs_cluster = from.needs_cluster;
  to.grid_counts_clusters = from.grid_counts_clusters;
}

class CubinModule final : public ptx::MachineModule {
 public:
  CubinModule(std::string bytes, std::string name, Disassembler disassembler, Wanted wanted)
      : cubin_(std::move(bytes), std::move(name)), disassembler_(std::move(disassembler)) {
    if (cubin_.architecture() < kFirstArchitecture || cubin_.architecture() > kLastArchitecture) {
      throw InputError(fmt::format("{} is machine code for sm_{}, and warpsim executes that of sm_{} to sm_{}",
                                   cubin_.name(), cubin_.architecture(), kFirstArchitecture, kLastArchitecture));
    }
    if (cubin_.kernels().empty() || wanted == Wanted::each_kernel) return;
    if (wanted == Wanted::all_kernels || cubin_.bytes().size() <= kSmallCubinBytes) {
      whole_listing_ = std::make_shared<const Listing>(disassembler_(cubin_, {}), cubin_.name());
    } else {
      listing_of({{cubin_.kernels().front().section}});  // so that a caller who has PTX too learns of a failure in time
    }
  }

  [[nodiscard]] const Cubin& cubin() const { return cubin_; }

  [[nodiscard]] std::shared_ptr<const ptx::Module> translate(std::string_view name) const override {
    const auto kernel =
        std::ranges::find(cubin_.kernels(), name, [](const KernelFacts& one) { return one.header.name; });
    const std::lock_guard lock(mutex_);
    std::shared_ptr<const ptx::Module>& translated = translated_[&*kernel];
    if (!translated) translated = translate_kernel(*kernel);
    return translated;
  }

 private:
  [[nodiscard]] std::shared_ptr<const ptx::Module> translate_kernel(const KernelFacts& kernel) const {
    const std::vector<std::uint32_t> sections = cubin_.code_sections(kernel);
    const std::shared_ptr<const Listing> listing = listing_of(sections);
    ConstantBanks banks(cubin_, kernel, sections);
    std::vector<Translation> code = translate_sections(*listing, sections, banks);
    add_joins_and_splits(code);
    mark_reused_operands(code);

    ptx::Module module = ptx::parse_module(kernel_text(cubin_, kernel, banks, code), cubin_.name());
    ptx::Function& function = module.functions.back();
    if (!function.machine) throw InputError(function.error);
    copy_launch_directives(kernel.header, function);
    function.machine->memory = banks.memory();
    function.machine->memory.stack_may_grow = moves_stack_pointer(code, kernel.memory.stack_bytes != 0);
    return std::make_shared<const ptx::Module>(std::move(module));
  }

  [[nodiscard]] std::vector<std::uint32_t> functions_in(std::span<const std::uint32_t> sections) const {
    std::vector<std::uint32_t> symbols;
    for (std::uint32_t index = 0; index < cubin_.symbols().size(); ++index) {
      const ElfFile::Symbol& symbol = cubin_.symbols()[index];
      if (symbol.type == STT_FUNC && std::ranges::count(sections, symbol.section) != 0) symbols.push_back(index);
    }
    return symbols;
  }

  std::shared_ptr<const Listing> listing_of(std::span<const std::uint32_t> sections) const {
    if (whole_listing_) return whole_listing_;
    std::vector<std::uint32_t> symbols = functions_in(sections);
    std::erase_if(symbols, [&](std::uint32_t symbol) { return cubin_.symbols()[symbol].value != 0; });
    return std::make_shared<const Listing>(disassembler_(cubin_, symbols), cubin_.name());
  }

  std::vector<Translation> translate_sections(const Listing& listing, std::span<const std::uint32_t> sections,
                                              ConstantBanks& banks) const {
    std::vector<Translation> code;
    std::uint32_t first_pc = 0;
    for (const std::uint32_t section : sections) {
      const SectionScope scope{cubin_, banks, section, listing.read(cubin_.section(section).name)};
      for (const Instruction& instruction : scope.code.instructions)
        code.emplace_back(sass::translate(scope, instruction)).op.pc = first_pc + instruction.offset;
      first_pc += round_up(static_cast<std::uint32_t>(scope.code.instructions.size()) * kOpBytes, kSectionAlignment);
    }
    if (code.empty()) throw InputError(fmt::format("{}: a kernel has no instructions", cubin_.name()));

    std::vector<CodeAddress> functions;
    for (const std::uint32_t symbol : functions_in(sections)) functions.push_back(cubin_.code_address(symbol));
    std::erase(functions, code.front().address);
    const SectionScope driver{cubin_, banks, 0, {}};
    for (const std::uint32_t symbol : functions_in({{0}})) {
      functions.push_back(code.emplace_back(translate_driver_function(driver, symbol)).address);
      code.back().op.pc = first_pc;
    }
    link_flow(code, functions);
    return code;
  }

  Cubin cubin_;
  Disassembler disassembler_;
  std::shared_ptr<const Listing> whole_listing_;
  mutable std::mutex mutex_;
  mutable std::map<const KernelFacts*, std::shared_ptr<const ptx::Module>> translated_;
};

}  // namespace

std::shared_ptr<const ptx::Module> load_cubin(std::string bytes, std::string name, Disassembler disassembler,
                                              Wanted wanted) {
  const auto machine = std::make_shared<const CubinModule>(std::move(bytes), name, std::move(disassembler), wanted);
  const Cubin& cubin = machine->cubin();
  ptx::Module module{.name = std::move(name), .target = cubin.architecture(), .variables = cubin.variables()};
  for (const KernelFacts& kernel : cubin.kernels()) {
    if (module.function_places.emplace(kernel.header.name, module.functions.size()).second)
      module.functions.push_back(kernel.header);
  }
  module.machine = machine;
  return std::make_shared<const ptx::Module>(std::move(module));
}

}  // namespace warpsim::sass
