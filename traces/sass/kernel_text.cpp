#include "traces/sass/kernel_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "traces/ptx/machine_marks.h"
#include "traces/sass/translator.h"

namespace warpsim::sass {
namespace {

constexpr std::string_view kDriverDeclarations =
    ".extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);\n"
    ".extern .func (.param .b64 pointer) malloc(.param .b64 bytes);\n"
    ".extern .func free(.param .b64 pointer);\n"
    ".extern .func __assertfail(.param .b64 test, .param .b64 file, .param .b32 line, .param .b64 function, "
    ".param .b64 width);\n";

class BodyWriter {
 public:
  explicit BodyWriter(const std::vector<Translation>& code) {
    for (const Translation& one : code) targets_.insert(one.flow.targets.begin(), one.flow.targets.end());
    for (std::size_t index = 0; index < code.size(); ++index) {
      add(code[index]);
      const bool has_next = index + 1 < code.size() && code[index + 1].address == code[index].address + kOpBytes;
      if (code[index].may_fall_through() && !has_next) write("  trap;\n");
    }
  }

  [[nodiscard]] const std::string& text() const { return text_; }

  [[nodiscard]] std::string file_directives() const {
    std::string directives;
    for (const auto& [name, number] : files_) {
      std::string path(name);
      std::ranges::replace_if(
          path, [](char letter) { return letter == '"' || letter == '\\'; }, '_');
      directives += fmt::format(".file {} \"{}\"\n", number, path);
    }
    return directives;
  }

 private:
  template <typename... Values>
  void write(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Values>(values)...);
  }

  void add(const Translation& one) {
    if (targets_.contains(one.address)) write("{}:\n", label_of(one.address));
    const std::pair source(one.source_file, one.source_line);
    if (std::exchange(source_, source) != source) {
      write(".loc {} {} 0\n", files_.try_emplace(one.source_file, files_.size() + 1).first->second, one.source_line);
    }
    text_ += ptx::mark_of(one.op, one.text, one.refusal);
    for (const Text& line : one.lines) write("  {};\n", line);
    if (!one.flow.selector.empty()) add_indirect_jump(one);
  }

  void add_indirect_jump(const Translation& one) {
    const Flow& flow = one.flow;
    if (flow.targets.empty()) return write("  {}trap;\n", one.guard);
    if (flow.kind == Flow::Kind::ret && flow.targets.size() == 1)
      return write("  {}bra {};\n", one.guard, label_of(flow.targets.front()));
    std::vector<Text> keys, labels;
    for (const CodeAddress target : flow.targets) {
      keys.push_back(std::to_string(target - flow.base));
      labels.push_back(label_of(target));
    }
    write("  {}sass.find %target, {}, {};\n", one.guard, flow.selector, vector_of(keys));
    write("  $T{0:x}: .branchtargets {1};\n  {2}brx.idx %target, $T{0:x};\n", one.address, fmt::join(labels, ", "),
          one.guard);
  }

  std::string text_;
  std::set<CodeAddress> targets_;
  std::map<std::string_view, std::size_t> files_;
  std::pair<std::string_view, std::uint32_t> source_;
};

}  // namespace

std::string kernel_text(const Cubin& cubin, const KernelFacts& kernel, const ConstantBanks& banks,
                        const std::vector<Translation>& code) {
  const BodyWriter body(code);
  return fmt::format(
      "{0}.version 8.0\n.target sm_{1}\n.address_size 64\n{2}{3}"
      ".entry {4}(.param .align 8 .b8 banks[{5}]) .maxnreg {6} {{\n"
      ".reg .b32 %R<255>, %UR<63>, %t<{7}>, %votes, %spare<2>, %target;\n"
      ".reg .b64 %RD<255>, %URD<63>, %td<{7}>;\n"
      ".reg .pred %P<7>, %UP<7>, %tp<{7}>, %verdict;\n"
      "{8}{9}}}\n",
      ptx::kMachineHeading, cubin.architecture(), body.file_directives(), kDriverDeclarations, kernel.header.name,
      banks.bytes(), std::max(kernel.registers, 1U), kMostTemporaries, banks.loads(), body.text());
}

}  // namespace warpsim::sass
