"""PyCUDA: a source module, which it builds with nvcc, and its arrays."""

import numpy as np
import pycuda.autoinit  # noqa: F401
from pycuda import driver, gpuarray
from pycuda.compiler import SourceModule

module = SourceModule("__global__ void scale(float* x, float by) { x[threadIdx.x] *= by; }")
values = np.arange(256, dtype=np.float32)
module.get_function("scale")(driver.InOut(values), np.float32(3), block=(256, 1, 1))
np.testing.assert_array_equal(values, 3 * np.arange(256))
assert gpuarray.sum(gpuarray.to_gpu(values) + 1).get() == (values + 1).sum()
print("PASS")
