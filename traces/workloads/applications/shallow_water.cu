// Fluids: a Lax-Friedrichs step of the shallow-water equations, in double precision.
#include "../common.cuh"

constexpr int kSide = 640, kCells = kSide * kSide;

struct State {
  double depth, along, across;
};

__host__ __device__ State flux(State left, State right) {
  const double u = left.along / left.depth, v = right.along / right.depth;
  const double speed = fmax(fabs(u) + sqrt(9.81 * left.depth), fabs(v) + sqrt(9.81 * right.depth));
  const double pressure = 4.905 * (left.depth * left.depth + right.depth * right.depth);
  return {0.5 * (left.along + right.along - speed * (right.depth - left.depth)),
          0.5 * (left.along * u + right.along * v + pressure - speed * (right.along - left.along)),
          0.5 * (left.across * u + right.across * v - speed * (right.across - left.across))};
}

__host__ __device__ void step_cell(const double* in, double* out, int x, int y) {
  if (x == 0 || x == kSide - 1) return;
  const int at = y * kSide + x;
  const auto state = [&](int i) { return State{in[i], in[kCells + i], in[2 * kCells + i]}; };
  const State here = state(at), enters = flux(state(at - 1), here), leaves = flux(here, state(at + 1));
  out[at] = here.depth + 0.05 * (enters.depth - leaves.depth);
  out[kCells + at] = here.along + 0.05 * (enters.along - leaves.along);
  out[2 * kCells + at] = here.across + 0.05 * (enters.across - leaves.across);
}

__global__ void sweep(const double* in, double* out) {
  step_cell(in, out, blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y);
}

int main() {
  const auto in = random_reals<double>(3 * kCells, 1, 1, 2);
  std::vector<double> want(in.size());
  for (int i = 0; i < kCells; ++i) step_cell(in.data(), want.data(), i % kSide, i / kSide);
  DeviceArray<double> din(in), out(in.size());
  sweep<<<dim3(kSide / 128, kSide), 128>>>(din.data(), out.data());
  Checks checks;
  checks.close("sweep", out.to_host(), want, 1e-12);
  return checks.exit_code();
}
