// Animation: particles of a cloth, held as structures, pull on their neighbours by springs and then move.
#include "../common.cuh"

struct Particle {
  float3 position, velocity;
  float mass;
};

__host__ __device__ float3 force_on(const Particle* cloth, int side, int x, int y) {
  const float3 own = cloth[y * side + x].position;
  float3 force{0, -9.8f, 0};
  for (int dy = -1; dy <= 1; ++dy) {
    for (int dx = -1; dx <= 1; ++dx) {
      if ((dx == 0 && dy == 0) || x + dx < 0 || x + dx >= side || y + dy < 0 || y + dy >= side) continue;
      const float3 other = cloth[(y + dy) * side + x + dx].position;
      const float3 d{other.x - own.x, other.y - own.y, other.z - own.z};
      const float length = sqrtf(d.x * d.x + d.y * d.y + d.z * d.z), pull = (length - 1) / length;
      force = {force.x + pull * d.x, force.y + pull * d.y, force.z + pull * d.z};
    }
  }
  return force;
}

__global__ void pull(const Particle* cloth, int side, float3* forces) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < side && y < side) forces[y * side + x] = force_on(cloth, side, x, y);
}

__global__ void move(Particle* cloth, const float3* forces, int n, float dt) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  Particle& p = cloth[i];
  p.velocity.x += forces[i].x / p.mass * dt;
  p.velocity.y += forces[i].y / p.mass * dt;
  p.velocity.z += forces[i].z / p.mass * dt;
  p.position.x += p.velocity.x * dt;
  p.position.y += p.velocity.y * dt;
  p.position.z += p.velocity.z * dt;
}

int main() {
  const int side = 480, n = side * side;
  Random random(1);
  std::vector<Particle> cloth(n);
  for (int i = 0; i < n; ++i) cloth[i] = {{1.0f * (i % side), random.uniform(0, 1), 1.0f * (i / side)}, {}, 2};
  DeviceArray<Particle> dcloth(cloth);
  DeviceArray<float3> forces(n);
  pull<<<dim3(side / 16, side / 16), dim3(16, 16)>>>(dcloth.data(), side, forces.data());
  move<<<n / 256, 256>>>(dcloth.data(), forces.data(), n, 0.5f);
  std::vector<float> got, want;
  for (const Particle& p : dcloth.to_host()) got.push_back(p.velocity.y);
  for (int i = 0; i < n; ++i) want.push_back(force_on(cloth.data(), side, i % side, i / side).y / 4);
  Checks checks;
  checks.close("move", got, want, 1e-4);
  return checks.exit_code();
}
