// Text: a finite automaton run over each thread's own stretch, and a direct search for one word.
#include "../common.cuh"

constexpr int kStates = 512, kLetters = 16, kStretch = 64, kWord = 5;

__host__ __device__ int accepted_in(const unsigned char* text, const short* __restrict__ moves) {
  int state = 0, accepted = 0;
  for (int i = 0; i < kStretch; ++i) {
    state = moves[state * kLetters + text[i]];
    accepted += state % 64 == 0;
  }
  return accepted;
}

__global__ void run_automaton(const unsigned char* text, const short* __restrict__ moves, int* counts) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  counts[i] = accepted_in(text + i * kStretch, moves);
}

__global__ void find_word(int n, const unsigned char* text, const unsigned char* word, int length, int* found) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i + length <= n; i += gridDim.x * blockDim.x) {
    int same = 0;
    while (same < length && text[i + same] == word[same]) ++same;
    if (same == length) atomicAdd(found, 1);
  }
}

int main() {
  const int stretches = 65536, n = stretches * kStretch;
  const auto text = random_ints<unsigned char>(n, 1, kLetters);
  const auto moves = random_ints<short>(kStates * kLetters, 2, kStates);
  const std::vector<unsigned char> word(text.begin() + 100, text.begin() + 100 + kWord);
  std::vector<int> counts(stretches), found(1);
  for (int i = 0; i < stretches; ++i) counts[i] = accepted_in(&text[i * kStretch], moves.data());
  for (int i = 0; i + kWord <= n; ++i) found[0] += std::equal(word.begin(), word.end(), &text[i]);
  DeviceArray<unsigned char> dtext(text), dword(word);
  DeviceArray<short> dmoves(moves);
  DeviceArray<int> dcounts(stretches), dfound(1);
  run_automaton<<<stretches / 128, 128>>>(dtext.data(), dmoves.data(), dcounts.data());
  find_word<<<2048, 256>>>(n, dtext.data(), dword.data(), kWord, dfound.data());
  Checks checks;
  checks.equal("run_automaton", dcounts.to_host(), counts);
  checks.equal("find_word", dfound.to_host(), found);
  return checks.exit_code();
}
