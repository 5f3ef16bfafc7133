"""CuPy: its own kernels, CUB and Thrust, a kernel of the user's, products and random numbers."""

import cupy as cp
import numpy as np

host = (np.arange(1024, dtype=np.float32) * 37 % 101).reshape(32, 32)
x = cp.asarray(host)
np.testing.assert_allclose(cp.exp(x / 100).mean(axis=1).get(), np.exp(host / 100).mean(axis=1), rtol=1e-5)
assert float(x.sum()) == host.sum() and int(x.argmax()) == host.argmax()
np.testing.assert_array_equal(cp.sort(x.ravel()).get(), np.sort(host.ravel()))
np.testing.assert_array_equal(cp.cumsum(x[x > 50]).get(), np.cumsum(host[host > 50]))
np.testing.assert_array_equal((x @ x.T).get(), host @ host.T)

twice = cp.RawKernel('extern "C" __global__ void twice(float* x) { x[threadIdx.x] *= 2; }', "twice")
with cp.cuda.Stream() as stream:
    twice((1,), (1024,), (x,))
    stream.synchronize()
np.testing.assert_array_equal(x.get(), 2 * host)
cp.random.seed(1)
assert abs(float(cp.random.rand(4096, dtype=cp.float32).mean()) - 0.5) < 0.03
print("PASS")
