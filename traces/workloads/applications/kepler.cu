// Astronomy: Kepler's equation, solved by Newton's method in double precision.
#include "../common.cuh"

constexpr int kCount = 200000;

__host__ __device__ double radius_of(const double* anomalies, const double* eccentricities, int i) {
  const double mean = anomalies[i], e = eccentricities[i];
  double angle = mean;
  for (int step = 0; step < 20; ++step) {
    const double change = (angle - e * sin(angle) - mean) / (1 - e * cos(angle));
    angle -= change;
    if (fabs(change) < 1e-9) break;
  }
  return 1 - e * cos(angle);
}

__global__ void orbits(const double* anomalies, const double* eccentricities, double* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) out[i] = radius_of(anomalies, eccentricities, i);
}

int main() {
  const auto anomalies = random_reals<double>(kCount, 1, 0, 6);
  const auto eccentricities = random_reals<double>(kCount, 2, 0, 0.6f);
  std::vector<double> want(kCount);
  for (int i = 0; i < kCount; ++i) want[i] = radius_of(anomalies.data(), eccentricities.data(), i);
  DeviceArray<double> danomalies(anomalies);
  DeviceArray<double> deccentricities(eccentricities);
  DeviceArray<double> out(kCount);
  orbits<<<(kCount + 127) / 128, 128>>>(danomalies.data(), deccentricities.data(), out.data());
  Checks checks;
  checks.close("orbits", out.to_host(), want, 1e-9);
  return checks.exit_code();
}
