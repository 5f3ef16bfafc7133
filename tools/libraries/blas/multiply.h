// Chooses a kernel for a product, and launches it.
#pragma once

#include "tools/libraries/blas/handle.h"

namespace warpsim::blas {

// The type of alpha and beta.
Type scale_type(Compute compute, Type result);

// Refuses a mixture of types that the kernels lack.
void check_types(const Product& product, Compute compute);

void multiply(Product product, Compute compute, cudaStream_t stream);

// A size as the kernels of products take it.
int narrow(Size size);

}  // namespace warpsim::blas
