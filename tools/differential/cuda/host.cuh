// Runs the kernels.
//
//   program          prints `kernel_N HASH` for each
//   program from N   does the same, starting at kernel N
//   program N        prints kernel N's results, a line for each row and thread; RECORD(row, ...) wrote that row
struct Test {
  void (*kernel)(const Inputs*, u64*, Parameters);
  u32 rows;
};

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
  std::exit(2);
}

std::vector<u64> results_of(const Test& test, InputMaker maker) {
  static Inputs inputs;
  static decltype(constants) constant_values;
  static Parameters parameters;
  maker.fill(inputs), maker.fill(constant_values), maker.fill(parameters);

  std::vector<u64> results(test.rows * kThreads);
  const size_t bytes = results.size() * sizeof(u64);
  Inputs* device_inputs;
  u64* device_results;
  check(cudaMalloc(&device_inputs, sizeof inputs));
  check(cudaMalloc(&device_results, bytes));
  check(cudaMemcpy(device_inputs, &inputs, sizeof inputs, cudaMemcpyHostToDevice));
  check(cudaMemcpyToSymbol(constants, &constant_values, sizeof constant_values));
  check(cudaMemset(device_results, 0x5a, bytes));  // not zero, which an atomic `and` or `min` would never change
  test.kernel<<<kBlocks, kBlock>>>(device_inputs, device_results, parameters);
  check(cudaGetLastError());
  check(cudaMemcpy(results.data(), device_results, bytes, cudaMemcpyDeviceToHost));
  check(cudaFree(device_inputs));
  check(cudaFree(device_results));
  return results;
}

u64 hash_of(const std::vector<u64>& results) {  // FNV-1a
  u64 hash = 0xcbf29ce484222325;
  for (u64 result : results) {
    for (int shift = 0; shift < 64; shift += 8) hash = (hash ^ u8(result >> shift)) * 0x100000001b3;
  }
  return hash;
}

int run_tests(const std::vector<Test>& tests, u64 seed, int argc, char** argv) {
  const bool show_one = argc == 2, start_later = argc == 3 && std::strcmp(argv[1], "from") == 0;
  size_t first = 0;
  char extra;
  if (argc > 1 && (!(show_one || start_later) || std::sscanf(argv[argc - 1], "%zu%c", &first, &extra) != 1 || first >= tests.size())) {
    std::fprintf(stderr, "usage: %s [[from] N], where N is from 0 to %zu\n", argv[0], tests.size() - 1);
    return 2;
  }
  check(cudaDeviceSetLimit(cudaLimitStackSize, 4096));  // for recursion in a build with -G
  for (size_t number = first; number < tests.size(); ++number) {
    const std::vector<u64> results = results_of(tests[number], InputMaker(seed, number));
    if (show_one) {
      for (size_t at = 0; at < results.size(); ++at) {
        std::printf("row %zu thread %zu: %016llx\n", at / kThreads, at % kThreads, results[at]);
      }
      break;
    }
    std::printf("kernel_%zu %016llx\n", number, hash_of(results));
    std::fflush(stdout);  // so that the line is not lost if the next kernel fails
  }
  return 0;
}
