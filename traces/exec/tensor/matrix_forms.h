// What the decoders of matrix instructions share.
#pragma once

#include <string_view>

#include "traces/exec/decoder.h"
#include "traces/ptx/matrix_layout.h"

namespace warpsim::exec {

inline constexpr std::string_view kMatrixGroup = "Matrices";

// Takes .sync, .aligned and the shape.
inline ptx::MatrixShape take_shape(Decoder& decoder) {
  decoder.allow({"sync", "aligned"});
  const std::optional<ptx::MatrixShape> shape = ptx::matrix_shape(decoder.instruction());
  if (!shape || !decoder.take_starting("m")) decoder.refuse("it needs a shape, such as .m16n8k16");
  return *shape;
}

}  // namespace warpsim::exec
