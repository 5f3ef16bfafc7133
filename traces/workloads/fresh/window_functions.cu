// Analytic SQL: a running total within each partition of a sorted table, and each row's average over a range of time.
#include "../common.cuh"

constexpr int kThreads = 256, kRange = 600;

__global__ void accumulate(const int* __restrict__ starts, const int* __restrict__ amounts,
                           long long* __restrict__ totals) {
  __shared__ long long sums[kThreads / 32];
  const int lane = threadIdx.x % 32, warp = threadIdx.x / 32, end = starts[blockIdx.x + 1];
  long long carried = 0;
  for (int first = starts[blockIdx.x]; first < end; first += kThreads) {
    const int row = first + threadIdx.x;
    long long sum = row < end ? amounts[row] : 0;
    for (int step = 1; step < 32; step *= 2)
      if (const long long below = __shfl_up_sync(~0u, sum, step); lane >= step) sum += below;
    if (lane == 31) sums[warp] = sum;
    __syncthreads();
    for (int w = 0; w < kThreads / 32; ++w) {
      if (w == warp) sum += carried;
      carried += sums[w];
    }
    if (row < end) totals[row] = sum;
    __syncthreads();
  }
}

__global__ void average(const int* __restrict__ starts, const int* __restrict__ partition,
                        const int* __restrict__ times, const long long* __restrict__ totals, int n,
                        double* __restrict__ means) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= n) return;
  const int first = starts[partition[row]], since = times[row] - kRange;
  int low = first, high = row;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (times[middle] < since)
      low = middle + 1;
    else
      high = middle;
  }
  means[row] = double(totals[row] - (low > first ? totals[low - 1] : 0)) / (row - low + 1);
}

int main() {
  const int partitions = 2400;
  Random random(1);
  std::vector<int> starts{0}, partition, times, amounts;
  std::vector<long long> want_totals;
  std::vector<double> want_means;
  for (int p = 0; p < partitions; ++p) {
    long long total = 0, framed = 0;
    for (int left = 60000 / (12 + random.below(200)), time = 0, oldest = starts.back(); left > 0; --left) {
      partition.push_back(p), times.push_back(time += 1 + random.below(30)), amounts.push_back(random.below(50000000));
      want_totals.push_back(total += amounts.back());
      for (framed += amounts.back(); times[oldest] < time - kRange; ++oldest) framed -= amounts[oldest];
      want_means.push_back(double(framed) / (times.size() - oldest));
    }
    starts.push_back(times.size());
  }
  const int n = times.size();
  DeviceArray<int> dstarts(starts), dpartition(partition), dtimes(times), damounts(amounts);
  DeviceArray<long long> totals(n);
  DeviceArray<double> means(n);
  accumulate<<<partitions, kThreads>>>(dstarts.data(), damounts.data(), totals.data());
  average<<<(n + 255) / 256, 256>>>(dstarts.data(), dpartition.data(), dtimes.data(), totals.data(), n, means.data());
  Checks checks;
  checks.equal("totals", totals.to_host(), want_totals);
  checks.close("means", means.to_host(), want_means, 1e-12);
  return checks.exit_code();
}
