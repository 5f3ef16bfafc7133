#include "traces/exec/instructions/device_printf.h"

#include <fmt/printf.h>

#include <algorithm>
#include <optional>

namespace warpsim::exec {
namespace {

constexpr int kWidestField = 1 << 16;

// %[flags][width][.precision][length]kind
struct Conversion {
  std::string flags;
  int width = 0;
  std::optional<int> precision;
  std::string_view length;
  char kind = 0;

  [[nodiscard]] std::string spelled(std::string_view ending) const {
    return fmt::format("%{}{}{}{}", flags, width == 0 ? "" : std::to_string(width),
                       precision ? "." + std::to_string(*precision) : "", ending);
  }
};

class Formatter {
 public:
  Formatter(Warp& warp, unsigned lane, std::string format, Address arguments)
      : warp_(warp), lane_(lane), format_(std::move(format)), rest_(format_), next_argument_(arguments) {}

  Printed run() {
    while (!rest_.empty()) {
      const std::size_t plain = std::min(rest_.find('%'), rest_.size());
      printed_.text += take(plain);
      if (rest_.empty()) break;
      const std::string_view start = rest_;
      const std::optional<std::string> text = convert(parse());
      printed_.text += text ? std::string_view(*text) : start.substr(0, start.size() - rest_.size());
    }
    return std::move(printed_);
  }

 private:
  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_any_of(std::string_view characters) { return take(rest_.find_first_not_of(characters)); }

  template <typename T>
  T argument() {
    T value{};
    next_argument_ = round_up<Address>(next_argument_, sizeof value);
    warp_.read(ptx::StateSpace::generic, next_argument_, lane_, &value, sizeof value);
    next_argument_ += sizeof value;
    ++printed_.arguments;
    return value;
  }

  int number() {
    if (rest_.starts_with('*')) {
      take(1);
      return std::clamp(argument<int>(), -kWidestField, kWidestField);
    }
    int value = 0;
    for (const char digit : take_any_of("0123456789")) value = std::min(value * 10 + (digit - '0'), kWidestField);
    return value;
  }

  Conversion parse() {
    take(1);
    Conversion conversion{.flags = std::string(take_any_of("-+ #0"))};
    conversion.width = number();
    if (conversion.width < 0) conversion.flags += '-';
    conversion.width = std::abs(conversion.width);
    if (rest_.starts_with('.')) {
      take(1);
      if (const int precision = number(); precision >= 0) conversion.precision = precision;
    }
    conversion.length = take_any_of("hlLzjt");
    conversion.kind = rest_.empty() ? '\0' : take(1).front();
    return conversion;
  }

  template <typename Narrow, typename Wide>
  std::string integer(const Conversion& conversion) {
    if (conversion.length.find_first_of("lLzjt") != std::string_view::npos)
      return fmt::sprintf(conversion.spelled({&conversion.kind, 1}), argument<Wide>());
    return fmt::sprintf(conversion.spelled(std::string(conversion.length.substr(0, 2)) + conversion.kind),
                        argument<Narrow>());
  }

  // Nothing for what is not a conversion: that is printed as it stands.
  std::optional<std::string> convert(Conversion conversion) {
    const auto is = [&](std::string_view kinds) { return kinds.find(conversion.kind) != std::string_view::npos; };
    if (is("%")) return "%";
    if (is("di")) return integer<std::int32_t, std::int64_t>(conversion);
    if (is("uoxX")) return integer<std::uint32_t, std::uint64_t>(conversion);
    if (is("fFeEgGaA")) return fmt::sprintf(conversion.spelled({&conversion.kind, 1}), argument<double>());
    if (!is("csp")) return std::nullopt;
    std::string text;
    if (is("c")) {
      text = static_cast<char>(argument<int>());
    } else if (const auto pointer = argument<Address>(); is("p")) {
      text = pointer == 0 ? "(nil)" : fmt::format("{:#x}", pointer);
    } else {
      text =
          pointer == 0 ? "(null)" : read_string(warp_, lane_, pointer, conversion.precision.value_or(kLongestString));
    }
    const std::string padding(std::max<std::size_t>(conversion.width, text.size()) - text.size(), ' ');
    return conversion.flags.find('-') == std::string::npos ? padding + text : text + padding;
  }

  Warp& warp_;
  unsigned lane_;
  std::string format_;
  std::string_view rest_;
  Address next_argument_;
  Printed printed_;
};

}  // namespace

std::string read_string(Warp& warp, unsigned lane, Address address, std::size_t most) {
  std::string text;
  while (text.size() < most) {
    char character = 0;
    warp.read(ptx::StateSpace::generic, address + text.size(), lane, &character, 1);
    if (character == 0) break;
    text += character;
  }
  return text;
}

Printed format_for_lane(Warp& warp, unsigned lane, Address format, Address arguments) {
  return Formatter(warp, lane, read_string(warp, lane, format), arguments).run();
}

}  // namespace warpsim::exec
