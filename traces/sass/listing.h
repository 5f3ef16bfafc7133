// What `nvdisasm -c -hex -g` prints.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "traces/stream/op.h"

namespace warpsim::sass {

// Its views point into the listing's text.
struct Instruction {
  std::uint32_t offset = 0;  // within its section
  std::string_view text;     // "@P0 LDG.E R2, desc[UR4][R2.64]"
  std::string_view targets;  // of an indirect branch: labels, with commas between them
  Control control{.given = true};
  bool yields = false;
  std::uint32_t immediate_bits = 0;  // the text of a NaN does not show its payload
  std::string_view source_file;
  std::uint32_t source_line = 0;

  [[nodiscard]] std::string_view guard() const;  // "!P0", or ""
  [[nodiscard]] std::string_view opcode() const;
  [[nodiscard]] std::string_view operands() const;
};

struct CodeSection {
  std::vector<Instruction> instructions;
  std::map<std::string_view, std::uint32_t> labels;  // and their offsets
};

class Listing {
 public:
  // `name` is for messages.
  Listing(std::string text, std::string name);
  Listing(const Listing&) = delete;
  Listing& operator=(const Listing&) = delete;

  // Throws InputError if the section is missing, or cannot be read.
  [[nodiscard]] CodeSection read(std::string_view section) const;

 private:
  std::string text_, name_;
  std::map<std::string_view, std::string_view> sections_;  // their text, by name
};

}  // namespace warpsim::sass
