// The names that a function's body can see, block by block.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "traces/ptx/module.h"

namespace warpsim::ptx {

using NameSet = std::unordered_set<std::string>;

// Keeps views of the module's text.
class Scopes {
 public:
  Scopes(Function& function, const NameSet& module_names) : function_(function), module_names_(module_names) {}

  void open() { scopes_.emplace_back(); }
  void close() { scopes_.pop_back(); }
  [[nodiscard]] std::size_t depth() const { return scopes_.size(); }

  // With a `count`, declares name0, name1 and so on.
  void declare_register(std::string_view name, Type type, unsigned vector_length, std::optional<std::uint32_t> count);
  // Returns a name that no other variable of the function has; with `module_wide`, none of the module.
  std::string declare_variable(std::string_view name, bool module_wide = false);

  // A register, a vector of them, a variable, a function or a special register. Registers are numbered at first use.
  std::optional<Operand> find(std::string_view name);

 private:
  static constexpr std::uint32_t kUnused = 0xffffffff;
  struct Declared {
    Type type = Type::none;
    unsigned vector_length = 1;
    std::uint32_t count = 0;        // of a numbered family
    std::uint32_t index = kUnused;  // of its first element in Function::registers
  };
  struct Scope {
    std::unordered_map<std::string_view, Declared> registers, families;
    std::unordered_map<std::string_view, std::string> variables;
  };

  static Declared* find_register(Scope& scope, std::string_view name);
  std::optional<Operand> use_register(Declared& declared, std::string_view name, std::string_view selector);

  Function& function_;
  const NameSet& module_names_;
  std::vector<Scope> scopes_;
  NameSet variable_names_;
};

Operand register_operand(std::uint32_t index);
Operand named_operand(Operand::Kind kind, std::string_view name);

}  // namespace warpsim::ptx
