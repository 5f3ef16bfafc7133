#include "tools/cli/command.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <stdexcept>

#include "traces/stream/error.h"
#include "traces/stream/text_file.h"

namespace warpsim::cli {
namespace {

std::map<std::string_view, Command>& commands() {
  static std::map<std::string_view, Command> all;
  return all;
}

template <typename Number>
bool parse_all(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc{} && end == text.data() + text.size();
}

}  // namespace

bool Arguments::has(const Option& option) const { return given.contains(option.names); }

std::string Arguments::text(const Option& option) const {
  if (!has(option)) return std::string(option.fallback);
  const std::string& value = given.at(option.names).back();
  if (option.choices.empty()) return value;
  std::string choice = lower_case(value);
  if (choice.find('|') != std::string::npos ||
      fmt::format("|{}|", option.choices).find(fmt::format("|{}|", choice)) == std::string::npos) {
    throw InputError(fmt::format("{} is '{}'; use one of {}", option.names, value, option.choices));
  }
  return choice;
}

std::vector<std::string> Arguments::list(const Option& option) const {
  return has(option) ? given.at(option.names) : std::vector<std::string>{};
}

std::uint64_t Arguments::whole(const Option& option) const {
  if (!has(option) && option.fallback.empty()) return 0;
  const std::string value = text(option);
  if (std::uint64_t number = 0; parse_all(value, number)) return number;
  // Budgets are often written as 1e9.
  if (double number = 0; parse_all(value, number) && number >= 0 && number < 0x1p63 && number == std::floor(number)) {
    return static_cast<std::uint64_t>(number);
  }
  throw InputError(fmt::format("{} is '{}'; give a whole number, 0 or more", option.names, value));
}

double Arguments::real(const Option& option) const {
  if (!has(option) && option.fallback.empty()) return 0;
  const std::string value = text(option);
  if (double number = 0; parse_all(value, number) && std::isfinite(number) && number >= 0) return number;
  throw InputError(fmt::format("{} is '{}'; give a number, 0 or more, such as 2.5", option.names, value));
}

RegisterCommand::RegisterCommand(Command command) {
  const std::string_view name = command.name;
  if (!commands().emplace(name, std::move(command)).second) {
    throw std::logic_error(fmt::format("command '{}' is registered twice", name));
  }
}

const std::map<std::string_view, Command>& registered_commands() { return commands(); }

}  // namespace warpsim::cli
