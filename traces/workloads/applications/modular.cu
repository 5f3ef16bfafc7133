// Number theory: a Miller-Rabin test by modular powers, and greatest common divisors by Euclid's algorithm.
#include "../common.cuh"

__host__ __device__ bool passes_base_two(uint32_t n) {
  uint32_t odd = n - 1;
  int twos = 0;
  for (; odd % 2 == 0; odd /= 2) ++twos;
  uint64_t value = 1, square = 2;
  for (; odd != 0; odd /= 2, square = square * square % n)
    if (odd % 2 != 0) value = value * square % n;
  if (value == 1) return true;
  for (; twos > 0; --twos, value = value * value % n)
    if (value == n - 1) return true;
  return false;
}

__host__ __device__ uint32_t divisor_of(uint32_t a, uint32_t b) {
  while (b != 0) {
    const uint32_t rest = a % b;
    a = b, b = rest;
  }
  return a;
}

__global__ void miller_rabin(const uint32_t* numbers, int* verdicts) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  verdicts[i] = passes_base_two(numbers[i] | 3);
}

__global__ void euclid(const uint32_t* a, const uint32_t* b, uint32_t* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = divisor_of(a[i], b[i]);
}

int main() {
  const int tested = 40960, pairs = 1 << 18;
  const auto a = random_ints<uint32_t>(pairs, 1, ~0u), b = random_ints<uint32_t>(pairs, 2, ~0u);
  std::vector<int> verdicts(tested);
  std::vector<uint32_t> divisors(pairs);
  for (int i = 0; i < tested; ++i) verdicts[i] = passes_base_two(a[i] | 3);
  for (int i = 0; i < pairs; ++i) divisors[i] = divisor_of(a[i], b[i]);
  DeviceArray<uint32_t> da(a), db(b), ddivisors(pairs);
  DeviceArray<int> dverdicts(tested);
  miller_rabin<<<tested / 64, 64>>>(da.data(), dverdicts.data());
  euclid<<<pairs / 256, 256>>>(da.data(), db.data(), ddivisors.data());
  Checks checks;
  checks.equal("miller_rabin", dverdicts.to_host(), verdicts);
  checks.equal("euclid", ddivisors.to_host(), divisors);
  return checks.exit_code();
}
