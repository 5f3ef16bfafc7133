// Rendering: rays that bounce between mirror spheres held in constant memory.
#include "../common.cuh"

constexpr int kSpheres = 24, kBounces = 3, kWidth = 512, kHeight = 320;
__constant__ float4 scene[kSpheres];

__host__ __device__ float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

__host__ __device__ float3 along(float3 from, float t, float3 way) {
  return {from.x + t * way.x, from.y + t * way.y, from.z + t * way.z};
}

__host__ __device__ float shade(int x, int y, const float4* spheres) {
  float3 origin = {0, 0, 0}, way = {(x - kWidth / 2.0f) / kWidth, (y - kHeight / 2.0f) / kWidth, 1};
  way = along(origin, 1 / sqrtf(dot(way, way)), way);
  float light = 0, weight = 1;
  for (int bounce = 0; bounce < kBounces; ++bounce, weight *= 0.5f) {
    float nearest = 1e9f;
    int hit = -1;
    for (int s = 0; s < kSpheres; ++s) {
      const float3 offset = along({spheres[s].x, spheres[s].y, spheres[s].z}, -1, origin);
      const float middle = dot(offset, way),
                  depth = middle * middle - dot(offset, offset) + spheres[s].w * spheres[s].w;
      if (depth <= 0) continue;
      const float t = middle - sqrtf(depth);
      if (t > 1e-2f && t < nearest) nearest = t, hit = s;
    }
    if (hit < 0) break;
    const float4 sphere = spheres[hit];
    origin = along(origin, nearest, way);
    const float3 normal = along({0, 0, 0}, 1 / sphere.w, along(origin, -1, {sphere.x, sphere.y, sphere.z}));
    light += weight * fmaxf(0.1f, dot(normal, {0.48f, 0.6f, -0.64f}));
    way = along(way, -2 * dot(way, normal), normal);
  }
  return light;
}

__global__ void render(float* image) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  image[y * kWidth + x] = shade(x, y, scene);
}

int main() {
  Random random(1);
  float4 spheres[kSpheres];
  for (float4& s : spheres)
    s = {random.uniform(-4, 4), random.uniform(-2.5f, 2.5f), random.uniform(7, 12), random.uniform(0.4f, 1)};
  CUDA_CHECK(cudaMemcpyToSymbol(scene, spheres, sizeof spheres));
  DeviceArray<float> image(kWidth * kHeight);
  render<<<dim3(kWidth / 16, kHeight / 8), dim3(16, 8)>>>(image.data());
  const auto got = image.to_host();
  int wrong = 0;  // rounding may send a grazing ray either way
  for (int i = 0; i < kWidth * kHeight; ++i)
    wrong += !(std::fabs(got[i] - shade(i % kWidth, i / kWidth, spheres)) < 1e-2f);
  Checks checks;
  checks.that("render", wrong < kWidth * kHeight / 500);
  return checks.exit_code();
}
