// Plasma physics: particles deposit charge on a grid with atomics, then move in its field.
#include "../common.cuh"

constexpr int kSide = 256;

struct Particle {
  float x, y, vx, vy, charge;
};

__host__ __device__ int corner_of(const Particle& p, int corner, float& weight) {
  const int x = static_cast<int>(p.x), y = static_cast<int>(p.y);
  weight = (corner & 1 ? p.x - x : x + 1 - p.x) * (corner & 2 ? p.y - y : y + 1 - p.y);
  return (y + corner / 2) * kSide + x + corner % 2;
}

__host__ __device__ void advance(Particle& p, const float2* field) {
  for (int corner = 0; corner < 4; ++corner) {
    float weight;
    const float2 force = field[corner_of(p, corner, weight)];
    p.vx += weight * p.charge * force.x, p.vy += weight * p.charge * force.y;
  }
  p.x += 0.1f * p.vx, p.y += 0.1f * p.vy;
}

__global__ void deposit(const Particle* particles, float* density) {
  const Particle p = particles[blockIdx.x * blockDim.x + threadIdx.x];
  for (int corner = 0; corner < 4; ++corner) {
    float weight;
    const int cell = corner_of(p, corner, weight);
    atomicAdd(&density[cell], weight * p.charge);
  }
}

__global__ void move(Particle* particles, const float2* __restrict__ field) {
  advance(particles[blockIdx.x * blockDim.x + threadIdx.x], field);
}

int main() {
  const int n = 1 << 19;
  Random random(1);
  std::vector<Particle> particles(n);
  std::vector<float2> field(kSide * kSide);
  for (float2& force : field) force = {random.uniform(-1, 1), random.uniform(-1, 1)};
  for (int i = 0; i < n; ++i) {
    // Roughly in the order of their cells, as some steps after a sort.
    const float x = i / 8 % kSide * 0.95f + random.uniform(0, 6), y = i / 8 / kSide * 0.95f + random.uniform(0, 6);
    particles[i] = {x, y, random.uniform(-1, 1), random.uniform(-1, 1), random.uniform(0, 1)};
  }
  DeviceArray<Particle> dparticles(particles);
  DeviceArray<float2> dfield(field);
  DeviceArray<float> ddensity(field.size());
  deposit<<<n / 256, 256>>>(dparticles.data(), ddensity.data());
  move<<<n / 256, 256>>>(dparticles.data(), dfield.data());
  const auto moved = dparticles.to_host();
  std::vector<float> density(field.size()), got, want;
  for (int i = 0; i < n; ++i) {
    for (int corner = 0; corner < 4; ++corner) {
      float weight;
      const int cell = corner_of(particles[i], corner, weight);
      density[cell] += weight * particles[i].charge;
    }
    advance(particles[i], field.data());
    got.insert(got.end(), {moved[i].x, moved[i].vy});
    want.insert(want.end(), {particles[i].x, particles[i].vy});
  }
  Checks checks;
  checks.close("deposit", ddensity.to_host(), density, 1e-4);
  checks.close("move", got, want, 1e-5);
  return checks.exit_code();
}
