// The probe suite's output: `name value` lines.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace warpsim::calibrate {

using Series = std::map<double, double>;

class Readings {
 public:
  // Throws InputError with `file` and the line.
  Readings(std::string_view text, const std::string& file);

  [[nodiscard]] const std::string& device_name() const { return device_name_; }
  [[nodiscard]] std::optional<double> value(std::string_view name) const;
  // The points `name/x y`; empty if there are none.
  [[nodiscard]] Series series(std::string_view name) const;
  // Of the line through a series, if it rises.
  [[nodiscard]] std::optional<double> slope(std::string_view name) const;

 private:
  std::string add(std::string_view name, std::string_view text);

  std::string device_name_;
  std::map<std::string, double, std::less<>> values_;
  std::map<std::string, Series, std::less<>> series_;
};

}  // namespace warpsim::calibrate
