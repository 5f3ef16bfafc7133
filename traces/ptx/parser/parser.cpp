// The top level of a module: its header, variables and functions.
#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "traces/base/error.h"
#include "traces/ptx/machine_marks.h"
#include "traces/ptx/parser/body.h"
#include "traces/ptx/parser/constants.h"
#include "traces/ptx/parser/declarations.h"
#include "traces/ptx/parser/shorthands.h"

namespace warpsim::ptx {
namespace {

std::string unquote(std::string_view literal) {
  std::string text;
  for (std::size_t index = 1; index + 1 < literal.size(); ++index) {
    // nvcc writes each byte of a name that is not ASCII as three octal digits.
    const std::string_view digits = literal.substr(index + 1, 3);
    if (literal[index] == '\\' && digits.size() == 3 &&
        digits.find_first_not_of("01234567") == std::string_view::npos) {
      text += static_cast<char>(std::stoi(std::string(digits), nullptr, 8));
      index += 3;
      continue;
    }
    if (literal[index] == '\\' && (literal[index + 1] == '\\' || literal[index + 1] == '"')) ++index;
    text += literal[index];
  }
  return text;
}

class ModuleParser {
 public:
  explicit ModuleParser(Module& module) : module_(module), lexer_(module.text, module.name) {}

  void parse() {
    if (!lexer_.accept(".version")) lexer_.fail_expecting("'.version', which starts every PTX file");
    lexer_.expect(Token::Kind::number, "a version, such as 8.0");
    while (!lexer_.at(Token::Kind::end)) parse_statement();
    if (module_.target == 0) lexer_.fail("the module has no .target, such as '.target sm_70'");
    if (has_constant_pointers_) make_constant_pointers_generic(module_);
    for (const auto& [alias, original] : aliases_) {
      Function copy = module_.functions[original];
      copy.name = module_.functions[alias].name;
      module_.functions[alias] = std::move(copy);
    }
    size_open_parameters(module_);
  }

 private:
  void parse_statement() {
    const std::uint32_t line = lexer_.peek().line;
    if (lexer_.accept(".target")) {
      parse_target();
    } else if (lexer_.accept(".address_size")) {
      if (parse_count(lexer_) != 64) lexer_.fail_at(line, "only 64-bit addresses are supported; compile with -m64");
    } else if (lexer_.accept(".file")) {
      const auto number = static_cast<std::uint32_t>(parse_count(lexer_));
      module_.files[number] = unquote(lexer_.expect(Token::Kind::string, "a file name in quotes"));
      while (lexer_.accept(",")) lexer_.take();  // time and size
    } else if (lexer_.accept(".section")) {
      lexer_.take();
      lexer_.skip_braces();
    } else if (lexer_.accept(".pragma")) {
      no_unroll_ = no_unroll_ || lexer_.at("\"nounroll\"");
      take_assembler_options(warpsim_pragma(lexer_));
      lexer_.skip_statement();
    } else if (lexer_.accept(".alias")) {
      parse_alias();
    } else if (lexer_.at(".loc") || lexer_.at("@")) {  // the second starts an old toolkit's @@DWARF line
      lexer_.skip_line(line);
    } else if (!lexer_.accept(";")) {
      parse_definition();
    }
  }

  // As in `-dlcm=cg`, `-dlcm cg` or `--def-load-cache=cg`.
  void take_assembler_options(std::string_view options) {
    const auto value_of = [&](std::string_view brief, std::string_view full, std::string& value) {
      for (const std::string_view name : {brief, full}) {
        const std::size_t place = options.rfind(name);
        if (place == std::string_view::npos) continue;
        value = options.substr(std::min(options.find_first_not_of("= ", place + name.size()), options.size()), 2);
      }
    };
    value_of("-dlcm", "--def-load-cache", module_.loads.fallback);
    value_of("-flcm", "--force-load-cache", module_.loads.forced);
    value_of("-dscm", "--def-store-cache", module_.stores.fallback);
    value_of("-fscm", "--force-store-cache", module_.stores.forced);
  }

  void parse_target() {
    for (bool more = true; more; more = lexer_.accept(",")) {
      const std::string_view word = lexer_.expect(Token::Kind::word, "a target, such as sm_70");
      if (word == "debug") module_.debug = true;
      if (word.starts_with("sm_") || word.starts_with("compute_")) {
        std::from_chars(word.data() + word.find('_') + 1, word.data() + word.size(), module_.target);
      }
    }
  }

  std::size_t parse_function_name() {
    const auto found = module_.function_places.find(lexer_.peek().text);
    if (found == module_.function_places.end()) lexer_.fail_expecting("the name of a declared function");
    lexer_.take();
    return found->second;
  }

  void parse_alias() {
    const std::size_t alias = parse_function_name();
    lexer_.expect(",");
    aliases_[alias] = parse_function_name();
    lexer_.expect(";");
  }

  void parse_definition() {
    bool is_extern = false;
    while (lexer_.at(".extern") || lexer_.at(".visible") || lexer_.at(".weak") || lexer_.at(".common")) {
      is_extern = lexer_.take().text == ".extern";
    }
    if (lexer_.at(".entry") || lexer_.at(".func")) {
      parse_function();
      return;
    }
    if (!starts_declaration(lexer_.peek()) || lexer_.at(".reg")) lexer_.fail_expecting("a function or a variable");
    Specifiers specifiers = parse_specifiers(lexer_);
    specifiers.is_extern = is_extern;
    for (bool more = true; more; more = lexer_.accept(",")) {
      for (Variable& variable : parse_variables(lexer_, specifiers)) add_variable(std::move(variable));
    }
    lexer_.expect(";");
  }

