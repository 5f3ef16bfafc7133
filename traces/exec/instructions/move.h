// Moves, and the addresses of variables: what the decoding of other instructions builds on.
#pragma once

#include <optional>

#include "traces/exec/decode/variable_layout.h"
#include "traces/exec/decoder.h"

namespace warpsim::exec {

// Copies a row, cutting it down or extending it as `type` says if the widths differ.
Operation conversion(Row to, Row from, ptx::Type type);

Location locate(Decoder& decoder, const ptx::Operand& symbol);
// The generic address of address 0 in a space.
Address generic_origin(const Decoder& decoder, ptx::StateSpace space);
// A symbol's address in its own space, plus `origin`.
Slot address_of(Decoder& decoder, const ptx::Operand& symbol, Width width, Address origin);

// The row that the instruction's result would be a copy of, if that row never changes.
std::optional<Slot> fixed_value(Decoder& decoder);
// The constant row of one element that an ld.param names in a kernel's parameters, if it does so.
std::optional<Slot> kernel_parameter(Decoder& decoder, unsigned element, ptx::Type type, Width width);

}  // namespace warpsim::exec
