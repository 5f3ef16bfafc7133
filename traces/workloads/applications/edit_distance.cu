// Spelling: the edit distance from a query to each word, with a row of the table in each thread's stack.
#include "../common.cuh"

constexpr int kLongest = 24;

__host__ __device__ int distance(const char* word, int length, const char* query, int query_length) {
  int row[kLongest + 1];
  for (int j = 0; j <= length; ++j) row[j] = j;
  for (int i = 1; i <= query_length; ++i) {
    int diagonal = row[0];
    row[0] = i;
    for (int j = 1; j <= length; ++j) {
      const int above = row[j];
      row[j] = min(min(above, row[j - 1]) + 1, diagonal + (word[j - 1] != query[i - 1]));
      diagonal = above;
    }
  }
  return row[length];
}

__global__ void compare(const char* words, const int* lengths, int n, const char* query, int query_length, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = distance(words + i * kLongest, lengths[i], query, query_length);
}

int main() {
  const int n = 32768, query_length = 12;
  const auto words = random_ints<char>(n * kLongest, 1, 8), query = random_ints<char>(query_length, 2, 8);
  const auto lengths = random_ints(n, 3, kLongest);
  std::vector<int> want(n);
  for (int i = 0; i < n; ++i) want[i] = distance(&words[i * kLongest], lengths[i], query.data(), query_length);
  DeviceArray<char> dwords(words), dquery(query);
  DeviceArray<int> dlengths(lengths), out(n);
  compare<<<n / 128, 128>>>(dwords.data(), dlengths.data(), n, dquery.data(), query_length, out.data());
  Checks checks;
  checks.equal("compare", out.to_host(), want);
  return checks.exit_code();
}
