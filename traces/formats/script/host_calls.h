// The lines outside kernels, which hand-written traces and recordings share: streams, copies, events and launch shapes.
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>

#include "traces/formats/script/expression_parser.h"
#include "traces/formats/trace.h"

namespace warpsim::formats {

// A `key=value` on a line.
struct Setting {
  std::string_view key;
  std::function<void()> parse_value;
};

class HostCallParser {
 public:
  HostCallParser(Cursor& cursor, ExpressionParser& expressions) : cursor_(cursor), expressions_(expressions) {}

  // Nothing if the next word does not start a stream, copy, record, wait or sync line.
  std::optional<HostCall> parse_call();
  // What follows the word `kernel`, up to its `{`. Returns the stream.
  std::uint32_t parse_shape(LaunchShape& shape);
  // Settings in any order, up to the end of the statement or a `{`.
  void parse_settings(std::initializer_list<Setting> settings);

  template <typename Number>
  Setting setting(std::string_view key, Number& value, std::uint64_t most = std::numeric_limits<Number>::max() / 2) {
    return {key, [this, key, &value, most] { value = static_cast<Number>(expressions_.parse_constant(key, 0, most)); }};
  }

 private:
  StreamCall parse_stream();
  CopyCall parse_copy();
  EventCall parse_event(bool waits);
  SyncCall parse_sync();
  Dim3 parse_dimensions(std::string_view key, std::uint64_t most);

  Cursor& cursor_;
  ExpressionParser& expressions_;
};

// " key=value", unless the value is the one that goes without saying.
std::string setting_unless(std::int64_t usual, std::string_view key, std::int64_t value);

// The inverses. A LaunchCall has no line of its own.
std::string call_line(const HostCall& call);
std::string shape_line(const LaunchShape& shape, std::uint32_t stream);

}  // namespace warpsim::formats
