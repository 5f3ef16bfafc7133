// A program, or a library, for the tests of process trees.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void square(int* value) { *value *= *value; }

extern "C" int square_on_gpu(int number) {
  int* value = nullptr;
  if (cudaMalloc(&value, sizeof(int)) != cudaSuccess) return -1;
  cudaMemcpy(value, &number, sizeof(int), cudaMemcpyHostToDevice);
  square<<<1, 1>>>(number < 0 ? nullptr : value);
  cudaMemcpy(&number, value, sizeof(int), cudaMemcpyDeviceToHost);
  return number;
}

static void in_a_child(int number) {
  std::fflush(stdout);
  if (fork() == 0) std::exit(std::printf("%d\n", square_on_gpu(number)) < 0);
  wait(nullptr);
}

// Each argument is a step: a number to square, "fork" to do that in a child, "exit" to fail, or a command to run.
int main(int argc, char** argv) {
  for (int index = 1; index < argc; ++index) {
    const std::string step = argv[index];
    if (step == "exit") return 5;
    if (step == "fork") {
      in_a_child(std::atoi(argv[++index]));
    } else if (std::atoi(argv[index]) != 0) {
      std::printf("%d\n", square_on_gpu(std::atoi(argv[index])));
    } else if (std::fflush(stdout) != 0 || std::system(argv[index]) != 0) {
      return 6;
    }
  }
}