  void add_variable(Variable variable) {
    names_.insert(variable.name);
    const auto [place, is_new] = variable_places_.emplace(variable.name, module_.variables.size());
    if (is_new) {
      module_.variables.push_back(std::move(variable));
    } else if (module_.variables[place->second].is_extern) {
      module_.variables[place->second] = std::move(variable);
    } else if (!variable.is_extern) {
      lexer_.fail_at(variable.line, fmt::format("{} is defined twice", in_quotes(variable.name)));
    }
  }

  std::vector<Variable> parse_parameters() {
    std::vector<Variable> parameters;
    if (!lexer_.accept("(") || lexer_.accept(")")) return parameters;
    for (bool more = true; more; more = lexer_.accept(",")) {
      if (!lexer_.at(".param") && !lexer_.at(".reg")) lexer_.fail_expecting("'.param'");
      const Specifiers specifiers = parse_specifiers(lexer_);
      has_constant_pointers_ = has_constant_pointers_ || specifiers.points_to_constants;
      parameters.push_back(parse_variable(lexer_, specifiers));
    }
    lexer_.expect(")");
    return parameters;
  }

  Dim3 parse_dimensions() {
    Dim3 size;
    size.x = static_cast<std::uint32_t>(parse_count(lexer_));
    if (lexer_.accept(",")) size.y = static_cast<std::uint32_t>(parse_count(lexer_));
    if (lexer_.accept(",")) size.z = static_cast<std::uint32_t>(parse_count(lexer_));
    return size;
  }

  // Returns whether the function's loops must stay rolled.
  bool parse_tuning(Function& function) {
    bool no_unroll = no_unroll_;
    while (lexer_.at(Token::Kind::directive)) {
      if (lexer_.accept(".maxntid")) {
        function.max_threads = parse_dimensions();
      } else if (lexer_.accept(".reqntid")) {
        function.required_threads = parse_dimensions();
      } else if (lexer_.accept(".reqnctapercluster")) {
        function.required_cluster = parse_dimensions();
      } else if (lexer_.accept(".minnctapersm")) {
        function.min_blocks_per_sm = static_cast<std::uint32_t>(parse_count(lexer_));
      } else if (lexer_.accept(".maxnreg")) {
        function.max_registers = static_cast<std::uint32_t>(parse_count(lexer_));
      } else if (lexer_.accept(".pragma")) {
        no_unroll = no_unroll || lexer_.at("\"nounroll\"");
        lexer_.skip_statement();
      } else if (lexer_.accept(".maxclusterrank")) {
        function.max_cluster_blocks = static_cast<std::uint32_t>(parse_count(lexer_));
      } else if (lexer_.accept(".explicitcluster")) {
        function.needs_cluster = true;
      } else if (lexer_.accept(".blocksareclusters")) {
        function.grid_counts_clusters = true;
      } else if (lexer_.accept(".maxnctapersm") || lexer_.accept(".abi_preserve") ||
                 lexer_.accept(".abi_preserve_control")) {
        parse_count(lexer_);
      } else if (!lexer_.accept(".noreturn")) {
        break;
      }
    }
    return no_unroll;
  }

  void parse_function() {
    Function function;
    function.line = lexer_.peek().line;
    function.is_kernel = lexer_.take().text == ".entry";
    if (!function.is_kernel) function.results = parse_parameters();
    function.name = lexer_.expect(Token::Kind::word, "a function's name");
    names_.insert(function.name);
    function.parameters = parse_parameters();
    const bool no_unroll = parse_tuning(function);
    if (lexer_.at("{")) {
      read_body(function);
    } else if (!lexer_.accept(";") && !lexer_.at(Token::Kind::directive)) {
      lexer_.fail_expecting("'{' or ';'");
    }
    for (Instruction& instruction : function.instructions) instruction.no_unroll = instruction.no_unroll || no_unroll;
    add_function(std::move(function));
  }

  // A body that cannot be read is skipped, so that the module's other kernels still run.
  void read_body(Function& function) {
    const Lexer start = lexer_;
    function.has_body = true;
    try {
      parse_body(lexer_, names_, function, module_.variables);
    } catch (const InputError& error) {
      function.error = error.what();
      function.instructions.clear();
      lexer_ = start;
      lexer_.skip_braces();
    }
  }

  void add_function(Function function) {
    const auto [place, is_new] = module_.function_places.emplace(function.name, module_.functions.size());
    if (is_new) {
      module_.functions.push_back(std::move(function));
    } else if (!module_.functions[place->second].has_body) {
      module_.functions[place->second] = std::move(function);
    } else if (function.has_body) {
      lexer_.fail_at(function.line, fmt::format("{} is defined twice", in_quotes(function.name)));
    }
  }

  Module& module_;
  Lexer lexer_;
  NameSet names_;
  std::unordered_map<std::string, std::size_t> variable_places_;
  std::map<std::size_t, std::size_t> aliases_;
  bool no_unroll_ = false, has_constant_pointers_ = false;
};

}  // namespace

Module parse_module(std::string text, std::string name) {
  if (std::ranges::count(text, ';') > kMaxStatements) {
    throw InputError(fmt::format("{}: more statements than the limit of {}; split the module", name, kMaxStatements));
  }
  Module module;
  module.name = std::move(name);
  module.text = std::move(text);
  while (module.text.ends_with('\0')) module.text.pop_back();
  ModuleParser(module).parse();
  if (module.text.starts_with(kMachineHeading)) read_machine_marks(module);
  return module;
}

}  // namespace warpsim::ptx
