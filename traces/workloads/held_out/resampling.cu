// Graphics: an RGBA image is enlarged by bicubic interpolation.
#include "../common.cuh"

__host__ __device__ float cubic(float x) {
  x = fabsf(x);
  return x < 1 ? (1.5f * x - 2.5f) * x * x + 1 : x < 2 ? ((-0.5f * x + 2.5f) * x - 4) * x + 2 : 0;
}

__host__ __device__ uchar4 sample(const uchar4* image, int side, float x, float y) {
  float red = 0, green = 0, blue = 0;
  for (int row = int(y) - 1; row <= int(y) + 2; ++row) {
    for (int column = int(x) - 1; column <= int(x) + 2; ++column) {
      const uchar4 pixel = image[min(max(row, 0), side - 1) * side + min(max(column, 0), side - 1)];
      const float weight = cubic(x - column) * cubic(y - row);
      red += weight * pixel.x, green += weight * pixel.y, blue += weight * pixel.z;
    }
  }
  const auto level = [](float value) { return static_cast<uint8_t>(fminf(fmaxf(value, 0), 255)); };
  return {level(red), level(green), level(blue), 255};
}

__global__ void enlarge(const uchar4* image, int side, float step, int out_side, uchar4* out) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < out_side && y < out_side) out[y * out_side + x] = sample(image, side, x * step, y * step);
}

int main() {
  const int side = 300, out_side = 480;
  const float step = 0.625f;
  const auto bytes = random_ints<uint8_t>(4 * side * side, 1, 256);
  const auto* first = reinterpret_cast<const uchar4*>(bytes.data());
  DeviceArray<uchar4> image(std::vector<uchar4>(first, first + side * side)), out(out_side * out_side);
  enlarge<<<dim3(out_side / 16, out_side / 16), dim3(16, 16)>>>(image.data(), side, step, out_side, out.data());
  std::vector<int> got, want;
  for (const uchar4 pixel : out.to_host()) got.push_back(pixel.y + 1000);
  for (int i = 0; i < out_side * out_side; ++i)
    want.push_back(sample(first, side, i % out_side * step, i / out_side * step).y + 1000);
  Checks checks;
  checks.close("enlarge", got, want, 1e-3);
  return checks.exit_code();
}
