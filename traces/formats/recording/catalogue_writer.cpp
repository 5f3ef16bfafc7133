// Writes a catalogue's lines.
#include <fmt/format.h>

#include "traces/formats/recording/catalogue.h"
#include "traces/formats/script/host_calls.h"
#include "traces/formats/script/script.h"

namespace warpsim::formats {
namespace {

std::string module_text(const RecordedModule& module) {
  std::string text = "module " + in_quotes(module.name) + "\n";
  for (std::string_view rest = module.text; !rest.empty();) {
    const std::size_t end = std::min(rest.find('\n'), rest.size());
    text += fmt::format("| {}\n", rest.substr(0, end));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return text;
}

std::string op_line(const ListedOp& listed) {
  const Op& op = listed.op;
  const Site& site = listed.site;
  std::string line =
      fmt::format("  op {} {} {} pc={:#x}", name_of(op.kind), in_quotes(site.opcode), in_quotes(site.text), op.pc);
  const auto add = [&](std::string_view key, std::uint32_t value) { line += setting_unless(0, key, value); };
  if (op.result != kNoReg) line += fmt::format(" result={}:{}", op.result, op.result_width);
  std::vector<std::string> sources;
  for (std::size_t i = 0; i < op.sources.size(); ++i)
    sources.push_back(fmt::format("{}:{}", op.sources[i], op.extra_width[i] + 1));
  while (!sources.empty() && sources.back() == "0:1") sources.pop_back();
  if (!sources.empty()) line += fmt::format(" sources={}", fmt::join(sources, ","));
  add("second_result", op.second_result);
  add("guard", op.guard);
  add("reused", op.reused);
  add("yields", op.yields);
  add("commits", op.control.commits);
  add("detail", op.detail);
  add("amount", op.amount);
  add("offset", op.offset);
  add("records", listed.records);
  add("line", site.line);
  add("source_line", site.source_line);
  return line + '\n';
}

}  // namespace

std::string code_text(const Code& code) {
  std::string text = code.module ? fmt::format("code module={}\n", *code.module) : "code\n";
  for (const std::string& function : code.functions) text += "  function " + in_quotes(function) + '\n';
  for (const auto& [architecture, count] : code.registers_by_architecture) {
    text += fmt::format("  registers architecture={} count={}\n", architecture, count);
  }
  for (const ListedOp& op : code.listing.ops) text += op_line(op);
  for (std::size_t number = 0; const Run& run : code.listing.runs) {
    text += fmt::format("  run {}{} first={} end={}{}\n", number++, setting_unless(0, "function", run.function),
                        run.first, run.end, setting_unless(0, "records", run.records));
  }
  return text;
}

std::string catalogue_text(const Catalogue& catalogue, bool with_sections) {
  std::string text = fmt::format("wtrace {} recording\norigin {}{}\n", kTextTraceVersion, in_quotes(catalogue.origin),
                                 setting_unless(0, "architecture", catalogue.architecture));
  for (const std::string& note : catalogue.notes) text += "note " + in_quotes(note) + '\n';
  for (const std::string& warning : catalogue.warnings) text += "warning " + in_quotes(warning) + '\n';
  if (const auto& failure = catalogue.failure) {
    text += fmt::format("failed {} status={}\n", in_quotes(failure->message), failure->status);
  }
  for (const RecordedModule& module : catalogue.modules) text += module_text(module);
  for (const Code& code : catalogue.codes) text += code_text(code);
  for (const HostCall& call : catalogue.calls) {
    if (const auto* launch_call = std::get_if<LaunchCall>(&call)) {
      const RecordedLaunch& launch = catalogue.launches[launch_call->launch];
      text += fmt::format("{}; code={} instructions={}", shape_line(launch.shape, launch_call->stream), launch.code,
                          launch.instructions);
      if (launch.locks) text += " locks=1";
      if (with_sections) text += fmt::format(" index={}", launch.index);
    }
    text += call_line(call) + '\n';
  }
  return text + "streams\n";
}

}  // namespace warpsim::formats
