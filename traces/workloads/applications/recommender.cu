// Recommendation: the error of each rating, from a user's and an item's factors.
#include "../common.cuh"

constexpr int kCount = 200000, kUsers = 40000, kItems = 4000, kFactors = 16;

__host__ __device__ float error_of(const int* users, const int* items, const float* tastes, const float* traits,
                                   int i) {
  float sum = 0;
  for (int k = 0; k < kFactors; ++k) sum += tastes[users[i] * kFactors + k] * traits[items[i] * kFactors + k];
  return (sum - 3) * (sum - 3);
}

__global__ void score(const int* users, const int* items, const float* tastes, const float* traits, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kCount) out[i] = error_of(users, items, tastes, traits, i);
}

int main() {
  const auto users = random_ints(kCount, 1, kUsers);
  const auto items = random_ints(kCount, 2, kItems);
  const auto tastes = random_reals(kUsers * kFactors, 3);
  const auto traits = random_reals(kItems * kFactors, 4);
  std::vector<float> want(kCount);
  for (int i = 0; i < kCount; ++i) want[i] = error_of(users.data(), items.data(), tastes.data(), traits.data(), i);
  DeviceArray<int> dusers(users);
  DeviceArray<int> ditems(items);
  DeviceArray<float> dtastes(tastes);
  DeviceArray<float> dtraits(traits);
  DeviceArray<float> out(kCount);
  score<<<(kCount + 255) / 256, 256>>>(dusers.data(), ditems.data(), dtastes.data(), dtraits.data(), out.data());
  Checks checks;
  checks.close("score", out.to_host(), want, 1e-4);
  return checks.exit_code();
}
