// Neuroscience: steps of the Hodgkin-Huxley equations for many cells, in double precision.
#include "../common.cuh"

__host__ __device__ double voltage_after(double current, int steps) {
  double v = -65, m = 0.05, h = 0.6, n = 0.32;
  for (int step = 0; step < steps; ++step) {
    m += 0.01 * (0.1 * (v + 40) / (1 - exp(-(v + 40) / 10)) * (1 - m) - 4 * exp(-(v + 65) / 18) * m);
    h += 0.01 * (0.07 * exp(-(v + 65) / 20) * (1 - h) - h / (1 + exp(-(v + 35) / 10)));
    n += 0.01 * (0.01 * (v + 55) / (1 - exp(-(v + 55) / 10)) * (1 - n) - 0.125 * exp(-(v + 65) / 80) * n);
    v += 0.01 * (current - 120 * m * m * m * h * (v - 50) - 36 * pow(n, 4.0) * (v + 77) - 0.3 * (v + 54.4));
  }
  return v;
}

__global__ void integrate(const double* currents, int n, int steps, double* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = voltage_after(currents[i], steps);
}

int main() {
  const int n = 30000, steps = 8;
  const auto currents = random_reals<double>(n, 1, 0, 20);
  std::vector<double> want(n);
  for (int i = 0; i < n; ++i) want[i] = voltage_after(currents[i], steps);
  DeviceArray<double> dcurrents(currents), out(n);
  integrate<<<(n + 127) / 128, 128>>>(dcurrents.data(), n, steps, out.data());
  Checks checks;
  checks.close("integrate", out.to_host(), want, 1e-9);
  return checks.exit_code();
}
