// Quantum circuits: a rotation of a low and of a high qubit of a state vector, then a controlled phase.
#include "../common.cuh"

__host__ __device__ void rotate_pair(float2* state, int qubit, unsigned pair) {
  const unsigned low = (pair >> qubit << (qubit + 1)) | (pair & ((1u << qubit) - 1)), high = low | 1u << qubit;
  const float2 a = state[low], b = state[high];
  state[low] = {0.8f * a.x + 0.6f * b.y, 0.8f * a.y - 0.6f * b.x};
  state[high] = {0.8f * b.x + 0.6f * a.y, 0.8f * b.y - 0.6f * a.x};
}

__global__ void rotate(float2* state, int qubit) { rotate_pair(state, qubit, blockIdx.x * blockDim.x + threadIdx.x); }

__global__ void shift_phase(float2* state, unsigned controls) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if ((i & controls) == controls) state[i] = {-state[i].y, state[i].x};
}

int main() {
  const unsigned n = 1 << 21, controls = 1 << 2 | 1 << 11;
  auto numbers = random_reals(2 * n, 1);
  DeviceArray<float> dnumbers(numbers);
  auto *state = reinterpret_cast<float2*>(numbers.data()), *dstate = reinterpret_cast<float2*>(dnumbers.data());
  for (const int qubit : {1, 17}) {
    rotate<<<n / 512, 256>>>(dstate, qubit);
    for (unsigned pair = 0; pair < n / 2; ++pair) rotate_pair(state, qubit, pair);
  }
  shift_phase<<<n / 256, 256>>>(dstate, controls);
  for (unsigned i = 0; i < n; ++i) {
    if ((i & controls) == controls) state[i] = {-state[i].y, state[i].x};
  }
  Checks checks;
  checks.close("circuit", dnumbers.to_host(), numbers, 1e-5);
  return checks.exit_code();
}
