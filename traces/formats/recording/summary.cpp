#include "traces/formats/recording/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "traces/ptx/machine_marks.h"
#include "traces/stream/kernel_name.h"

namespace warpsim::formats {
namespace {

std::string counted(std::uint64_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

std::uint64_t instructions_in(const Catalogue& catalogue) {
  std::uint64_t instructions = 0;
  for (const RecordedLaunch& launch : catalogue.launches) instructions += launch.instructions;
  return instructions;
}

std::string sides(const Dim3& size) { return fmt::format("{}x{}x{}", size.x, size.y, size.z); }

std::string host_summary(const Catalogue& catalogue) {
  std::uint64_t copies = 0;
  std::uint64_t bytes = 0;
  std::set<std::uint32_t> streams;
  for (const HostCall& call : catalogue.calls) {
    if (const auto* launch = std::get_if<LaunchCall>(&call)) streams.insert(launch->stream);
    if (const auto* copy = std::get_if<CopyCall>(&call)) {
      streams.insert(copy->stream);
      ++copies;
      bytes += copy->bytes;
    }
  }
  return fmt::format("{} of {} bytes in all, {}", counted(copies, "copy", "copies"), bytes,
                     counted(streams.size(), "stream", "streams"));
}

std::string launch_table(const Catalogue& catalogue) {
  constexpr std::string_view kRow = "{:>6}  {:>6}  {:<12}  {:<10}  {:>6}  {:>17}  {}\n";
  std::string table = fmt::format(kRow, "launch", "stream", "grid", "block", "shared", "warp instructions", "kernel");
  for (const HostCall& call : catalogue.calls) {
    const auto* launch_call = std::get_if<LaunchCall>(&call);
    if (launch_call == nullptr) continue;
    const RecordedLaunch& launch = catalogue.launches[launch_call->launch];
    table +=
        fmt::format(kRow, launch_call->launch, launch_call->stream, sides(launch.shape.grid), sides(launch.shape.block),
                    launch.shape.shared_bytes(), launch.instructions, short_kernel_name(launch.shape.kernel));
  }
  return table;
}

}  // namespace

std::string headline_of(const Catalogue& catalogue) {
  return fmt::format("{}, {} warp instructions{}", counted(catalogue.launches.size(), "launch", "launches"),
                     instructions_in(catalogue), catalogue.modules.empty() ? "" : " of PTX");
}

std::string reason_of(const Failure& failure) {
  return failure.message.empty() ? fmt::format("the program exited with status {}", failure.status) : failure.message;
}

std::string description_of(const Recording& recording) {
  const Catalogue& catalogue = recording.catalogue();
  const std::uint64_t bytes = recording.sections().file().size();
  std::string text = fmt::format("origin   {}\nkernels  {}\n", catalogue.origin, headline_of(catalogue));
  if (catalogue.failure) text += fmt::format("failed   {}\n", reason_of(*catalogue.failure));
  if (catalogue.architecture != 0) text += fmt::format("code     machine code for sm_{}\n", catalogue.architecture);
  for (const RecordedModule& module : catalogue.modules) {
    text += module.text.starts_with(ptx::kMachineHeading)
                ? fmt::format("code     {}, one kernel's machine code\n", module.name)
                : fmt::format("code     {}, {} lines of PTX\n", module.name, std::ranges::count(module.text, '\n'));
  }
  text += fmt::format(
      "host     {}\nas .wtz  {} bytes, {:.3f} per warp instruction\n", host_summary(catalogue), bytes,
      static_cast<double>(bytes) / static_cast<double>(std::max<std::uint64_t>(instructions_in(catalogue), 1)));
  for (const std::string& warning : catalogue.warnings) text += fmt::format("warning  {}\n", warning);
  if (!catalogue.modules.empty()) {
    text += catalogue.notes.empty() ? "replay   matches a direct run on any GPU\n"
                                    : "replay   may differ from a direct run on another GPU:\n";
  }
  for (const std::string& note : catalogue.notes) text += fmt::format("note     {}\n", note);
  return text + '\n' + launch_table(catalogue);
}

}  // namespace warpsim::formats
