// A command of the `warpsim` program. Each is one file that declares its options and registers itself:
//
//   constexpr Option kOutput{.names = "-o,--output", .value = "FILE", .help = "Where to write it", .required = true};
//   int report(const Arguments& arguments) { ... arguments.text(kOutput) ... return kSuccess; }
//   const RegisterCommand kReport{{.name = "report", .summary = "...", .example = "warpsim report -o run.html",
//                                  .options = {kOutput, kDatabase}, .run = report}};
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace warpsim::cli {

// Exit statuses. A command may also throw: InputError gives kBadInput and KernelFault gives kFailure.
inline constexpr int kSuccess = 0;
inline constexpr int kFailure = 1;  // a kernel faulted or deadlocked, or a check failed
inline constexpr int kBadInput = 2;
inline constexpr int kInterrupted = 130;

struct Option {
  std::string_view names;    // "--db" or "-o,--output"; without dashes, such as "WORKLOAD", it is positional
  std::string_view value{};  // what the help calls its value; a named option without one is a flag
  std::string_view help{};
  std::string_view fallback{};  // its value when it is not given
  std::string_view choices{};   // "table|csv|json", accepted in any letter case
  bool required = false;
  bool repeats = false;

  [[nodiscard]] constexpr bool positional() const { return !names.starts_with('-'); }
  [[nodiscard]] constexpr bool flag() const { return !positional() && value.empty(); }
};

// What the user typed. The readers throw InputError, naming the option, for a value of the wrong form.
struct Arguments {
  [[nodiscard]] bool has(const Option& option) const;
  [[nodiscard]] std::string text(const Option& option) const;
  [[nodiscard]] std::vector<std::string> list(const Option& option) const;
  // Neither accepts a negative number. Both give 0 for an absent option without a fallback.
  [[nodiscard]] std::uint64_t whole(const Option& option) const;
  [[nodiscard]] double real(const Option& option) const;
  // A value that was given must be in the range.
  [[nodiscard]] std::uint64_t whole(const Option& option, std::uint64_t least, std::uint64_t most) const;

  std::map<std::string_view, std::vector<std::string>> given;  // by Option::names
  std::vector<std::string> program_arguments;                  // those after "--"
};

struct Command {
  std::string_view name;  // "config show" is a subcommand of "config", which is then registered without `run`
  std::string_view summary;
  std::string_view example;  // one or more lines for --help
  std::vector<Option> options{};
  bool takes_program_arguments = false;
  bool hidden = false;  // started by warpsim itself, so left out of the help
  int (*run)(const Arguments&) = nullptr;
};

struct RegisterCommand {
  explicit RegisterCommand(Command command);
};

// By name, so a command comes before its subcommands.
const std::map<std::string_view, Command>& registered_commands();

}  // namespace warpsim::cli
