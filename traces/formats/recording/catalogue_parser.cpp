// Reads a catalogue's lines, and checks whatever the timing model would take on trust.
#include <fmt/core.h>

#include <algorithm>

#include "traces/formats/recording/catalogue.h"
#include "traces/formats/script/host_calls.h"
#include "traces/formats/script/script.h"
#include "traces/stream/added_opcodes.h"

namespace warpsim::formats {
namespace {

constexpr std::uint64_t kLastReg = 60000, kWidestOperand = 255;
constexpr std::uint64_t kAny32 = 0xffffffff;
constexpr std::uint64_t kMaxAmount = 1 << 24;

// Reads one line into the catalogue.
class LineParser {
 public:
  LineParser(const SourceText& line, Catalogue& catalogue)
      : cursor_(line), expressions_(cursor_), calls_(cursor_, expressions_), catalogue_(catalogue) {}

  // False for the last line.
  bool parse() {
    if (cursor_.accept_word("streams")) return false;
    if (cursor_.accept_word("origin")) {
      catalogue_.origin = cursor_.name("a description");
      calls_.parse_settings({calls_.setting("architecture", catalogue_.architecture)});
    } else if (cursor_.accept_word("note")) {
      catalogue_.notes.push_back(cursor_.name("a note"));
    } else if (cursor_.accept_word("warning")) {
      catalogue_.warnings.push_back(cursor_.name("a warning"));
    } else if (cursor_.accept_word("failed")) {
      parse_failure();
    } else if (cursor_.accept_word("module")) {
      catalogue_.modules.push_back({cursor_.name("the module's name"), ""});
    } else if (cursor_.accept_word("kernel")) {
      parse_launch();
    } else if (const auto call = calls_.parse_call()) {
      catalogue_.calls.push_back(*call);
    } else {
      parse_code_line();
    }
    if (!cursor_.at_end()) cursor_.fail("expected the end of the line");
    return true;
  }

 private:
  void parse_failure() {
    Failure failure{.message = cursor_.name("why the run failed")};
    calls_.parse_settings({calls_.setting("status", failure.status, 255)});
    if (failure.status == 0) cursor_.fail("a failed run has a status from 1 to 255");
    catalogue_.failure = std::move(failure);
  }

  void parse_code_line() {
    if (cursor_.accept_word("code")) {
      Code& added = catalogue_.codes.emplace_back();
      calls_.parse_settings({{"module", [&] { added.module = parse_index("module", catalogue_.modules.size()); }}});
    } else if (cursor_.accept_word("function")) {
      code().functions.push_back(cursor_.name("the function's name"));
    } else if (cursor_.accept_word("registers")) {
      unsigned architecture = 0;
      std::uint32_t count = 0;
      calls_.parse_settings({calls_.setting("architecture", architecture), calls_.setting("count", count, 255)});
      code().registers_by_architecture[architecture] = count;
    } else if (cursor_.accept_word("op")) {
      parse_op();
    } else if (cursor_.accept_word("run")) {
      parse_run();
    } else {
      cursor_.fail("a recording has no such line");
    }
  }

  Code& code() {
    if (catalogue_.codes.empty()) cursor_.fail_at(0, "a `code` line must come before this one");
    return catalogue_.codes.back();
  }

  std::uint32_t parse_index(std::string_view what, std::size_t count) {
    if (count == 0) cursor_.fail(fmt::format("no {} comes before this line", what));
    return static_cast<std::uint32_t>(expressions_.parse_constant(what, 0, count - 1));
  }

  void parse_launch() {
    RecordedLaunch launch{.code = static_cast<std::uint32_t>(catalogue_.codes.size())};
    const std::uint32_t stream = calls_.parse_shape(launch.shape);
    cursor_.expect(";");
    calls_.parse_settings({{"code", [&] { launch.code = parse_index("code", catalogue_.codes.size()); }},
                           calls_.setting("instructions", launch.instructions),
                           calls_.setting("locks", launch.locks, 1),
                           calls_.setting("index", launch.index)});
    if (launch.code == catalogue_.codes.size()) cursor_.fail("expected code=");
    catalogue_.calls.emplace_back(LaunchCall{stream, catalogue_.launches.size()});
    catalogue_.launches.push_back(std::move(launch));
  }

  OpClass parse_class() {
    const std::size_t start = cursor_.position();
    if (const std::optional<OpClass> kind = op_class_named(lower_case(cursor_.word()))) return *kind;
    cursor_.fail_at(start, "expected an op class, such as fp32 or load");
  }

