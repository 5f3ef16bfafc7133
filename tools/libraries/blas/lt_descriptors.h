// cuBLASLt's descriptors. A program may keep one in memory of its own, so each fits the size that cuBLASLt's header
// gives.
#pragma once

#include "tools/libraries/blas/handle.h"

namespace warpsim::blas {

struct Layout {
  Type type;
  int by_rows = 0;  // cublasLtOrder_t
  Size rows, columns, leading, batch_step = 0, plane_offset = 0;
  int batches = 1, is_list = 0;
};
static_assert(sizeof(Layout) <= 64);

struct Matmul {
  Compute compute;
  Type scale;
  int pointer_mode = 0;
  Operation op_a{}, op_b{}, op_c{};
  int fill_mode = 2, epilogue = 1, sm_count_target = 0;
  int bias_type = -1, saved_type = -1;  // by default, D's
  std::int8_t fast_accumulation = 0;
  In bias = nullptr, saved = nullptr;
  Size bias_batch_step = 0, saved_leading = 0, saved_batch_step = 0, alpha_batch_step = 0;
  const float *a_scale = nullptr, *b_scale = nullptr;
  std::array<In, 5> other_scales{};  // of C, D and the saved values, and where their largest sizes go
  std::array<int, 5> scale_modes{};
};
static_assert(sizeof(Matmul) <= 256);

// It narrows a search, and there is one algorithm, which needs no workspace and no alignment.
struct Preference {
  int search_mode = 0, reduction_schemes = 7;
  Size workspace_bytes = 0, implementations = -1;
  std::array<int, 4> alignments{256, 256, 256, 256};
  float waves = 0;
};
static_assert(sizeof(Preference) <= 64);

}  // namespace warpsim::blas
