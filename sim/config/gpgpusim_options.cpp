#include "sim/config/gpgpusim_options.h"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <sstream>

#include "traces/base/error.h"
#include "traces/base/number.h"
#include "traces/base/text_file.h"

namespace warpsim {
namespace {

std::string without_comments(std::string_view text) {
  std::istringstream lines{std::string(text)};
  std::string kept;
  for (std::string line; std::getline(lines, line);) kept += line.substr(0, line.find('#')) + '\n';
  return kept;
}

}  // namespace

bool is_gpgpusim_config(std::string_view text) {
  const std::string options = without_comments(text);
  return trimmed(options).starts_with('-') && options.find("-gpgpu_") != std::string::npos;
}

GpgpusimOptions::GpgpusimOptions(std::string_view text, std::string file) : file_(std::move(file)) {
  const std::string kept = without_comments(text);
  std::istringstream words(kept);
  std::size_t line = 1;
  std::streamoff counted = 0;
  for (std::string name, value; words >> name;) {
    const std::streamoff position = words.tellg();  // never at the end, as a line end comes last
    line += static_cast<std::size_t>(std::count(kept.begin() + counted, kept.begin() + position, '\n'));
    counted = position;
    if (!name.starts_with('-') || !std::ranges::all_of(name, boost::is_graph(std::locale::classic()))) {
      throw InputError(fmt::format("{}:{}: expected an option that starts with -; each takes one value", file_, line));
    }
    if (!(words >> std::quoted(value)) || (value.starts_with('-') && !number_from<double>(value)))
      throw InputError(fmt::format("{}:{}: {} needs a value, with both quotes if it has any", file_, line, name));
    options_[name.substr(1)] = {value, line};
  }
}

std::optional<std::string> GpgpusimOptions::text(const std::string& name) const {
  return options_.contains(name) ? std::optional(options_.at(name).value) : std::nullopt;
}

std::vector<std::string> GpgpusimOptions::fields(const std::string& name) const {
  std::vector<std::string> parts;
  if (options_.contains(name)) boost::split(parts, options_.at(name).value, boost::is_any_of(",:="));
  for (std::string& part : parts) part = std::string(trimmed(part));
  return parts;
}

double GpgpusimOptions::number(const std::string& name, std::size_t field) const {
  const std::vector<std::string> parts = fields(name);
  if (field >= parts.size()) return NAN;
  if (const std::optional<double> value = number_from<double>(parts[field])) return *value;
  throw InputError(
      fmt::format("{}:{}: field {} of -{} must be a number", file_, options_.at(name).line, field + 1, name));
}

double GpgpusimOptions::labelled(const std::string& name, std::string_view label) const {
  const std::vector<std::string> parts = fields(name);
  return number(name, static_cast<std::size_t>(std::ranges::find(parts, label) - parts.begin()) + 1);
}

std::vector<std::string> GpgpusimOptions::names() const {
  std::vector<std::string> all;
  all.reserve(options_.size());
  for (const auto& [name, option] : options_) all.push_back(name);
  return all;
}

}  // namespace warpsim
