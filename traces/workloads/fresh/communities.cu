// Social networks: a step of the Louvain method, in which each node picks the community that adds most to modularity.
#include "../common.cuh"

constexpr int kMostLinks = 128, kWarps = 8;

__global__ void weigh(const int* __restrict__ starts, const int2* __restrict__ links, const int* __restrict__ member,
                      int n, int* __restrict__ strength, int* volume) {
  const int node = blockIdx.x * blockDim.x + threadIdx.x;
  if (node >= n) return;
  int sum = 0;
  for (int k = starts[node]; k < starts[node + 1]; ++k) sum += links[k].y;
  strength[node] = sum;
  atomicAdd(&volume[member[node]], sum);
}

// The gain, scaled to an integer, above the community's number, so that the largest bid breaks ties too.
__host__ __device__ long long bid(int community, int own, int tie, int strength, const int* volume, long long total) {
  const long long others = volume[community] - (community == own ? strength : 0);
  return (tie * total - others * strength) * (1 << 20) + community;
}

__global__ void choose(const int* __restrict__ starts, const int2* __restrict__ links, const int* __restrict__ member,
                       const int* __restrict__ strength, const int* __restrict__ volume, long long total,
                       int* __restrict__ chosen) {
  __shared__ int2 around[kWarps][kMostLinks];
  int2* mine = around[threadIdx.y];
  const int node = blockIdx.x * kWarps + threadIdx.y, first = starts[node], degree = starts[node + 1] - first;
  for (int k = threadIdx.x; k < degree; k += 32) mine[k] = {member[links[first + k].x], links[first + k].y};
  __syncwarp();
  long long best = bid(member[node], member[node], 0, strength[node], volume, total);
  for (int k = threadIdx.x; k < degree; k += 32) {
    int tie = 0;
    for (int other = 0; other < degree; ++other) tie += mine[other].x == mine[k].x ? mine[other].y : 0;
    best = max(best, bid(mine[k].x, member[node], tie, strength[node], volume, total));
  }
  for (int step = 16; step > 0; step /= 2) best = max(best, __shfl_xor_sync(~0u, best, step));
  if (threadIdx.x == 0) chosen[node] = best & 0xfffff;
}

int main() {
  const int n = 48000;
  Random random(1);
  std::vector<int> starts{0}, member(n), strength(n), volume(n), want(n);
  std::vector<int2> links;
  long long total = 0;
  for (int node = 0; node < n; ++node) {
    member[node] = node / 64 * 64 + random.below(12);
    for (int left = 6 + 1200 / (10 + random.below(200)); left > 0; --left) {
      links.push_back(
          {int(random.below(4) ? node / 64 * 64 + random.below(64) : random.below(n)), int(1 + random.below(9))});
      strength[node] += links.back().y;
    }
    starts.push_back(links.size()), volume[member[node]] += strength[node], total += strength[node];
  }
  std::vector<int> ties(n);
  for (int node = 0; node < n; ++node) {
    long long best = bid(member[node], member[node], 0, strength[node], volume.data(), total);
    for (int k = starts[node]; k < starts[node + 1]; ++k) {
      const int community = member[links[k].x];
      best = std::max(
          best, bid(community, member[node], ties[community] += links[k].y, strength[node], volume.data(), total));
    }
    for (int k = starts[node]; k < starts[node + 1]; ++k) ties[member[links[k].x]] = 0;
    want[node] = best & 0xfffff;
  }
  DeviceArray<int> dstarts(starts), dmember(member), dstrength(n), dvolume(n), chosen(n);
  DeviceArray<int2> dlinks(links);
  weigh<<<(n + 127) / 128, 128>>>(dstarts.data(), dlinks.data(), dmember.data(), n, dstrength.data(), dvolume.data());
  choose<<<n / kWarps, dim3(32, kWarps)>>>(dstarts.data(), dlinks.data(), dmember.data(), dstrength.data(),
                                           dvolume.data(), total, chosen.data());
  Checks checks;
  checks.equal("volumes", dvolume.to_host(), volume);
  checks.equal("choices", chosen.to_host(), want);
  return checks.exit_code();
}
