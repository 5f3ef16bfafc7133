// Homomorphic encryption: negacyclic number-theoretic transforms of polynomials, modulo several 59-bit primes.
#include "../common.cuh"

constexpr int kLog = 12, kDegree = 1 << kLog, kPrimes = 12, kThreads = 512;
using Wide = unsigned __int128;

// A root is stored with its quotient by the prime, for Shoup's product. Values stay below 4q until the end.
__global__ void __launch_bounds__(kThreads)
    transform(const uint64_t* __restrict__ primes, const ulonglong2* __restrict__ roots,
              uint64_t* __restrict__ polynomials) {
  __shared__ uint64_t values[kDegree];
  const uint64_t q = primes[blockIdx.x];
  uint64_t* mine = polynomials + (blockIdx.y * kPrimes + blockIdx.x) * kDegree;
  for (int i = threadIdx.x; i < kDegree; i += kThreads) values[i] = mine[i];
  __syncthreads();
  for (int stage = 0; stage < kLog; ++stage) {
    const int shift = kLog - 1 - stage, gap = 1 << shift;
#pragma unroll
    for (int pass = 0; pass < kDegree / 2 / kThreads; ++pass) {
      const int i = pass * kThreads + threadIdx.x, group = i >> shift, at = i + (group << shift);
      const ulonglong2 root = roots[blockIdx.x * kDegree + (1 << stage) + group];
      const uint64_t a = values[at] >= 2 * q ? values[at] - 2 * q : values[at], b = values[at + gap];
      const uint64_t product = b * root.x - __umul64hi(b, root.y) * q;
      values[at] = a + product, values[at + gap] = a - product + 2 * q;
    }
    __syncthreads();
  }
  for (int i = threadIdx.x; i < kDegree; i += kThreads) {
    const uint64_t value = values[i] >= 2 * q ? values[i] - 2 * q : values[i];
    mine[i] = value >= q ? value - q : value;
  }
}

uint64_t power(uint64_t base, uint64_t exponent, uint64_t q) {
  uint64_t result = 1;
  for (; exponent; exponent /= 2, base = Wide(base) * base % q)
    if (exponent % 2) result = Wide(result) * base % q;
  return result;
}

int reversed(int i) {
  int result = 0;
  for (int bit = 0; bit < kLog; ++bit) result = result * 2 + (i >> bit & 1);
  return result;
}

int main() {
  const int batch = 32;
  std::vector<uint64_t> primes, generators, polynomials, got, want;
  std::vector<ulonglong2> roots;
  for (uint64_t q = (1ull << 59) - 2 * kDegree + 1; primes.size() < kPrimes; q -= 2 * kDegree) {
    const uint64_t generator = power(5, (q - 1) / (2 * kDegree), q);
    if (power(generator, kDegree, q) != q - 1) continue;
    primes.push_back(q), generators.push_back(generator);
    for (int i = 0; i < kDegree; ++i) {
      const uint64_t root = power(generator, reversed(i), q);
      roots.push_back({root, uint64_t((Wide(root) << 64) / q)});
    }
  }
  Random random(1);
  for (int i = 0; i < batch * kPrimes * kDegree; ++i) {
    const uint64_t high = random.bits();
    polynomials.push_back((high << 32 | random.bits()) % primes[i / kDegree % kPrimes]);
  }
  DeviceArray<uint64_t> dprimes(primes), dpolynomials(polynomials);
  DeviceArray<ulonglong2> droots(roots);
  transform<<<dim3(kPrimes, batch), kThreads>>>(dprimes.data(), droots.data(), dpolynomials.data());
  const auto all = dpolynomials.to_host();
  for (size_t i = 0; i < all.size(); i += 1009) {  // each output is the polynomial's value at an odd power of the root
    const uint64_t q = primes[i / kDegree % kPrimes];
    const uint64_t x = power(generators[i / kDegree % kPrimes], 2 * reversed(i % kDegree) + 1, q);
    uint64_t value = 0;
    for (int k = kDegree - 1; k >= 0; --k) value = (Wide(value) * x + polynomials[i / kDegree * kDegree + k]) % q;
    got.push_back(all[i]), want.push_back(value);
  }
  Checks checks;
  checks.equal("transform", got, want);
  return checks.exit_code();
}