  // REGISTER:WIDTH
  std::uint8_t parse_registers(Reg& first) {
    first = static_cast<Reg>(expressions_.parse_constant("the register", 0, kLastReg));
    cursor_.expect(":");
    return static_cast<std::uint8_t>(expressions_.parse_constant("the width", 1, kWidestOperand));
  }

  void parse_sources(Op& op) {
    std::size_t i = 0;
    do {
      op.extra_width[i] = static_cast<std::uint8_t>(parse_registers(op.sources[i]) - 1);
    } while (++i < op.sources.size() && cursor_.accept(","));
  }

  void parse_op() {
    ListedOp& listed = code().listing.ops.emplace_back();
    Op& op = listed.op;
    op.kind = parse_class();
    listed.site.opcode = cursor_.name("the opcode");
    listed.site.text = cursor_.name("the instruction's text");
    calls_.parse_settings({calls_.setting("pc", op.pc, kAny32),
                           {"result", [&] { op.result_width = parse_registers(op.result); }},
                           {"sources", [&] { parse_sources(op); }},
                           calls_.setting("second_result", op.second_result, kLastReg),
                           calls_.setting("guard", op.guard, kLastReg),
                           calls_.setting("reused", op.reused, 15),
                           calls_.setting("yields", op.yields, 1),
                           {"commits", [&] { op.control.commits = expressions_.parse_constant("commits", 0, 1) == 1; }},
                           calls_.setting("detail", op.detail, last_detail_of(op.kind)),
                           calls_.setting("amount", op.amount, kMaxAmount),
                           calls_.setting("offset", op.offset, kMaxAmount),
                           calls_.setting("records", listed.records),
                           calls_.setting("line", listed.site.line, kAny32),
                           calls_.setting("source_line", listed.site.source_line, kAny32)});
    if (op.kind == OpClass::added) {
      const std::optional<std::uint8_t> index = find_added_opcode(listed.site.opcode);
      if (!index) cursor_.fail("this instruction is a plug-in's; load that with --plugin");
      op.detail = index.value_or(0);
    }
    const RecordRange range = records_of(op.kind);
    if (listed.records < range.least || listed.records > range.most) {
      cursor_.fail(fmt::format("an op of class {} has records={}", name_of(op.kind), range.most));
    }
  }

  void parse_run() {
    Listing& listing = code().listing;
    expressions_.parse_constant("the run's number", listing.runs.size(), listing.runs.size());
    Run& run = listing.runs.emplace_back();
    calls_.parse_settings({calls_.setting("function", run.function), calls_.setting("first", run.first),
                           calls_.setting("end", run.end), calls_.setting("records", run.records)});
    if (run.first >= run.end) cursor_.fail("a run ends after its first instruction");
    if (code().module) return;  // checked against the PTX once that is parsed
    if (run.end > listing.ops.size() || run.end - run.first > kMaxListedRun) cursor_.fail("the code has no such ops");
    std::uint32_t records = 0;
    for (std::uint32_t i = run.first; i < run.end; ++i) records += listing.ops[i].records;
    if (records != run.records) cursor_.fail(fmt::format("these ops have {} records", records));
  }

  Cursor cursor_;
  ExpressionParser expressions_;
  HostCallParser calls_;
  Catalogue& catalogue_;
};

void parse_first_line(const SourceText& line) {
  Cursor cursor(line);
  if (!parse_version(cursor) || !cursor.accept_word("recording")) cursor.fail("expected `wtrace 1 recording`");
}

}  // namespace

SourceText next_statement(LineReader& lines) {
  while (const auto line = lines.next_filled()) {
    if (!line->starts_with('#') && !line->starts_with("//")) return lines.last_line();
  }
  lines.fail("the recording is truncated: it stops before its `end` line; copy or record it again");
}

Catalogue parse_catalogue(LineReader& lines) {
  parse_first_line(next_statement(lines));
  Catalogue catalogue;
  for (std::uint64_t bytes = 0;;) {
    const SourceText line = next_statement(lines);
    if ((bytes += line.text.size()) > kLargestTextFile) lines.fail("a recording's code and calls may take 256 MiB");
    if (const std::string_view text = trimmed(line.text); text.starts_with('|') && !catalogue.modules.empty()) {
      catalogue.modules.back().text.append(text.substr(text.starts_with("| ") ? 2 : 1)).append("\n");
    } else if (!LineParser(line, catalogue).parse()) {
      return catalogue;
    }
  }
}

}  // namespace warpsim::formats
