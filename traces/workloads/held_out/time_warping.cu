// Time series: the dynamic time warping distance from a query to each series, a warp to a series.
#include "../common.cuh"

__global__ void align(const float* series, const float* query, int length, float* out) {
  const int lane = threadIdx.x % 32, row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  const float own = query[lane];
  float cost = INFINITY, diagonal = lane == 0 ? 0 : INFINITY;
  for (int wave = 0; wave < length + 31; ++wave) {
    float above = __shfl_up_sync(~0u, cost, 1);
    if (lane == 0) above = INFINITY;
    const int t = wave - lane;
    if (t >= 0 && t < length) cost = fabsf(own - series[row * length + t]) + fminf(diagonal, fminf(above, cost));
    diagonal = above;
  }
  if (lane == 31) out[row] = cost;
}

int main() {
  const int rows = 1500, length = 100;
  const auto series = random_reals(rows * length, 1), query = random_reals(32, 2);
  std::vector<float> want(rows);
  for (int row = 0; row < rows; ++row) {
    std::vector<float> costs(length + 1, INFINITY);
    for (int q = 0; q < 32; ++q) {
      float diagonal = q == 0 ? 0 : INFINITY;
      for (int t = 1; t <= length; ++t) {
        const float above = costs[t];
        costs[t] = std::fabs(query[q] - series[row * length + t - 1]) + std::min({diagonal, above, costs[t - 1]});
        diagonal = above;
      }
    }
    want[row] = costs[length];
  }
  DeviceArray<float> dseries(series), dquery(query), out(rows);
  align<<<rows / 4, 128>>>(dseries.data(), dquery.data(), length, out.data());
  Checks checks;
  checks.close("align", out.to_host(), want, 1e-5);
  return checks.exit_code();
}
