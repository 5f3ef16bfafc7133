// Addresses, sizes and cache hints, which all accesses to memory share.
#pragma once

#include "traces/sass/translator.h"

namespace warpsim::sass {

// "global", "shared", "local", or "" for generic, from the letter after LD, ST, ATOM or RED.
std::string_view space_named_by(std::string_view letter);
Text space_modifier(std::string_view space);

// As PTX spells it, in brackets. Global and generic addresses have 64 bits, and the others 32.
Text address_of(Translator& t, const Operand& address, std::string_view space);
inline Text next_address(Translator& t, std::string_view space) {
  return address_of(t, t.next(Operand::Kind::address), space);
}
// Its value, in a register of 64 bits.
Text wide_address_value(Translator& t, const Operand& address);

struct AccessSize {
  Text type;  // of each register
  unsigned registers = 1;

  [[nodiscard]] Text modifiers() const;  // ".v4.b32"
};
AccessSize take_size(Translator& t);

struct Ordering {
  CacheHint hint;
  bool strong = false;  // other threads may be watching, or writing
  bool read_only = false;
};
// `address` may name a cache policy.
Ordering take_ordering(Translator& t, const Operand& address);
CacheHint policy_in(const Translator& t, const Operand& descriptor);

}  // namespace warpsim::sass
