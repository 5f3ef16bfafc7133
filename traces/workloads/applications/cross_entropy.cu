// Training: the cross-entropy loss of each row of logits and its gradient, a warp to a row.
#include "../common.cuh"

__global__ void loss_and_gradient(const float* logits, const int* labels, int classes, float* loss, float* gradient) {
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  const float* z = logits + static_cast<size_t>(row) * classes;
  float peak = -INFINITY, sum = 0;
  for (int c = lane; c < classes; c += 32) peak = fmaxf(peak, z[c]);
  for (int offset = 16; offset > 0; offset /= 2) peak = fmaxf(peak, __shfl_xor_sync(~0u, peak, offset));
  for (int c = lane; c < classes; c += 32) sum += expf(z[c] - peak);
  for (int offset = 16; offset > 0; offset /= 2) sum += __shfl_xor_sync(~0u, sum, offset);
  for (int c = lane; c < classes; c += 32) {
    gradient[static_cast<size_t>(row) * classes + c] = expf(z[c] - peak) / sum - (c == labels[row]);
  }
  if (lane == 0) loss[row] = logf(sum) + peak - z[labels[row]];
}

int main() {
  const int rows = 2048, classes = 1000;
  const auto logits = random_reals(rows * classes, 1, -4, 4);
  const auto labels = random_ints(rows, 2, classes);
  std::vector<double> want(rows);
  for (int row = 0; row < rows; ++row) {
    double sum = 0;
    for (int c = 0; c < classes; ++c) sum += std::exp(logits[row * classes + c]);
    want[row] = std::log(sum) - logits[row * classes + labels[row]];
  }
  DeviceArray<float> dlogits(logits), loss(rows), gradient(logits.size());
  DeviceArray<int> dlabels(labels);
  loss_and_gradient<<<rows / 4, 128>>>(dlogits.data(), dlabels.data(), classes, loss.data(), gradient.data());
  Checks checks;
  checks.close("loss", loss.to_host(), want, 1e-4);
  return checks.exit_code();
}
