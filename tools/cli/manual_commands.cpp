// The man page and shell completion, both made from the registered commands.
#include <fmt/format.h>

#include <algorithm>

#include "sim/config/load.h"
#include "sim/results/fingerprint.h"
#include "sim/results/queries.h"
#include "tools/cli/options.h"

namespace warpsim::cli {
namespace {

constexpr std::string_view kManHead = R"(.TH WARPSIM 1 "" "warpsim {}" "User Commands"
.SH NAME
warpsim \- simulate CUDA kernels on a GPU that you describe in a file
.SH SYNOPSIS
.B warpsim
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
warpsim tells you how many cycles a kernel takes, and why, with no GPU.
It adds every result to an SQLite database.
.SH COMMANDS
)";

constexpr std::string_view kManTail = R"(.SH EXIT STATUS
0 on success; 1 if a kernel faulted or deadlocked, or a check failed; 2 for bad input or usage;
130 if interrupted; otherwise the simulated program's own.
.SH FILES
The manual, examples, presets and sample sweeps are in
.I share/warpsim
under the prefix of the installation.
)";

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text)
    escaped += letter == '\\' ? "\\e" : letter == '-' ? "\\-" : letter == '\n' ? "\n\\&" : std::string(1, letter);
  return escaped;
}

int man(const Arguments& /*arguments*/) {
  fmt::print(kManHead, version());
  for (const auto& [name, command] : registered_commands()) {
    if (command.hidden || command.run == nullptr) continue;
    fmt::print(".SS warpsim {}\n{}.\n", name, roff(command.summary));
    for (const Option& option : command.options) {
      fmt::print(".TP\n\\fB{}\\fR {}\n{}{}\n", roff(option.names),
                 roff(option.choices.empty() ? option.value : option.choices), roff(option.help),
                 option.fallback.empty() ? "" : fmt::format(" (default {})", option.fallback));
    }
    fmt::print(".PP\n.EX\n{}\n.EE\n", roff(command.example));
  }
  fmt::print("{}", kManTail);
  return kSuccess;
}

std::vector<std::string> split(std::string_view text, char mark) {
  std::vector<std::string> parts;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find(mark, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
  }
  return parts;
}

std::vector<std::string> values_of(const Option& option) {
  if (option.names == kGpu.names) return preset_names();
  std::vector<std::string> values = split(option.choices, '|');
  if (option.names == kSet.names) {
    for (const auto& [key, info] : declared_params()) values.push_back(fmt::format("{}=", key));
  }
  return values;
}

std::vector<std::string> arguments_of(const Command& command, const std::string& before, const std::string& word) {
  std::vector<std::string> names;
  for (const Option& option : command.options) {
    for (const std::string& name : split(option.positional() ? "" : option.names, ',')) {
      if (name == before && !option.flag()) return values_of(option);
      if (word.starts_with('-')) names.push_back(name);
    }
  }
  if (command.name == "config show" && names.empty()) return preset_names();
  if (command.name == "query") {
    for (const EmbeddedFile& query : named_queries()) names.emplace_back(query.name);
  }
  return names;
}

// What may follow the words. With nothing, the shell offers files.
std::vector<std::string> candidates(const std::vector<std::string>& words, const std::string& word) {
  std::string path;
  for (const std::string& part : words) {
    const auto found = registered_commands().find(path + part);
    if (found == registered_commands().end()) return {};
    if (found->second.run != nullptr) return arguments_of(found->second, words.back(), word);
    path += part + ' ';
  }
  std::vector<std::string> names;
  for (const auto& [name, command] : registered_commands()) {
    if (!command.hidden && name.starts_with(path) && name.find(' ', path.size()) == std::string_view::npos) {
      names.emplace_back(name.substr(path.size()));
    }
  }
  return names;
}

int complete(const Arguments& arguments) {
  std::vector<std::string> words = arguments.program_arguments;
  const std::string word = words.empty() ? "" : words.back();
  if (!words.empty()) words.pop_back();
  for (const std::string& candidate : candidates(words, word)) {
    if (candidate.starts_with(word)) fmt::print("{}\n", candidate);
  }
  return kSuccess;
}

const RegisterCommand kMan{
    {.name = "man", .summary = "Print the man page", .example = "warpsim man | man -l -", .hidden = true, .run = man}};

const RegisterCommand kComplete{{.name = "complete",
                                 .summary = "List what the last word could become",
                                 .example = "warpsim complete -- run --gpu h",
                                 .takes_program_arguments = true,
                                 .hidden = true,
                                 .run = complete}};

}  // namespace
}  // namespace warpsim::cli
