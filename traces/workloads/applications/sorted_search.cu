// Sorted data: binary searches for random keys, and a merge split along its diagonals.
#include "../common.cuh"

constexpr int kPerThread = 8;

__global__ void lower_bound(int n, const int* __restrict__ sorted, const int* keys, int* places) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, key = keys[i];
  int low = 0, high = n;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (sorted[middle] < key)
      low = middle + 1;
    else
      high = middle;
  }
  places[i] = low;
}

__global__ void merge_path(int n, const int* a, const int* b, int* out) {
  const int diagonal = (blockIdx.x * blockDim.x + threadIdx.x) * kPerThread;
  int low = max(0, diagonal - n), high = min(diagonal, n);
  while (low < high) {
    const int middle = (low + high) / 2;
    if (a[middle] <= b[diagonal - 1 - middle])
      low = middle + 1;
    else
      high = middle;
  }
  int i = low, j = diagonal - low;
  for (int k = 0; k < kPerThread; ++k) out[diagonal + k] = j >= n || (i < n && a[i] <= b[j]) ? a[i++] : b[j++];
}

int main() {
  const int n = 1 << 20, searches = 1 << 18;
  auto a = random_ints(n, 1, 100), b = random_ints(n, 2, 100);
  for (int i = 1; i < n; ++i) a[i] += a[i - 1], b[i] += b[i - 1];
  const auto keys = random_ints(searches, 3, a.back());
  std::vector<int> places(searches), merged(2 * n);
  for (int i = 0; i < searches; ++i) places[i] = std::lower_bound(a.begin(), a.end(), keys[i]) - a.begin();
  std::merge(a.begin(), a.end(), b.begin(), b.end(), merged.begin());
  DeviceArray<int> da(a), db(b), dkeys(keys), dplaces(searches), dmerged(2 * n);
  lower_bound<<<searches / 256, 256>>>(n, da.data(), dkeys.data(), dplaces.data());
  merge_path<<<2 * n / kPerThread / 128, 128>>>(n, da.data(), db.data(), dmerged.data());
  Checks checks;
  checks.equal("lower_bound", dplaces.to_host(), places);
  checks.equal("merge_path", dmerged.to_host(), merged);
  return checks.exit_code();
}
