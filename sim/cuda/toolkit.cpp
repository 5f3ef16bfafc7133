#include "sim/cuda/toolkit.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <set>
#include <sstream>

#include "sim/cuda/build_cache.h"
#include "sim/cuda/held_signals.h"
#include "sim/cuda/process.h"
#include "traces/base/error.h"
#include "traces/base/temporary_folder.h"
#include "traces/base/text_file.h"

namespace warpsim::cudart {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kLargestOutput = std::uint64_t{2} << 30;

std::vector<fs::path> tool_folders() {
  std::vector<fs::path> folders;
  if (const fs::path home = environment_variable("CUDA_HOME"); !home.empty()) folders.push_back(home / "bin");
  std::istringstream path(environment_variable("PATH"));
  for (std::string folder; std::getline(path, folder, ':');) folders.emplace_back(folder);
  std::set<fs::path> usual;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator("/usr/local", ignored)) {
    if (entry.path().filename().string().starts_with("cuda")) usual.insert(entry);
  }
  for (const fs::path& toolkit : usual) folders.push_back(toolkit / "bin");
  return folders;
}

// The first letter says whether the rest is the output or a message. A tool that was killed has no outcome to keep.
std::string first_outcome(const std::vector<fs::path>& tools, const std::vector<std::string>& arguments,
                          std::string_view input) {
  const HeldSignals signals;
  const TemporaryFolder folder;
  const fs::path input_file = folder / std::string(kToolInput), output_file = folder / std::string(kToolOutput);
  write_file(input_file, input);
  std::vector<std::string> messages;
  for (const fs::path& tool : tools) {
    ProcessSpec spec{.words = {tool}};
    for (const std::string& word : arguments)
      spec.words.push_back(word == kToolInput || word == kToolOutput ? (folder / word).string() : word);
    CapturedRun run = run_capturing(std::move(spec), HeldSignals::check);
    if (run.status == 0) return '+' + (exists(output_file) ? read_bytes(output_file, kLargestOutput) : run.output);
    constexpr int kFirstSignalStatus = 128, kLastSignalStatus = 192;
    if (run.status > kFirstSignalStatus && run.status <= kLastSignalStatus)
      throw InputError(fmt::format("{} was ended by signal {}", tool.string(), run.status - kFirstSignalStatus));
    messages.push_back(fmt::format("{} failed: {}", tool.string(), trimmed(run.output)));
  }
  return fmt::format("-{}", fmt::join(messages, "\n  and "));
}

}  // namespace

std::vector<fs::path> find_tools(const std::string& name) {
  std::string variable = "WARPSIM_" + name;
  std::ranges::transform(variable, variable.begin(),
                         [](char letter) { return static_cast<char>(std::toupper(letter)); });
  std::vector<fs::path> candidates{environment_variable(variable.c_str())};
  if (candidates.front().empty()) {
    candidates = tool_folders();
    for (fs::path& folder : candidates) folder /= name;
  }
  std::vector<fs::path> tools;
  std::set<fs::path> seen;
  for (const fs::path& tool : candidates) {
    if (access(tool.c_str(), X_OK) == 0 && is_regular_file(tool) && seen.insert(canonical(tool)).second)
      tools.push_back(absolute(tool));
  }
  return tools;
}

fs::path library_folder() {
  Dl_info self{};
  dladdr(&kLargestOutput, &self);
  return fs::absolute(self.dli_fname).parent_path();
}

std::string version_of(const fs::path& tool) {
  const fs::path real = canonical(tool);
  return fmt::format("{} {} {}", real.string(), file_size(real), last_write_time(real).time_since_epoch().count());
}

std::string run_tool(const std::vector<fs::path>& tools, const std::vector<std::string>& arguments,
                     std::string_view input) {
  std::string recipe = fmt::format("{}", fmt::join(arguments, " "));
  for (const fs::path& tool : tools) recipe += "\n" + version_of(tool);
  std::string outcome = cached_output(recipe, input, [&] { return first_outcome(tools, arguments, input); });
  const bool succeeded = outcome.starts_with('+');
  outcome.erase(0, 1);
  if (!succeeded) throw InputError(outcome);
  return outcome;
}

}  // namespace warpsim::cudart
