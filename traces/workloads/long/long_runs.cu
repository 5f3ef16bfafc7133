// Long applications for measuring --sample and the cost of a launch. usage: long_runs steps|grid|stream|update|tiny
#include <string>

#include "../common.cuh"

__global__ void relax(const float* from, float* to, int side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, i = y * side + x;
  if (x == 0 || y == 0 || x == side - 1 || y == side - 1) return;
  to[i] = 0.25f * (from[i - 1] + from[i + 1] + from[i - side] + from[i + side]);
}

__global__ void multiply(const float* a, const float* b, float* c, int columns, int depth) {
  __shared__ float left[16][16], right[16][16];
  const int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
  float sum = 0;
  for (int first = 0; first < depth; first += 16) {
    left[threadIdx.y][threadIdx.x] = a[row * depth + first + threadIdx.x];
    right[threadIdx.y][threadIdx.x] = b[(first + threadIdx.y) * columns + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
    __syncthreads();
  }
  c[row * columns + column] = sum;
}

__global__ void add(const float* from, float* to) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] += from[i];
}

__global__ void halve(float* values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 0.5f; }

// Many like launches.
void steps() {
  constexpr int kSide = 512;
  DeviceArray<float> even(random_reals(kSide * kSide, 1)), odd(kSide * kSide);
  for (int step = 0; step < 100; ++step) {
    relax<<<dim3(kSide / 32, kSide / 8), dim3(32, 8)>>>(even.data(), odd.data(), kSide);
    relax<<<dim3(kSide / 32, kSide / 8), dim3(32, 8)>>>(odd.data(), even.data(), kSide);
  }
}

// One large grid that computes.
void grid() {
  constexpr int kSide = 6144, kDepth = 16;
  DeviceArray<float> a(random_reals(kSide * kDepth, 1)), b(random_reals(kSide * kDepth, 2)), c(kSide * kSide);
  multiply<<<dim3(kSide / 16, kSide / 16), dim3(16, 16)>>>(a.data(), b.data(), c.data(), kSide, kDepth);
}

// One large grid that is bound by DRAM.
void stream() {
  constexpr int kCount = 64 << 20;
  DeviceArray<float> from(kCount), to(kCount);
  add<<<kCount / 256, 256>>>(from.data(), to.data());
}

// The same, where each line that is read is also written.
void update() {
  constexpr int kCount = 128 << 20;
  DeviceArray<float> values(kCount);
  halve<<<kCount / 256, 256>>>(values.data());
}

void tiny() {
  DeviceArray<float> from(32), to(32);
  for (int launch = 0; launch < 10000; ++launch) add<<<1, 32>>>(from.data(), to.data());
}

int main(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "steps";
  (name == "grid" ? grid : name == "stream" ? stream : name == "update" ? update : name == "tiny" ? tiny : steps)();
  CUDA_CHECK(cudaDeviceSynchronize());
}
