// Differential equations: driven pendulums advanced by Runge-Kutta steps in double precision.
#include "../common.cuh"

constexpr int kSteps = 10;

__host__ __device__ double2 slope(double2 state, double drive) {
  return {state.y, drive - 0.2 * state.y - sin(state.x)};
}

__host__ __device__ double2 moved(double2 state, double h, double2 by) {
  return {state.x + h * by.x, state.y + h * by.y};
}

__host__ __device__ double final_angle(double angle, double drive, int steps) {
  const double h = 0.05;
  double2 state = {angle, 0};
  for (int step = 0; step < steps; ++step) {
    const double2 a = slope(state, drive), b = slope(moved(state, h / 2, a), drive),
                  c = slope(moved(state, h / 2, b), drive), d = slope(moved(state, h, c), drive);
    state = moved(moved(moved(moved(state, h / 6, a), h / 3, b), h / 3, c), h / 6, d);
  }
  return state.x;
}

__global__ void integrate(int steps, const double* drives, double* angles) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  angles[i] = final_angle(angles[i], drives[i], steps);
}

int main() {
  const int n = 400 * 192;
  auto angles = random_reals<double>(n, 1, -3, 3);
  const auto drives = random_reals<double>(n, 2);
  DeviceArray<double> dangles(angles), ddrives(drives);
  integrate<<<n / 192, 192>>>(kSteps, ddrives.data(), dangles.data());
  for (int i = 0; i < n; ++i) angles[i] = final_angle(angles[i], drives[i], kSteps);
  Checks checks;
  checks.close("integrate", dangles.to_host(), angles, 1e-11);
  return checks.exit_code();
}
