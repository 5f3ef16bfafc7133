// Animation: each vertex of a mesh follows a blend of four bones.
#include "../common.cuh"

constexpr int kBones = 96, kVertices = 300000;

struct Vertex {
  float3 position, normal;
  uchar4 bones;
  float weights[4];
};

__host__ __device__ void skin_vertex(const Vertex& vertex, const float4* poses, float* out) {
  const int bones[4] = {vertex.bones.x, vertex.bones.y, vertex.bones.z, vertex.bones.w};
  const float3 p = vertex.position, n = vertex.normal;
  float moved[3] = {}, turned[3] = {};
  for (int i = 0; i < 4; ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      const float4 row = poses[3 * bones[i] + axis];
      moved[axis] += vertex.weights[i] * (row.x * p.x + row.y * p.y + row.z * p.z + row.w);
      turned[axis] += vertex.weights[i] * (row.x * n.x + row.y * n.y + row.z * n.z);
    }
  }
  const float length = sqrtf(turned[0] * turned[0] + turned[1] * turned[1] + turned[2] * turned[2] + 0.01f);
  for (int axis = 0; axis < 3; ++axis) out[axis] = moved[axis], out[3 + axis] = turned[axis] / length;
}

__global__ void skin(const Vertex* vertices, const float4* poses, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < kVertices) skin_vertex(vertices[i], poses, out + 6 * i);
}

int main() {
  Random random(1);
  const auto real = [&] { return random.uniform(-1, 1); };
  std::vector<float4> poses(3 * kBones);
  for (float4& row : poses) row = {real(), real(), real(), real()};
  std::vector<Vertex> vertices(kVertices);
  std::vector<float> want(6 * kVertices);
  for (int i = 0; i < kVertices; ++i) {
    const auto bone = [&] { return static_cast<uint8_t>((i / 4000 + random.below(6)) % kBones); };
    vertices[i] = {
        {real(), real(), real()}, {real(), real(), real()}, {bone(), bone(), bone(), bone()}, {0.4f, 0.3f, 0.2f, 0.1f}};
    skin_vertex(vertices[i], poses.data(), &want[6 * i]);
  }
  DeviceArray<Vertex> dvertices(vertices);
  DeviceArray<float4> dposes(poses);
  DeviceArray<float> out(want.size());
  skin<<<(kVertices + 255) / 256, 256>>>(dvertices.data(), dposes.data(), out.data());
  Checks checks;
  checks.close("skin", out.to_host(), want, 1e-4);
  return checks.exit_code();
}
