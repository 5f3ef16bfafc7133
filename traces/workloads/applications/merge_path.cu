// Merging two sorted arrays: each thread finds its diagonal, then merges a short run.
#include "../common.cuh"

constexpr int kRun = 8;

__global__ void merge_runs(const int* a, const int* b, int n, int* out) {
  const int diagonal = (blockIdx.x * blockDim.x + threadIdx.x) * kRun;
  int low = max(0, diagonal - n), high = min(diagonal, n);
  while (low < high) {
    const int middle = (low + high) / 2;
    if (a[middle] <= b[diagonal - 1 - middle])
      low = middle + 1;
    else
      high = middle;
  }
  int i = low, j = diagonal - low;
  for (int k = 0; k < kRun; ++k) out[diagonal + k] = j >= n || (i < n && a[i] <= b[j]) ? a[i++] : b[j++];
}

int main() {
  const int n = 1 << 20;
  auto a = random_ints(n, 1, 1 << 30), b = random_ints(n, 2, 1 << 30);
  std::sort(a.begin(), a.end());
  std::sort(b.begin(), b.end());
  std::vector<int> want(2 * n);
  std::merge(a.begin(), a.end(), b.begin(), b.end(), want.begin());
  DeviceArray<int> da(a), db(b), out(want.size());
  merge_runs<<<2 * n / kRun / 128, 128>>>(da.data(), db.data(), n, out.data());
  Checks checks;
  checks.equal("merge_runs", out.to_host(), want);
  return checks.exit_code();
}
