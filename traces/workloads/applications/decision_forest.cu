// Machine learning: each sample walks a forest of decision trees of uneven depth.
#include "../common.cuh"

constexpr int kTrees = 16, kNodes = 2047, kFeatures = 24;

// A leaf has no feature, and its threshold is its vote.
struct Node {
  int feature;
  float threshold;
};

__host__ __device__ float predict(const float* sample, const Node* forest) {
  float votes = 0;
  for (int t = 0; t < kTrees; ++t) {
    const Node* tree = forest + t * kNodes;
    int at = 0;
    while (tree[at].feature >= 0) at = 2 * at + (sample[tree[at].feature] < tree[at].threshold ? 1 : 2);
    votes += tree[at].threshold;
  }
  return votes;
}

__global__ void classify(const float* samples, const Node* forest, float* scores) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  scores[i] = predict(samples + i * kFeatures, forest);
}

int main() {
  const int n = 49152;
  Random random(1);
  std::vector<Node> forest(kTrees * kNodes);
  for (size_t i = 0; i < forest.size(); ++i) {
    const int at = i % kNodes;
    const bool leaf = at >= kNodes / 2 || (at > 6 && random.below(8) == 0);
    forest[i] = {leaf ? -1 : static_cast<int>(random.below(kFeatures)), random.uniform(-0.5f, 0.5f)};
  }
  const auto samples = random_reals(n * kFeatures, 2);
  std::vector<float> want(n);
  for (int i = 0; i < n; ++i) want[i] = predict(&samples[i * kFeatures], forest.data());
  DeviceArray<Node> dforest(forest);
  DeviceArray<float> dsamples(samples), scores(n);
  classify<<<n / 128, 128>>>(dsamples.data(), dforest.data(), scores.data());
  Checks checks;
  checks.equal("classify", scores.to_host(), want);
  return checks.exit_code();
}
