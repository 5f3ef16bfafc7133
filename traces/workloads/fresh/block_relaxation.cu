// Aerodynamics: a two-colour Gauss-Seidel sweep over a sparse matrix of 5x5 blocks, in mixed precision.
#include "../common.cuh"

// Rows of one colour refer only to those of the other. The blocks on the diagonal are already inverted.
__global__ void relax(const int* __restrict__ starts, const int* __restrict__ columns, const float* __restrict__ blocks,
                      const double* __restrict__ inverses, const double* __restrict__ residual, int first, float* x) {
  const int row = first + blockIdx.x * blockDim.y + threadIdx.y, lane = threadIdx.x, i = lane % 5, j = lane / 5;
  double sum = 0;
  if (lane < 25)
    for (int k = starts[row]; k < starts[row + 1]; ++k) sum += double(blocks[k * 25 + lane]) * x[columns[k] * 5 + j];
  const auto across = [i](double part) {
    double total = 0;
    for (int c = 0; c < 5; ++c) total += __shfl_sync(~0u, part, c * 5 + i);
    return total;
  };
  const double rest = __shfl_sync(~0u, residual[row * 5 + i] - across(sum), j);
  const double solved = across(lane < 25 ? inverses[row * 25 + lane] * rest : 0);
  if (lane < 5) x[row * 5 + lane] = solved;
}

int main() {
  const int colour = 24000, n = 2 * colour;
  Random random(1);
  std::vector<int> starts{0}, columns;
  for (int row = 0; row < n; ++row) {
    for (int left = 8 + random.below(11); left > 0; --left) {
      const int plane = random.below(3), near = row + colour + (plane - 1) * 900 + random.below(60);
      columns.push_back(near % colour + (row < colour ? colour : 0));
    }
    std::sort(columns.begin() + starts.back(), columns.end());
    starts.push_back(columns.size());
  }
  const auto blocks = random_reals(columns.size() * 25, 2, -0.1f, 0.1f);
  const auto inverses = random_reals<double>(n * 25, 3), residual = random_reals<double>(n * 5, 4);
  auto x = random_reals(n * 5, 5);
  DeviceArray<int> dstarts(starts), dcolumns(columns);
  DeviceArray<float> dblocks(blocks), dx(x);
  DeviceArray<double> dinverses(inverses), dresidual(residual);
  for (int first : {0, colour})
    relax<<<colour / 4, dim3(32, 4)>>>(dstarts.data(), dcolumns.data(), dblocks.data(), dinverses.data(),
                                       dresidual.data(), first, dx.data());
  for (int row = 0; row < n; ++row) {
    double rest[5], solved[5] = {};
    std::copy_n(&residual[row * 5], 5, rest);
    for (int k = starts[row]; k < starts[row + 1]; ++k)
      for (int e = 0; e < 25; ++e) rest[e % 5] -= double(blocks[k * 25 + e]) * x[columns[k] * 5 + e / 5];
    for (int e = 0; e < 25; ++e) solved[e % 5] += inverses[row * 25 + e] * rest[e / 5];
    std::copy_n(solved, 5, &x[row * 5]);
  }
  Checks checks;
  checks.close("solution", dx.to_host(), x, 1e-5);
  return checks.exit_code();
}
