// Thread i copies element offset + i * stride of `in` to element i of `out`.
extern "C" __global__ void copy(const float* in, float* out, int stride, int offset) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[offset + i * stride];
}
