// Databases: a filter that compacts row numbers with warp votes, then a grouped 64-bit sum over them.
#include "../common.cuh"

constexpr int kGroups = 4096;

__global__ void filter(const int* dates, const unsigned char* flags, int* rows, int* count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32;
  const bool keep = dates[i] < 1000 && flags[i] != 0;
  const unsigned kept = __ballot_sync(~0u, keep);
  __shared__ int block_count, block_start;
  if (threadIdx.x == 0) block_count = 0;
  __syncthreads();
  int start = lane == 0 ? atomicAdd(&block_count, __popc(kept)) : 0;
  start = __shfl_sync(~0u, start, 0);
  __syncthreads();
  if (threadIdx.x == 0) block_start = atomicAdd(count, block_count);
  __syncthreads();
  if (keep) rows[block_start + start + __popc(kept & ((1u << lane) - 1))] = i;
}

__global__ void group_sum(const int* count, const int* rows, const int* groups, const int* prices,
                          unsigned long long* sums) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < *count; i += gridDim.x * blockDim.x)
    atomicAdd(&sums[groups[rows[i]]], 107ull * prices[rows[i]]);
}

int main() {
  const int n = 1 << 21;
  const auto dates = random_ints(n, 1, 2500), groups = random_ints(n, 2, kGroups), prices = random_ints(n, 3, 1 << 30);
  const auto flags = random_ints<unsigned char>(n, 4, 3);
  std::vector<unsigned long long> want(kGroups);
  for (int i = 0; i < n; ++i)
    if (dates[i] < 1000 && flags[i] != 0) want[groups[i]] += 107ull * prices[i];
  DeviceArray<int> ddates(dates), dgroups(groups), dprices(prices), rows(n), count(1);
  DeviceArray<unsigned char> dflags(flags);
  DeviceArray<unsigned long long> sums(kGroups);
  filter<<<n / 512, 512>>>(ddates.data(), dflags.data(), rows.data(), count.data());
  group_sum<<<528, 256>>>(count.data(), rows.data(), dgroups.data(), dprices.data(), sums.data());
  Checks checks;
  checks.equal("group_sum", sums.to_host(), want);
  return checks.exit_code();
}
