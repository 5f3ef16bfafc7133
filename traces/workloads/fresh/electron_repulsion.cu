// Quantum chemistry: the Coulomb matrix from screened repulsion integrals over pairs of Gaussians, in double precision.
#include "../common.cuh"

constexpr int kSlices = 8;
constexpr double kThreshold = 1e-6;

// The product of two s orbitals, which is one Gaussian between their centres.
struct Pair {
  double x, y, z, exponent, weight, bound;
};

// The Boys function of order zero.
__host__ __device__ double boys(double t) {
  if (t < 1e-8) return 1 - t / 3;
  const double inverse = rsqrt(t);
  return 0.886226925452758 * inverse * (t > 36 ? 1 : erf(t * inverse));
}

// Pairs are sorted by their bounds, so the first that is screened out ends the sum.
__host__ __device__ double coulomb(Pair bra, const Pair* kets, const double* density, int first, int step, int count) {
  double sum = 0;
  for (int k = first; k < count && bra.bound * kets[k].bound > kThreshold; k += step) {
    const Pair ket = kets[k];
    const double dx = bra.x - ket.x, dy = bra.y - ket.y, dz = bra.z - ket.z, root = rsqrt(bra.exponent + ket.exponent);
    const double t = bra.exponent * ket.exponent * root * root * (dx * dx + dy * dy + dz * dz);
    sum += density[k] * ket.weight * root * boys(t);
  }
  return 34.98683665524972 * bra.weight * sum;
}

__global__ void contract(const Pair* __restrict__ bras, const Pair* __restrict__ kets,
                         const double* __restrict__ density, int count, double* matrix) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&matrix[i], coulomb(bras[i], kets, density, blockIdx.y, kSlices, count));
}

std::vector<Pair> sorted_pairs(int count, int seed) {
  Random random(seed);
  std::vector<Pair> pairs(count);
  for (Pair& pair : pairs) {
    const double a = std::exp(random.uniform(-2, 2)), b = std::exp(random.uniform(-2, 2)), apart = random.uniform(0, 5);
    pair = {random.uniform(-5, 5), random.uniform(-5, 5), random.uniform(-5, 5), a + b};
    pair.weight = std::exp(-a * b / (a + b) * apart * apart) / (a + b);
    pair.bound = pair.weight * std::pow(2 * (a + b), -0.25);
  }
  std::sort(pairs.begin(), pairs.end(), [](const Pair& a, const Pair& b) { return a.bound > b.bound; });
  return pairs;
}

int main() {
  const int n = 8192, count = 512;
  const auto bras = sorted_pairs(n, 1), kets = sorted_pairs(count, 2);
  const auto density = random_reals<double>(count, 3);
  std::vector<double> want;
  for (const Pair& bra : bras) want.push_back(coulomb(bra, kets.data(), density.data(), 0, 1, count));
  DeviceArray<Pair> dbras(bras), dkets(kets);
  DeviceArray<double> ddensity(density), matrix(n);
  contract<<<dim3(n / 64, kSlices), 64>>>(dbras.data(), dkets.data(), ddensity.data(), count, matrix.data());
  Checks checks;
  checks.close("coulomb", matrix.to_host(), want, 1e-10);
  return checks.exit_code();
}
