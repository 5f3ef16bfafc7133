// A test program is a set of scenarios, of which its first argument picks one. With none it lists them.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <string>
#include <vector>

using Scenario = void (*)();

inline std::map<std::string, Scenario>& scenarios() {
  static std::map<std::string, Scenario> known;
  return known;
}

#define SCENARIO(name)                                                \
  static void name();                                                 \
  static const bool name##_known = (scenarios()[#name] = name, true); \
  static void name()

// Prints a call with its error code, or an expression with its value.
#define SHOW(call) std::printf("%s: %s\n", #call, cudaGetErrorName(call))
#define VALUE(expression) std::printf("%s = %lld\n", #expression, static_cast<long long>(expression))
// Ends the program, with the line, unless that holds.
#define EXPECT(condition) ((condition) ? void() : (std::printf("line %d: %s\n", __LINE__, #condition), std::exit(3)))

inline int run_scenario(int argc, char** argv) {
  if (argc > 1) {
    scenarios().at(argv[1])();
  } else {
    for (const auto& scenario : scenarios()) std::puts(scenario.first.c_str());
  }
  return 0;
}

inline int* device_zeros(size_t count) {
  int* values = nullptr;
  cudaMalloc(&values, count * sizeof(int));
  cudaMemset(values, 0, count * sizeof(int));
  return values;
}

inline int fetch(const int* value) {
  int host = -1;
  cudaMemcpy(&host, value, sizeof(host), cudaMemcpyDefault);
  return host;
}
