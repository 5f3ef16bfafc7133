"""Numba: shared memory, atomics, device functions, streams, events and mapped memory."""

from typing import Any

import numpy as np
from numba import config, cuda, float32

config.CUDA_LOW_OCCUPANCY_WARNINGS = False
TILE = 8


@cuda.jit
def multiply(a: Any, b: Any, out: Any) -> None:
    left, right = cuda.shared.array((TILE, TILE), float32), cuda.shared.array((TILE, TILE), float32)
    column, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for start in range(0, a.shape[1], TILE):
        left[y, x], right[y, x] = a[row, start + x], b[start + y, column]
        cuda.syncthreads()
        for k in range(TILE):
            total += left[y, k] * right[k, x]
        cuda.syncthreads()
    out[row, column] = total


@cuda.jit(device=True)
def bucket_of(value: int) -> int:
    return value * value % 5


@cuda.jit(max_registers=32)
def count(values: Any, buckets: Any) -> None:
    if cuda.grid(1) < values.size:
        cuda.atomic.add(buckets, bucket_of(values[cuda.grid(1)]), 1)


matrix = (np.arange(256, dtype=np.float32) % 7).reshape(16, 16)
product = np.zeros_like(matrix)
multiply[(2, 2), (TILE, TILE)](cuda.to_device(matrix), cuda.to_device(matrix), on_gpu := cuda.to_device(product))
np.testing.assert_array_equal(on_gpu.copy_to_host(), matrix @ matrix)

stream, begin, end = cuda.stream(), cuda.event(), cuda.event()
numbers, counts = np.arange(300), cuda.mapped_array(5, dtype=np.int32)
counts[:] = 0
begin.record(stream)
count.forall(numbers.size, stream=stream)(cuda.to_device(numbers, stream=stream), counts)
end.record(stream)
end.synchronize()
np.testing.assert_array_equal(counts, np.bincount(numbers**2 % 5))
assert begin.elapsed_time(end) > 0
print("PASS")
