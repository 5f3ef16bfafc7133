// Parameters, each declared once beside the model that reads it, and a set of values for them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

namespace warpsim {

enum class Unit : std::uint8_t {
  none,
  cycles,
  bytes,
  megahertz,
  nanoseconds,
  gigabytes_per_second,
  bytes_per_cycle,
  per_cycle,
  picojoules,
  watts,
};
std::string_view name_of(Unit unit);

using Value = std::variant<bool, std::int64_t, double, std::string>;

struct ParamInfo {
  std::string_view key;
  Value fallback;  // its alternative is the parameter's type
  double min = 0, max = 0;
  Unit unit = Unit::none;
  bool power_of_two = false;
  std::vector<std::string> (*choices)() = nullptr;  // for text that must be one of a list
  std::string_view doc;
};

// Every declared parameter by key, those of loaded plug-ins included.
const std::map<std::string_view, ParamInfo>& declared_params();
void declare_param(ParamInfo info);

template <typename T>
struct ParamSpec {
  std::string_view key;
  T fallback{};
  double min = 0, max = 0;
  Unit unit = Unit::none;
  bool power_of_two = false;
  std::vector<std::string> (*choices)() = nullptr;
  std::string_view doc;
};

// T is bool, an integer type, double or std::string. Declare at namespace scope:
//   const Param<unsigned> kWays{{.key = "l2.ways", .fallback = 16, .min = 1, .max = 32, .doc = "..."}};
template <typename T>
class Param {
 public:
  using Stored = std::conditional_t<std::is_integral_v<T> && !std::is_same_v<T, bool>, std::int64_t, T>;

  explicit Param(const ParamSpec<T>& spec) : key_(spec.key) {
    declare_param({spec.key, static_cast<Stored>(spec.fallback), spec.min, spec.max, spec.unit, spec.power_of_two,
                   spec.choices, spec.doc});
  }
  [[nodiscard]] std::string_view key() const { return key_; }

 private:
  std::string_view key_;
};

// A machine description. Look-ups are by name, so models read their parameters once, when they are built.
class Config {
 public:
  template <typename T>
  T operator[](const Param<T>& param) const {
    return static_cast<T>(std::get<typename Param<T>::Stored>(get(param.key())));
  }
  // Both throw InputError, naming the key, if it is unknown; `set` also if the value's type or range is wrong.
  [[nodiscard]] const Value& get(std::string_view key) const;
  void set(std::string_view key, Value value);
  // Throws InputError for the first ConfigRule that does not hold.
  void check() const;

  std::string name = "v100";  // the preset or file that it came from

 private:
  std::map<std::string, Value, std::less<>> values_;
};

// Declares a condition between parameters. The function returns what is wrong, naming the keys and the fix, or "".
struct ConfigRule {
  explicit ConfigRule(std::string (*rule)(const Config&));
};

// The candidate that is closest in spelling, or "" if none is close.
std::string nearest_name(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace warpsim
