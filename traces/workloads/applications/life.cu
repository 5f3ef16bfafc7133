// Cellular automata: the Game of Life on a torus, a byte to a cell.
#include "../common.cuh"

__host__ __device__ uint8_t next_state(const uint8_t* cells, int width, int height, int x, int y) {
  int around = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx)
      if (dx != 0 || dy != 0) around += cells[(y + dy + height) % height * width + (x + dx + width) % width];
  return around == 3 || (around == 2 && cells[y * width + x]);
}

__global__ void generation(const uint8_t* in, uint8_t* out, int width, int height) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) out[y * width + x] = next_state(in, width, height, x, y);
}

int main() {
  const int width = 1000, height = 700;
  const auto cells = random_ints<uint8_t>(width * height, 1, 2);
  std::vector<uint8_t> want(cells.size());
  for (int i = 0; i < width * height; ++i) want[i] = next_state(cells.data(), width, height, i % width, i / width);
  DeviceArray<uint8_t> in(cells), out(cells.size());
  generation<<<dim3((width + 15) / 16, (height + 15) / 16), dim3(16, 16)>>>(in.data(), out.data(), width, height);
  Checks checks;
  checks.equal("generation", out.to_host(), want);
  return checks.exit_code();
}
