// Wide atomics, fma.oob and formatted surface instructions. rare_instructions.txt has the answers that the PTX
// manual implies.
#include <cstdio>

using Wide = unsigned long long;
struct alignas(16) Pair {
  Wide low, high;
};

__device__ Pair swap_if(Pair* cell, Pair expected, Pair value) {
  Pair old;
  asm volatile(
      "{ .reg .b128 a, b; mov.b128 a, {%3, %4}; mov.b128 b, {%5, %6}; atom.cas.b128 a, [%2], a, b;"
      "mov.b128 {%0, %1}, a; }"
      : "=l"(old.low), "=l"(old.high)
      : "l"(cell), "l"(expected.low), "l"(expected.high), "l"(value.low), "l"(value.high)
      : "memory");
  return old;
}

__device__ void count_in(Pair* cell) {
  for (Pair seen{}, old;; seen = old) {
    old = swap_if(cell, seen, {seen.low + 1, seen.high + 3});
    if (old.low == seen.low && old.high == seen.high) return;
  }
}

__global__ void contend(Pair* cells) {
  __shared__ Pair own;
  if (threadIdx.x == 0) own = {};
  __syncthreads();
  count_in(cells);
  count_in(&own);
  __syncthreads();
  if (threadIdx.x == 0) cells[1] = own;
}

__global__ void alone(Pair* cells, cudaSurfaceObject_t bytes, cudaSurfaceObject_t words) {
  cells[0] = cells[1] = cells[2] = {1, 2};
  swap_if(cells, {1, 9}, {7, 8});  // half a match changes nothing
  swap_if(cells + 1, {9, 2}, {7, 8});
  asm volatile("{ .reg .b128 a; mov.b128 a, {%3, %4}; atom.exch.b128 a, [%2], a; mov.b128 {%0, %1}, a; }"
               : "=l"(cells[3].low), "=l"(cells[3].high)
               : "l"(cells + 2), "l"(Wide{5}), "l"(Wide{6})
               : "memory");
  asm volatile(
      "{ .reg .b16 a, b, c, old<8>; mov.b16 a, 0x3c00; mov.b16 b, 0x4000; mov.b16 c, 0x4400;"
      "red.global.add.noftz.v8.f16 [%0], {a, b, c, a, a, a, b, c};"
      "atom.global.max.noftz.v8.f16 {old0, old1, old2, old3, old4, old5, old6, old7}, [%0], {b, b, b, b, b, b, b, b};"
      "st.global.v4.b16 [%0+16], {old7, old6, old1, old0}; }" ::"l"(cells + 4)
      : "memory");
  // 0x7ff7 is the NaN that a tensor copy fills with. Another NaN stays one.
  const volatile unsigned factors[]{0x40007ff7, 0x7ff67ff7, 0x3c003c00};
  auto* const results = reinterpret_cast<unsigned*>(cells + 6);
  for (int i = 0; i < 3; ++i) {
    asm("fma.rn.oob.f16x2 %0, %1, %2, %3;"
        : "=r"(results[i])
        : "r"(factors[i]), "r"(factors[i == 2 ? 0 : 2]), "r"(factors[2]));
  }

  asm volatile("sust.p.2d.v4.b32.trap [%0, {1, 1}], {1, 300, 255, 4};" ::"l"(bytes));
  asm volatile("sust.p.2d.b32.trap [%0, {0, 0}], {5};" ::"l"(words));
  asm volatile("sured.b.add.2d.u32.trap [%0, {0, 0}], %1;" ::"l"(words), "r"(2));
  asm volatile("sured.p.min.2d.b32.trap [%0, {1, 0}], %1;" ::"l"(words), "r"(-3));
  asm volatile("sured.b.min.2d.u32.trap [%0, {0, 1}], %1;" ::"l"(words), "r"(-3));
  asm volatile("sured.b.or.2d.b32.clamp [%0, {40, 1}], %1;" ::"l"(words), "r"(6));
}

int main() {
  Pair* cells;
  cudaMallocManaged(&cells, 11 * sizeof(Pair));
  cudaMemset(cells, 0, 11 * sizeof(Pair));
  cudaArray_t arrays[2];
  cudaSurfaceObject_t surfaces[2];
  for (int i = 0; i < 2; ++i) {
    const cudaChannelFormatDesc format = i == 0 ? cudaCreateChannelDesc<uchar4>() : cudaCreateChannelDesc<int>();
    cudaMallocArray(&arrays[i], &format, 2, 2, cudaArraySurfaceLoadStore);
    cudaMemcpy2DToArray(arrays[i], 0, 0, cells, 8, 8, 2, cudaMemcpyDefault);
    cudaResourceDesc resource{cudaResourceTypeArray};
    resource.res.array.array = arrays[i];
    cudaCreateSurfaceObject(&surfaces[i], &resource);
  }
  contend<<<3, 33>>>(cells);
  alone<<<1, 1>>>(cells + 2, surfaces[0], surfaces[1]);
  for (int i = 0; i < 2; ++i) cudaMemcpy2DFromArray(cells + 9 + i, 8, arrays[i], 0, 0, 8, 2, cudaMemcpyDefault);
  const cudaError_t status = cudaDeviceSynchronize();
  for (int i = 0; i < 11; ++i) std::printf("%016llx %016llx\n", cells[i].low, cells[i].high);
  return status;
}
