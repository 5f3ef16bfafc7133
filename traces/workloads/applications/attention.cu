// Transformers: single-precision attention with a running softmax, over tiles of keys in shared memory.
#include "../common.cuh"

constexpr int kTokens = 128, kDims = 32, kTile = 32, kQueries = 64;

__global__ void attend(const float* q, const float* k, const float* v, float* out) {
  __shared__ float keys[kTile][kDims], values[kTile][kDims];
  const int head = blockIdx.y * kTokens * kDims, row = head + (blockIdx.x * kQueries + threadIdx.x) * kDims;
  float query[kDims], sum[kDims] = {}, peak = -1e30f, total = 0;
  for (int d = 0; d < kDims; ++d) query[d] = q[row + d];
  for (int start = 0; start < kTokens; start += kTile) {
    __syncthreads();
    for (int i = threadIdx.x; i < kTile * kDims; i += kQueries) {
      keys[i / kDims][i % kDims] = k[head + start * kDims + i];
      values[i / kDims][i % kDims] = v[head + start * kDims + i];
    }
    __syncthreads();
    for (int j = 0; j < kTile; ++j) {
      float score = 0;
      for (int d = 0; d < kDims; ++d) score += query[d] * keys[j][d];
      const float next = fmaxf(peak, score), keep = __expf(peak - next), weight = __expf(score - next);
      for (int d = 0; d < kDims; ++d) sum[d] = sum[d] * keep + weight * values[j][d];
      total = total * keep + weight, peak = next;
    }
  }
  for (int d = 0; d < kDims; ++d) out[row + d] = sum[d] / total;
}

int main() {
  const int heads = 96, n = heads * kTokens * kDims;
  const auto q = random_reals(n, 1), k = random_reals(n, 2), v = random_reals(n, 3);
  DeviceArray<float> dq(q), dk(k), dv(v), out(n);
  attend<<<dim3(kTokens / kQueries, heads), kQueries>>>(dq.data(), dk.data(), dv.data(), out.data());
  const auto result = out.to_host();
  std::vector<double> got, want;
  for (int i = 0; i < n; i += 211) {
    const int head = i / (kTokens * kDims) * kTokens * kDims;
    double sum = 0, total = 0;
    for (int j = 0; j < kTokens; ++j) {
      double score = 0;
      for (int d = 0; d < kDims; ++d) score += q[i / kDims * kDims + d] * k[head + j * kDims + d];
      sum += std::exp(score) * v[head + j * kDims + i % kDims], total += std::exp(score);
    }
    got.push_back(result[i]);
    want.push_back(sum / total);
  }
  Checks checks;
  checks.close("attend", got, want, 1e-4);
  return checks.exit_code();
}
