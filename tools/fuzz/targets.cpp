#include "tools/fuzz/targets.h"

#include <array>
#include <fstream>
#include <set>

#include "sim/cuda/fatbin.h"
#include "sim/cuda/ptx_link.h"
#include "tools/validate/profile/profile.h"
#include "traces/base/elf.h"
#include "traces/base/text_file.h"
#include "traces/formats/launch/launch_file.h"
#include "traces/formats/recording/sections.h"
#include "traces/formats/trace_file.h"
#include "traces/sass/cubin_module.h"

namespace warpsim::fuzz {
namespace {

namespace fs = std::filesystem;

// Valid inputs can describe days of work, so only this much of each is used.
constexpr std::size_t kLaunches = 4, kSteps = 32, kBufferBytes = 4096;

fs::path saved(const fs::path& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;  // write_file would wait for the disk
  return path;
}

void read_ptx(std::string_view input, const fs::path& /*folder*/) {
  const auto module =
      std::make_shared<const ptx::Module>(ptx::parse_module(decode_text(std::string(input), "input"), "input"));
  for (const ptx::Function& function : module->functions) {
    if (function.is_kernel) ptx::build_program(module, function.name);
  }
}

std::shared_ptr<const ptx::Module> load_without_code(std::string bytes, std::string name) {
  const auto print_nothing = [](const sass::Cubin&, std::span<const std::uint32_t>) { return std::string(); };
  return sass::load_cubin(std::move(bytes), std::move(name), print_nothing, sass::Wanted::all_kernels);
}

// What nvdisasm printed for the cubin among the seeds. A cubin of its own may follow, after a form feed.
void read_machine_code(std::string_view input, const fs::path& /*folder*/) {
  const std::size_t end = input.find('\f');
  const std::string cubin = end == std::string_view::npos ? read_bytes("tools/fuzz/seeds/fatbin/saxpy.cubin", 1 << 20)
                                                          : std::string(input.substr(end + 1));
  const auto print = [&](const sass::Cubin&, std::span<const std::uint32_t>) {
    return std::string(input.substr(0, end));
  };
  const auto module = sass::load_cubin(cubin, "input", print, sass::Wanted::all_kernels);
  for (const ptx::Function& kernel : module->functions) ptx::build_program(module, kernel.name);
}

void read_fatbin(std::string_view input, const fs::path& /*folder*/) {
  if (input.starts_with(ELFMAG)) {
    const ElfFile program(input, "input");
    static_cast<void>(program.interpreter());
    static_cast<void>(program.needed_libraries());
    cudart::fatbins_in(input, "input");
    cudart::register_counts(input, "input");
    load_without_code(std::string(input), "input");
    return;
  }
  std::vector<std::string> units;
  for (const cudart::FatbinContainer& container : cudart::read_fatbins(input, "input")) {
    if (const auto* entry = cudart::choose_ptx(container, 80)) units.push_back(cudart::unpack(*entry, "input"));
    for (const cudart::FatbinEntry& entry : container) {
      if (entry.kind == cudart::FatbinEntry::Kind::cubin) cudart::register_counts(unpack(entry, "input"), "input");
    }
  }
  if (!units.empty()) cudart::link_ptx(std::move(units));
}

// Calls `step` for the first steps of the first and the last warp of the first and the last block.
template <typename Source, typename StepFunction>
void step_through(Source& source, StepFunction step) {
  source.begin({});
  for (const std::uint64_t index : std::set<std::uint64_t>{0, source.shape().grid.count() - 1}) {
    const auto block = source.start_block({.index = index});
    for (const unsigned warp : std::set{0U, source.shape().warps_per_block() - 1}) {
      for (std::size_t steps = 0; steps < kSteps && step(*block, warp);) ++steps;
    }
  }
}

void replay(const fs::path& path) {
  const formats::Trace trace = formats::TraceFile(path, path.parent_path()).trace();
  for (const formats::TraceLaunch& launch :
       std::span(trace.launches).first(std::min(kLaunches, trace.launches.size()))) {
    if (launch.listed) {
      step_through(*listed_source(launch.listed()), [](BlockStream& block, unsigned warp) {
        Step step;
        return block.next(warp, 0, step) == Fetch::ready;
      });
    } else {
      step_through(*launch.visits(), [](ptx::BlockVisits& block, unsigned warp) {
        ptx::WarpChunk chunk;
        return block.pull(warp, 0, chunk) == ptx::Supply::more;
      });
    }
  }
}

void read_text_trace(std::string_view input, const fs::path& folder) { replay(saved(folder / "input.wtrace", input)); }

void read_binary_trace(std::string_view input, const fs::path& folder) {
  const bool packed = input.starts_with(formats::kBinaryTraceMagic);
  replay(saved(folder / "input.wtz", packed ? std::string(input) : pack_sections(input, folder)));
}

// A kernel's file, which may follow a list and a form feed. A header that ends in a zero byte starts a .tracez file.
void read_accelsim(std::string_view input, const fs::path& folder) {
  const std::size_t end = input.starts_with("Memcpy") ? input.find('\f') : std::string_view::npos;
  const bool listed = end != std::string_view::npos;
  const bool packed = input.starts_with('-') && input.find('\0') != std::string_view::npos;
  const fs::path kernel =
      saved(folder / (packed ? "kernel-1.tracez" : "kernel-1.traceg"), input.substr(listed ? end + 1 : 0));
  replay(listed ? saved(folder / "kernelslist.g", input.substr(0, end)) : kernel);
}

void read_profile(std::string_view input, const fs::path& /*folder*/) {
  validate::parse_profile(decode_text(std::string(input), "input"), "input");
}

void use(const formats::Buffer& buffer) {
  if (buffer.bytes() > kBufferBytes) return;
  std::vector<std::byte> bytes(buffer.bytes());
  if (buffer.init) buffer.init->fill(*buffer.type, 0, bytes);
  static_cast<void>(buffer.mismatch(0, bytes));
  static_cast<void>(buffer.listing(bytes));
}

// A launch file beside input.ptx. A form feed may follow it, and then the bytes of input.npy.
void read_launch_file(std::string_view input, const fs::path& folder) {
  const std::size_t end = std::min(input.find('\f'), input.size());
  copy_file("tools/fuzz/seeds/ptx/parameters.ptx", folder / "input.ptx", fs::copy_options::skip_existing);
  saved(folder / "input.npy", input.substr(std::min(end + 1, input.size())));
  const formats::LaunchFile file =
      formats::read_launch_file(saved(folder / "input.toml", input.substr(0, end)), load_without_code);
  for (const formats::Buffer& buffer : file.buffers) use(buffer);
  const std::vector<Address> addresses(file.buffers.size());
  for (const formats::Launch& launch : file.launches) {
    for (const formats::Argument& argument : launch.arguments) {
      std::vector<std::byte> bytes(argument.bytes.size());
      argument.write(addresses, bytes);
    }
  }
}

// A file of elements, in any format.
void read_array(std::string_view input, const fs::path& folder) {
  const fs::path path = saved(folder / "input", input);
  const formats::ElementType& type = *formats::find_element_type(input.size() % 2 == 0 ? "f32" : "s64");
  const formats::ArrayFile file({path}, "x", type, std::nullopt);
  if (file.length() > kBufferBytes) return;
  std::vector<std::byte> bytes(file.length() * type.bytes);
  file.read(bytes);
}

}  // namespace

std::span<const Target> targets() {
  static constexpr auto kTargets = std::to_array<Target>({
      {"ptx", read_ptx, "traces/examples", ".ptx"},
      {"fatbin", read_fatbin},
      {"machine_code", read_machine_code},
      {"text_trace", read_text_trace, "traces/examples", ".wtrace"},
      {"binary_trace", read_binary_trace, "tests/sim/traces/fixtures", ".wtz"},
      {"accelsim", read_accelsim},
      {"profile", read_profile, "tests/tools/validate/exports", "-metrics.csv"},
      {"launch_file", read_launch_file},
      {"array", read_array, "tests/sim/launch/arrays"},
  });
  return kTargets;
}

}  // namespace warpsim::fuzz
