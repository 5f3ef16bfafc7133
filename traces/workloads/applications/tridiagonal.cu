// Solvers: tridiagonal systems by the Thomas algorithm in double precision, and by cyclic reduction.
#include "../common.cuh"

constexpr int kRows = 32, kWide = 256;

// Row i reads -x[i - 1] + diagonal[i] x[i] - x[i + 1] = right[i]. The systems are interleaved.
__global__ void thomas(int systems, int rows, const double* diagonal, const double* right, double* x) {
  const int s = blockIdx.x * blockDim.x + threadIdx.x;
  double upper[kRows], carried[kRows], last_upper = 0, last = 0;
  for (int i = 0; i < rows; ++i) {
    const double pivot = 1 / (diagonal[i * systems + s] + last_upper);
    upper[i] = last_upper = -pivot;
    carried[i] = last = (right[i * systems + s] + last) * pivot;
  }
  double next = 0;
  for (int i = rows - 1; i >= 0; --i) x[i * systems + s] = next = carried[i] - upper[i] * next;
}

__global__ void cyclic_reduction(const float* diagonal, const float* right, float* x) {
  __shared__ float a[kWide], b[kWide], c[kWide], d[kWide];
  const int i = threadIdx.x, at = blockIdx.x * kWide + i;
  float4 row = {i > 0 ? -1.0f : 0.0f, diagonal[at], i < kWide - 1 ? -1.0f : 0.0f, right[at]};
  for (int step = 1; step < kWide; step *= 2) {
    a[i] = row.x, b[i] = row.y, c[i] = row.z, d[i] = row.w;
    __syncthreads();
    const int up = max(i - step, 0), down = min(i + step, kWide - 1);
    const float above = __fdividef(-row.x, b[up]), below = __fdividef(-row.z, b[down]);
    row = {above * a[up], row.y + above * c[up] + below * a[down], below * c[down],
           row.w + above * d[up] + below * d[down]};
    __syncthreads();
  }
  x[at] = row.w / row.y;
}

template <typename T>
std::vector<double> multiplied(const std::vector<T>& diagonal, const std::vector<T>& x, int rows, int stride) {
  std::vector<double> product(x.size());
  for (size_t i = 0; i < x.size(); ++i) {
    const int row = i / stride % rows;
    product[i] = diagonal[i] * x[i] - (row > 0 ? x[i - stride] : 0) - (row < rows - 1 ? x[i + stride] : 0);
  }
  return product;
}

int main() {
  const int systems = 32768, wide_systems = 2048;
  const auto diagonal = random_reals<double>(systems * kRows, 1, 3, 4),
             right = random_reals<double>(systems * kRows, 2);
  const auto wide_diagonal = random_reals(wide_systems * kWide, 3, 3, 4),
             wide_right = random_reals(wide_systems * kWide, 4);
  DeviceArray<double> ddiagonal(diagonal), dright(right), x(right.size());
  DeviceArray<float> dwide_diagonal(wide_diagonal), dwide_right(wide_right), wide_x(wide_right.size());
  thomas<<<systems / 128, 128>>>(systems, kRows, ddiagonal.data(), dright.data(), x.data());
  cyclic_reduction<<<wide_systems, kWide>>>(dwide_diagonal.data(), dwide_right.data(), wide_x.data());
  Checks checks;
  checks.close("thomas", multiplied(diagonal, x.to_host(), kRows, systems), right, 1e-12);
  checks.close("cyclic_reduction", multiplied(wide_diagonal, wide_x.to_host(), kWide, 1), wide_right, 1e-4);
  return checks.exit_code();
}
