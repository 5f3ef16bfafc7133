// Speech: the likeliest paths through a hidden Markov model, a block to a sequence.
#include "../common.cuh"

constexpr int kStates = 64, kSymbols = 16, kSteps = 24, kSequences = 384;

__host__ __device__ float best_way_into(int state, const float* scores, const float* moves, int& from) {
  float best = -1e30f;
  for (int before = 0; before < kStates; ++before) {
    const float score = scores[before] + moves[before * kStates + state];
    if (score > best) best = score, from = before;
  }
  return best;
}

__global__ void decode(const float* moves, const float* emits, const int* heard, int* came_from) {
  __shared__ float scores[kStates];
  const int state = threadIdx.x;
  scores[state] = 0;
  for (int step = blockIdx.x * kSteps; step < (blockIdx.x + 1) * kSteps; ++step) {
    __syncthreads();
    int from = 0;
    const float score = best_way_into(state, scores, moves, from) + emits[heard[step] * kStates + state];
    came_from[step * kStates + state] = from;
    __syncthreads();
    scores[state] = score;
  }
}

int main() {
  const auto moves = random_reals(kStates * kStates, 1, -5, 0), emits = random_reals(kSymbols * kStates, 2, -5, 0);
  const auto heard = random_ints(kSequences * kSteps, 3, kSymbols);
  std::vector<int> want(heard.size() * kStates);
  std::vector<float> scores, next(kStates);
  for (size_t step = 0; step < heard.size(); ++step, scores = next) {
    if (step % kSteps == 0) scores.assign(kStates, 0);
    for (int state = 0; state < kStates; ++state)
      next[state] = best_way_into(state, scores.data(), moves.data(), want[step * kStates + state]) +
                    emits[heard[step] * kStates + state];
  }
  DeviceArray<float> dmoves(moves), demits(emits);
  DeviceArray<int> dheard(heard), came_from(want.size());
  decode<<<kSequences, kStates>>>(dmoves.data(), demits.data(), dheard.data(), came_from.data());
  Checks checks;
  checks.equal("decode", came_from.to_host(), want);
  return checks.exit_code();
}
