#include "traces/formats/script/script.h"

#include <fmt/core.h>

#include <algorithm>

#include "traces/formats/script/body_parser.h"
#include "traces/formats/script/host_calls.h"
#include "traces/formats/script/instruction_parser.h"

namespace warpsim::formats {
namespace {

constexpr Address kFirstBuffer = Address{1} << 40;  // far from the small addresses that people write outright
constexpr Address kBufferAlignment = 2 << 20;       // a page, so that no two buffers share one
constexpr Address kMaxBufferBytes = Address{1} << 38;
constexpr std::uint32_t kDefaultLocalBytes = 1024;

bool uses_local_memory(const std::vector<Statement>& statements) {
  return std::ranges::any_of(statements, [](const Statement& statement) {
    return std::ranges::any_of(statement.records, [](auto& record) { return record.form.space == Space::local; }) ||
           uses_local_memory(statement.body) || uses_local_memory(statement.otherwise);
  });
}

class ScriptParser {
 public:
  explicit ScriptParser(std::shared_ptr<const SourceText> source)
      : source_(std::move(source)), cursor_(*source_), expressions_(cursor_), calls_(cursor_, expressions_) {}

  Trace parse() && {
    skip_separators(cursor_);
    if (parse_version(cursor_) && !at_statement_end(cursor_))
      cursor_.fail("expected `recording` or the end of the line");
    for (skip_separators(cursor_); !cursor_.at_end(); skip_separators(cursor_)) parse_line();
    if (trace_.calls.empty()) cursor_.fail("the trace is empty; start with: kernel NAME grid=1 block=32 { ... }");
    return std::move(trace_);
  }

 private:
  void parse_line() {
    if (cursor_.accept_word("kernel")) return parse_kernel();
    if (cursor_.accept_word("let")) return parse_definition(cursor_, expressions_);
    if (cursor_.accept_word("buffer")) {
      parse_buffer();
    } else if (cursor_.accept_word("launch")) {
      parse_relaunch();
    } else if (const auto call = calls_.parse_call()) {
      trace_.calls.push_back(*call);
    } else {
      cursor_.fail(cursor_.peek() == '}' ? "this '}' closes nothing"
                                         : "expected kernel, buffer, let, copy, launch, stream, record, wait or sync; "
                                           "instructions go inside: kernel NAME grid=1 block=32 { ... }");
    }
    if (!at_statement_end(cursor_)) cursor_.fail("expected the end of the line");
  }

  void parse_buffer() {
    const std::string name = expressions_.parse_new_name();
    const std::uint64_t bytes = expressions_.parse_constant("the buffer's size", 1, kMaxBufferBytes);
    expressions_.define(name, Operator::number, next_buffer_);
    next_buffer_ += round_up(bytes, kBufferAlignment);
  }

  void parse_kernel() {
    const auto kernel = std::make_shared<ScriptKernel>();
    kernel->source = source_;
    const std::uint32_t stream = calls_.parse_shape(kernel->shape);
    parse_kernel_body(cursor_, expressions_, *kernel);
    if (kernel->shape.local_bytes == 0 && uses_local_memory(kernel->body)) {
      kernel->shape.local_bytes = kDefaultLocalBytes;
    }
    trace_.calls.emplace_back(LaunchCall{stream, trace_.launches.size()});
    trace_.launches.push_back({.shape = kernel->shape, .listed = [kernel] { return script_launch(kernel); }});
  }

  void parse_relaunch() {
    const std::size_t start = cursor_.position();
    const std::string name = lower_case(cursor_.name("a kernel's name"));
    const auto found = std::find_if(trace_.launches.rbegin(), trace_.launches.rend(),
                                    [&](const TraceLaunch& launch) { return lower_case(launch.shape.kernel) == name; });
    if (found == trace_.launches.rend()) cursor_.fail_at(start, "no kernel above has this name");
    LaunchCall call{.launch = static_cast<std::size_t>(trace_.launches.rend() - found - 1)};
    calls_.parse_settings({calls_.setting("stream", call.stream)});
    trace_.calls.emplace_back(call);
  }

  std::shared_ptr<const SourceText> source_;
  Cursor cursor_;
  ExpressionParser expressions_;
  HostCallParser calls_;
  Trace trace_;
  Address next_buffer_ = kFirstBuffer;
};

}  // namespace

bool parse_version(Cursor& cursor) {
  if (!cursor.accept_word("wtrace")) return false;
  const std::size_t start = cursor.position();
  const auto version = cursor.number();
  if (!version) cursor.fail("expected the format's version number");
  if (*version > kTextTraceVersion) {
    cursor.fail_at(
        start,
        fmt::format("this trace has version {}, newer than the version {} that this warpsim reads; use a newer warpsim",
                    *version, kTextTraceVersion));
  }
  return true;
}

Trace parse_script(std::string text, std::string name) {
  return ScriptParser(std::make_shared<const SourceText>(SourceText{std::move(name), std::move(text)})).parse();
}

std::shared_ptr<KernelSource> kernel_from_text(std::string_view text) {
  return listed_source(parse_script(std::string(text), "text").launches.at(0).listed());
}

}  // namespace warpsim::formats
